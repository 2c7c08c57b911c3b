"""The rules behind "auto". They use the corpus's statistics, and no labels."""

import numpy as np

from textsmm.smm.arrays import Counts, Floats
from textsmm.smm.statistics import Statistics

PROBED_DOCUMENTS = 2048


def strength(penalty: str, statistics: Statistics, counts: Counts, factor: float) -> float:
    """γ at λ = 1, for an estimator that wants `factor` times the plain one's.

    Under L2, a direction survives if its squared singular value in the residuals c_d − N_d φ is above γ.
    Noise alone gives one of about the document length, so γ is a few times that, but well under the largest.
    """
    usual = 3 * statistics.mean_length * (statistics.n_docs / 5000) ** 0.2
    l2 = factor * float(min(usual, _largest_signal(counts, statistics) / 6))
    return l2 if penalty == "l2" else l2**0.5 / 6


def _largest_signal(counts: Counts, statistics: Statistics) -> float:
    """The largest squared singular value of the residuals, by the power method on some of the documents."""
    probe = counts[np.arange(0, counts.shape[0], -(-counts.shape[0] // PROBED_DOCUMENTS))]
    frequencies = np.exp(statistics.offsets.astype(np.float64))
    lengths = probe @ np.ones(probe.shape[1])
    documents, signal = np.random.default_rng(0).standard_normal(probe.shape[0]), 0.0
    for _ in range(6):
        words = probe.T @ documents - frequencies * (lengths @ documents)
        documents = probe @ words - lengths * (frequencies @ words)
        signal = float(np.linalg.norm(documents))
        documents /= signal or 1
    return float(signal * statistics.n_docs / probe.shape[0])


def whitening(basis: Floats, statistics: Statistics) -> Floats | None:
    """The symmetric matrix that evens out the dimensions of short documents' vectors; None for long ones.

    In a title even "the" is rare enough to keep a high idf, so such words take the largest dimensions and
    would decide the clusters. The L2 penalty makes WᵀW proportional to TᵀT, so T alone gives the matrix.
    """
    shortness = np.clip((25 - statistics.mean_length) / 15, 0, 1)
    # In a tiny corpus the weak dimensions are noise, which is better left weak.
    power = 0.5 * shortness * min(1, statistics.n_docs / 500)
    if not power or not basis.any():
        return None
    values, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
    # When K is far above the number of real directions, the plain mean would blow up the noise in the rest.
    usual = max(values.mean(), 0.5 * (values @ values) / values.sum())
    scales = ((values / usual + 0.2) / 1.2) ** -power
    return np.asarray((axes * scales) @ axes.T, np.float32)


def thoroughness(weighting: str) -> float:
    """Plain counts take more passes, as a few long documents make each batch's gradient noisy."""
    return 2.5 if weighting == "counts" else 1.0


def forgetting(weighting: str, n_components: int, sample_size: int) -> float:
    """The part of a vector that is dropped between visits.

    On plain counts the prior is weak, so with K near the sample's size a vector piles up each sample's noise.
    """
    return float(np.clip(0.6 * (n_components / sample_size - 0.1), 0, 0.3)) if weighting == "counts" else 0.0


def training_sample(n_components: int) -> int:
    return max(1024, 2 * n_components)


def extraction_sample(weighting: str, n_components: int) -> int:
    """Plain counts give peaked distributions, whose normaliser needs more words."""
    return max(6144 if weighting == "counts" else 2048, 4 * n_components)
