"""The multi-grain clustering topic model (Xie and Xing, 2013): each cluster's topics, and global ones."""

import warnings
from math import ceil

import numpy as np
from pydantic import Field, PositiveInt

from textsmm.baselines.grouped import GroupedSettings, GroupedTopics
from textsmm.baselines.lsa import singular_vectors
from textsmm.models.base import Array, Callback, Documents, Sparse


class MGCTMSettings(GroupedSettings):
    max_iter: PositiveInt = 5
    n_clusters: PositiveInt | None = None
    # With many topics of its own, a cluster costs a document more than it gains, and the clusters dissolve.
    max_own_topics: PositiveInt = 5
    switch_prior: float = Field(default=1.0, ge=0.01)


class MGCTM(GroupedTopics[MGCTMSettings]):
    settings_class = MGCTMSettings
    trials = ({}, {"eta": 0.01}, {"weighting": "log"}, {"max_own_topics": 3})
    tuning_documents = 3000

    def cluster(self, documents: Documents) -> Array:
        return self._best_groups(documents)

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        self._arrange(self._n_clusters(), self.settings.switch_prior, self.settings.max_own_topics)
        self._run_em(counts, self._first_clusters(counts), np.full(counts.shape[0], -1), callback)

    def _n_clusters(self) -> int:
        return self.settings.n_clusters or 20

    def _memory_needed(self, n_documents: int, n_words: int) -> float:
        posterior = 8 * self._n_clusters() * (self.settings.shared_topics + 10) * n_documents
        return super()._memory_needed(n_documents, n_words) + posterior

    def _first_clusters(self, counts: Sparse) -> Array:
        """Spectral clusters, one-hot. EM seldom moves a document, so the start matters most."""
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.preprocessing import normalize

        size, seed = self._n_clusters(), self.settings.seed
        unit = normalize(counts)
        # Damping heavy words keeps the leading directions from being spent on them.
        damped = normalize(unit.multiply(np.asarray(unit.sum(axis=0)).clip(1e-9) ** -0.25).tocsr())
        points = normalize(damped @ singular_vectors(damped, ceil(1.5 * size), seed).T)
        with warnings.catch_warnings(
            action="ignore", category=ConvergenceWarning
        ):  # fewer points than clusters
            found = KMeans(min(size, len(points)), n_init=5, random_state=seed).fit_predict(points)
        return np.asarray(np.eye(size)[found])
