"""DiscLDA (Lacoste-Julien, Sha and Jordan, 2008) with the fixed transformation: own and shared topics."""

import numpy as np

from textsmm.baselines.grouped import GroupedSettings, GroupedTopics
from textsmm.models.base import Array, Callback, Documents, Sparse


class DiscLDA(GroupedTopics[GroupedSettings]):
    settings_class = GroupedSettings
    supervised = True
    classifier = "own"
    trials = ({}, {"eta": 0.01}, {"weighting": "log"}, {"alpha": 2.0, "eta": 0.03})

    def predict(self, documents: Documents) -> Array:
        return np.asarray(self._classes[self._best_groups(documents)])

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        self._classes, _ = self._class_sizes(labels)
        self._arrange(len(self._classes), switch_prior=None)
        given_groups = np.where(labels >= 0, np.searchsorted(self._classes, labels), -1)
        self._run_em(counts, (labels[:, None] == self._classes).astype(float), given_groups, callback)
