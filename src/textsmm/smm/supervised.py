"""SMM with a subspace shaped by labels."""

from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from textsmm.errors import InputError
from textsmm.smm.arrays import Floats
from textsmm.smm.base import BaseSMM
from textsmm.smm.problem import ClassMeans
from textsmm.smm.statistics import Statistics

# In standard deviations of the prior.
CLASS_DISTANCE = 10


def _class_codes(n_classes: int, n_components: int) -> Floats:
    """A unit vector for each class: an axis of its own, or if K is too small for that, a random direction."""
    if n_classes <= n_components:
        return np.eye(n_classes, n_components, dtype=np.float32)
    codes = np.random.default_rng(0).standard_normal((n_classes, n_components), np.float32)
    unit: Floats = codes / np.linalg.norm(codes, axis=1, keepdims=True)
    return unit


class SupervisedSMM(BaseSMM):
    """An SMM in which a labelled training document has the prior N(μ_class, I/λ) in place of N(0, I/λ).

    The class means are fixed and far apart, so T has to learn the words that tell the classes apart.
    Unlabelled documents, marked −1, None or NaN in `y`, keep the plain prior, as all do in `transform`.

    `label_weight` scales the distance between the class means. The other parameters and attributes are those
    of `SMM`, without `solver`. `classes_` lists the labels.
    """

    label_weight: float
    # Under a weaker one, T memorises the labels and the training vectors separate better than new ones do.
    _penalty_factor = 2.0

    def __init__(
        self,
        n_components: int = 100,
        *,
        penalty: str | None = "l2",
        gamma: float | str = "auto",
        lam: float | str = "auto",
        weighting: str = "tfidf",
        label_weight: float = 1.0,
        max_iter: int | str = "auto",
        tol: float = 1e-5,
        sample_size: int | str = "auto",
        batch_size: int | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        cluster: int | str | None = None,
        checkpoint: str | None = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def _class_means(self, y: Any, statistics: Statistics, n_docs: int, *, afresh: bool) -> ClassMeans:
        if y is None:
            raise InputError("SupervisedSMM requires y to be passed, but the target y is None")
        labels = column_or_1d(np.asarray(y, dtype=object), warn=True)
        if len(labels) != n_docs:
            raise InputError(f"there are {n_docs} documents and {len(labels)} labels")
        from pandas import isna

        labelled = ~isna(labels)
        labelled[labelled] = labels[labelled] != -1
        given = np.array(labels[labelled].tolist())
        if afresh:
            if not labelled.any():
                raise InputError("no document has a label: use SMM")
            self.classes_ = np.unique(given)
        if unknown := set(given.tolist()) - set(self.classes_.tolist()):
            raise InputError(
                f"the label {unknown.pop()!r} was not in the first fit: call `fit` to start again"
            )
        codes = np.full(n_docs, -1)
        codes[labelled] = np.searchsorted(self.classes_, given)
        means = _class_codes(len(self.classes_), self.n_components) * np.float32(
            CLASS_DISTANCE * self.label_weight
        )
        return ClassMeans(np.pad(means - means.mean(axis=0), ((0, 1), (0, 0))), codes)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
