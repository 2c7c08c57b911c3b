"""The Subspace Multinomial Model and its two variants, as scikit-learn transformers of counts."""

from typing import Any

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Floats
from textsmm.smm.base import BaseSMM
from textsmm.smm.inference import Posteriors
from textsmm.smm.options import BayesianOptions, RunOptions, SMMOptions, SupervisedOptions
from textsmm.smm.priors import ClassPrior, Prior
from textsmm.smm.solution import Solution
from textsmm.smm.validation import check_labels


class SMM(BaseSMM, options=SMMOptions):
    """Document vectors w_d under which the words are drawn from softmax(m + T w_d).

    Training maximises Σ_d c_d · log φ_d − penalty(T) − (λ/2) Σ_d ‖w_d‖², where the penalty is
    (γ/2) ‖T‖² for "l2" and γ ‖T‖₁ for "l1".

    {parameters}

    Attributes
    ----------
    components_ : ndarray of shape (K, words)
        Tᵀ.
    encoder_ : ndarray of shape (K, words), or None
        What the linear embedding multiplies the weighted counts by.
    intercept_ : ndarray of shape (words,)
        m.
    gamma_, lam_ : float
        The γ and λ that were used.
    objective_history_ : ndarray of shape (n_iter_,)
        The objective's gain over T = 0. The fast solver estimates it as it goes.
    sparsity_ : float
        The part of T that is exactly zero.

    Examples
    --------
    >>> counts = [[9, 8, 0, 1], [7, 9, 1, 0], [0, 1, 8, 9], [1, 0, 9, 7]]
    >>> SMM(2, weighting="counts", gamma=1).fit_transform(counts).shape
    (4, 2)
    """


class BayesianSMM(BaseSMM, options=BayesianOptions):
    """An SMM whose vectors come with their uncertainty (Kesiraju, Plchot, Burget and Gangashetty, 2020).

    Each document has a posterior N(ν_d, diag σ_d²), and `transform` gives the means. Plain counts are the
    default, since only they are evidence on the right scale. The attributes are those of `SMM`.

    {parameters}

    Examples
    --------
    >>> counts = [[90, 80, 0, 10], [70, 90, 10, 0], [0, 10, 80, 90], [10, 0, 90, 70]]
    >>> model = BayesianSMM(1, gamma=1).fit(counts)
    >>> _, (short, long) = model.transform_posterior([[1, 1, 0, 0], [50, 50, 0, 0]])
    >>> bool(short > long)
    True
    """

    _inference = Posteriors
    _penalty_factor = defaults.BAYESIAN_PENALTY

    def transform_posterior(self, X: Any) -> tuple[Floats, Floats]:
        """The means ν and the variances σ², each of shape (documents, K)."""
        counts = self._checked(X)
        means, variances = self._extractor().states(counts)
        return means / np.float32(np.sqrt(self.lam_)), variances / np.float32(self.lam_)


class SupervisedSMM(BaseSMM, options=SupervisedOptions):
    """An SMM in which a labelled training document has the prior N(μ_class, I/λ) in place of N(0, I/λ).

    The class means are fixed and far apart, so T has to learn the words that tell the classes apart.
    Unlabelled documents, marked −1, None or NaN in `y`, keep the plain prior, as all do in `transform`.
    If the only labels are −1 and +1, they are two classes. `classes_` lists the classes, and the other
    attributes are those of `SMM`.

    {parameters}

    Examples
    --------
    >>> counts = [[9, 8, 0, 1], [7, 9, 1, 0], [0, 1, 8, 9], [1, 0, 9, 7]]
    >>> SupervisedSMM(2).fit(counts, ["pets", None, "money", "money"]).classes_.tolist()
    ['money', 'pets']
    """

    label_weight: float
    _penalty_factor = defaults.SUPERVISED_PENALTY

    def _prior(self, y: Any, n_docs: int, *, afresh: bool) -> Prior:
        classes, codes = check_labels(y, n_docs, None if afresh else self.classes_)
        self.classes_: Any = classes
        distance = defaults.CLASS_DISTANCE * self.label_weight
        return ClassPrior.of(codes, len(classes), self.n_components, distance)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def from_state(settings: dict[str, Any], arrays: dict[str, Floats]) -> BaseSMM:
    """The estimator that `get_state` described."""
    estimators: dict[str, type[BaseSMM]] = {cls.__name__: cls for cls in (SMM, BayesianSMM, SupervisedSMM)}
    # A stored model must never send its user's documents to an address in it.
    parameters = {k: v for k, v in settings["parameters"].items() if k not in RunOptions.model_fields}
    model = estimators[settings["estimator"]](**parameters)
    if isinstance(model, SupervisedSMM):
        model.classes_ = np.array(settings["classes"])
    model._adopt(Solution.from_state(settings, arrays))
    return model
