"""The rules behind "auto". They use the corpus's statistics, and no labels."""

from textsmm.smm.statistics import Statistics


def strength(penalty: str | None, statistics: Statistics, n_components: int) -> float:
    """γ at λ = 1."""
    return 300.0 if penalty == "l2" else 3.0


def training_sample(weighting: str, n_components: int) -> int:
    return max(1024, 2 * n_components)


def extraction_sample(weighting: str, n_components: int) -> int:
    """Plain counts give peaked distributions, whose normaliser needs more words."""
    return max(8192 if weighting == "counts" else 2048, 4 * n_components)
