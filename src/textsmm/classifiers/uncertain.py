"""A Gaussian classifier for vectors that come with their uncertainty (Kesiraju et al., 2020).

A posterior N(ν, diag σ²) under the prior N(0, I/λ) is first turned back into what the document alone says:
an observation with precision G = diag σ⁻² − λI, whose precision times mean is h = σ⁻² ν. In class y that
observation is N(μ_y, S + G⁻¹). The formulas below never invert G, which is zero for an empty document.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from textsmm.classifiers.base import Features, class_shares
from textsmm.classifiers.gaussian import class_moments
from textsmm.classifiers.tempered import Tempered
from textsmm.vectors import Array, blocks, group_sums

EM_ROUNDS = 20
# In training, documents of like certainty share their mean precision, so that a round inverts this many
# matrices and not one for each document. Prediction uses each document's own.
N_GROUPS = 32


class Group(NamedTuple):
    """Documents that share the precision G: the size and the sum of h in each class, and the sum of hhᵀ."""

    G: Array
    sizes: Array
    sums: Array
    squares: Array


class UncertainGaussian(Tempered):
    """Class `means` and a shared `covariance`, fitted by EM to raw vectors, as the variances need."""

    name = "gaussian_uncertain"
    postprocessing = ("none",)

    @classmethod
    def fit(cls, features: Features, labels: Array, classes: list[str], **settings: Any) -> Self:
        X, precisions, lam = features.vectors, _precisions(features), features.prior_precision
        means, covariance = class_moments(X, labels)
        certainty = np.log(precisions.mean(axis=1) + lam / 100)
        bins = np.digitize(certainty, np.linspace(certainty.min(), certainty.max(), N_GROUPS))
        groups = []
        for rows in (bins == number for number in np.unique(bins)):
            G = precisions[rows].mean(axis=0)
            h, codes = (G + lam) * X[rows], labels[rows]
            sizes = np.bincount(codes, minlength=len(classes))
            groups.append(Group(G, sizes, group_sums(h, codes, len(classes)), h.T @ h))
        for _ in range(EM_ROUNDS):
            means, covariance = _em_round(groups, covariance, lam)
        return cls(
            classes, settings, {"priors": class_shares(labels), "means": means, "covariance": covariance}
        )

    def scores(self, features: Features) -> Array:
        means, S, precisions = self.arrays["means"], self.arrays["covariance"], _precisions(features)
        scores = np.empty((len(features), len(means)))
        for rows in blocks(len(scores), S.size + means.size):
            G = precisions[rows]
            h = (G + features.prior_precision) * features.vectors[rows]
            # log p = μᵀ (I + GS)⁻¹ (h − Gμ/2) + constant
            pulled = np.linalg.solve(np.eye(len(S)) + S * G[:, None, :], means.T)
            scores[rows] = (pulled * (h[:, :, None] - G[:, :, None] * means.T / 2)).sum(axis=1)
        return np.asarray(scores + np.log(self.arrays["priors"]))

    def directions(self, features: Features, chosen: Array) -> Array:
        """The gradient in ν of μᵀ (I + GS)⁻¹ σ⁻² ν."""
        means, S, G = self.arrays["means"], self.arrays["covariance"], _precisions(features)
        leads = means[chosen] - means.mean(axis=0)
        for rows in blocks(len(chosen), S.size):
            leads[rows] = np.linalg.solve(np.eye(len(S)) + S * G[rows, None], leads[rows, :, None])[..., 0]
        return np.asarray(leads / features.variances)

    def shapes(self, n_components: int, n_words: int) -> dict[str, tuple[int, ...]]:
        own = {"means": (len(self.classes), n_components), "covariance": (n_components, n_components)}
        return super().shapes(n_components, n_words) | own

    def check(self, n_components: int, n_words: int) -> None:
        super().check(n_components, n_words)
        variances = np.linalg.eigvalsh(self.arrays["covariance"])
        if variances[0] < -1e-6 * variances[-1]:
            raise ValueError("its classifier's covariance must be positive")


def _precisions(features: Features) -> Array:
    """Each document's G."""
    return np.asarray(np.maximum(1 / np.asarray(features.variances, float) - features.prior_precision, 0))


def _em_round(groups: list[Group], S: Array, lam: float) -> tuple[Array, Array]:
    """The next class means and covariance."""
    identity = np.eye(len(S))
    gains = [np.linalg.inv(identity + S * group.G) for group in groups]
    # EM would move the mean of a class of short documents very slowly, so solve for the means outright.
    # The vectors' own prior keeps a class of empty documents at zero.
    evidence = np.sum([group.sums @ gain for group, gain in zip(groups, gains, strict=True)], axis=0)
    weights = np.array([group.G[:, None] * gain for group, gain in zip(groups, gains, strict=True)])
    means = np.empty_like(evidence)
    for code, sizes in enumerate(np.array([group.sizes for group in groups]).T):
        means[code] = np.linalg.solve(np.tensordot(sizes, weights, 1) + lam * identity, evidence[code])
    scatter = np.zeros_like(S)
    for (G, sizes, sums, squares), gain in zip(groups, gains, strict=True):
        # Each true vector's offset from its class mean is N(U (h − Gμ), U), with U = (S⁻¹ + G)⁻¹.
        U, expected = gain @ S, G * means
        cross = sums.T @ expected
        scatter += U @ (squares - cross - cross.T + (expected.T * sizes) @ expected) @ U + sizes.sum() * U
    # K more documents, drawn from the vectors' prior, hold S where few real ones say anything of it.
    # Without them it grows without bound on a small corpus, until the largest class takes all.
    n_documents = sum(group.sizes.sum() for group in groups)
    return means, ((scatter + scatter.T) / 2 + len(S) * identity / lam) / (n_documents + len(S))
