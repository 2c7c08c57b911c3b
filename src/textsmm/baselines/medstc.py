"""Max-margin STC (Zhu and Xing, 2011). To STC's loss it adds, with cost C and margin ℓ,

½ ‖η‖² + C Σ_d max_y [ℓ 1(y ≠ y_d) + (η_y − η_yd) · θ_d]
"""

import warnings

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from textsmm.baselines.stc import STCSettings, TopicalCoding
from textsmm.models.base import Array, Callback, Documents, Sparse


class MedSTCSettings(STCSettings):
    gamma: PositiveFloat = 0.1
    max_iter: PositiveInt = 3
    cost: PositiveFloat = 0.02
    margin: PositiveFloat = 25.0


def hinge_pulls(codes: Array, classes: Array, weights: Array, cost: float, margin: float) -> Array:
    """(C / 2)(η_y − η_ŷ), where ŷ is the loss-augmented prediction: minus half the hinge's gradient."""
    scores = codes @ weights.T + margin * (classes[:, None] != np.arange(len(weights)))
    return np.asarray(cost / 2 * (weights[classes] - weights[scores.argmax(axis=1)]))


class MedSTC(TopicalCoding[MedSTCSettings]):
    settings_class = MedSTCSettings
    supervised = True
    classifier = "own"
    trials = ({}, {"cost": 0.1}, {"cost": 0.005}, {"weighting": "log"})

    def predict(self, documents: Documents) -> Array:
        vectors = self._vectors(documents.counts)
        best = self._classes[(vectors @ self._eta.T).argmax(axis=1)]
        return np.asarray(np.where(vectors.any(axis=1), best, self._commonest))

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        self._classes, sizes = self._class_sizes(labels)
        self._commonest = self._classes[sizes.argmax()]
        super()._learn(counts, labels, callback)
        # The last classifier sees codes made as new documents' are: without the pull of a label.
        self._fit_svm(self._embed(counts[labels >= 0]), labels[labels >= 0])

    def _start(self, counts: Sparse, labels: Array) -> Array:
        """Deal the topics out to the classes, and start each from a random mix of its class's documents."""
        size, n_classes = self.settings.n_components, len(self._classes)
        if size < n_classes:
            return super()._start(counts, labels)
        owned = labels[:, None] == self._classes[np.arange(size) % n_classes]
        return np.asarray(
            np.random.default_rng(self.settings.seed).gamma(0.5, size=owned.shape) * (owned + 1e-3)
        )

    def _pulls(self, codes: Array, labels: Array) -> Array:
        labelled, pulls = labels >= 0, np.zeros_like(codes)
        self._fit_svm(codes[labelled], labels[labelled])
        classes = np.searchsorted(self._classes, labels[labelled])
        pulls[labelled] = hinge_pulls(
            codes[labelled], classes, self._eta, self.settings.cost, self.settings.margin
        )
        return pulls

    def _fit_svm(self, codes: Array, labels: Array) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        cost, margin = self.settings.cost, self.settings.margin
        svm = LinearSVC(
            C=cost / margin,
            multi_class="crammer_singer",
            fit_intercept=False,
            tol=0.1,
            random_state=self.settings.seed,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            weights = svm.fit(codes, labels).coef_
        # For two classes scikit-learn keeps only the difference of the two rows.
        self._eta = margin * (np.vstack([-weights, weights]) / 2 if len(weights) == 1 else weights)
