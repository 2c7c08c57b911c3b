"""Checking an estimator's parameters and input."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_non_negative, validate_data

from textsmm.errors import InputError
from textsmm.smm.arrays import Counts

# Beyond this, float32 sums of squares overflow.
LARGEST_COUNT = 1e12


def _whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def _between(value: Any, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high


_RULES = {
    "n_components": ("a whole number from 1", _whole),
    "penalty": ('"l1", "l2" or None', lambda value: value in ("l1", "l2", None)),
    "gamma": ('"auto" or a number from 0 to 1e12', lambda value: value == "auto" or _between(value, 0, 1e12)),
    "lam": (
        '"auto" or a number from 1e-12 to 1e12',
        lambda value: value == "auto" or _between(value, 1e-12, 1e12),
    ),
    "weighting": ('"tfidf" or "counts"', lambda value: value in ("tfidf", "counts")),
    "solver": ('"fast" or "newton"', lambda value: value in ("fast", "newton")),
    "tol": ("a number from 0", lambda value: _between(value, 0, np.inf)),
    "label_weight": ("a number from 0.01 to 100", lambda value: _between(value, 0.01, 100)),
    "n_jobs": (
        "None or a whole number other than 0",
        lambda value: value is None or (isinstance(value, Integral) and value != 0),
    ),
    "cluster": (
        "None, a number of workers or an address",
        lambda value: value is None or isinstance(value, str) or _whole(value),
    ),
    **dict.fromkeys(
        ("max_iter", "sample_size", "batch_size"),
        ('"auto" or a whole number from 1', lambda value: value == "auto" or _whole(value)),
    ),
}


def check_parameters(parameters: dict[str, Any]) -> None:
    for name, (expected, is_valid) in _RULES.items():
        if name in parameters and not is_valid(parameters[name]):
            raise InputError(f"{name} must be {expected}, not {parameters[name]!r}")


def _is_on_disk(counts: Any) -> bool:
    return hasattr(counts, "select") and hasattr(counts, "shape") and not hasattr(counts, "__array__")


def check_counts(estimator: Any, counts: Any, *, reset: bool) -> Counts:
    """Counts as CSR, refusing what cannot be counts. Those on disk were checked as they were written."""
    if _is_on_disk(counts):
        check_counts(estimator, counts[:1], reset=reset)
        on_disk: Counts = counts
        return on_disk
    # What a loaded model passes for each query needs none of scikit-learn's slower conversions.
    ready = sparse.issparse(counts) and counts.format == "csr" and counts.dtype == np.float32
    if (
        reset
        or not ready
        or counts.shape[1:] != (estimator.n_features_in_,)
        or not counts.shape[0]
        or not np.isfinite(counts.data).all()
    ):
        counts = sparse.csr_array(
            validate_data(estimator, counts, reset=reset, accept_sparse="csr", dtype=np.float32)
        )
    if counts.nnz and counts.data.min() < 0:
        check_non_negative(counts, type(estimator).__name__)
    if counts.nnz and counts.data.max() > LARGEST_COUNT:
        raise InputError(f"a count of {counts.data.max():.3g} is above the limit of {LARGEST_COUNT:.0e}")
    in_memory: Counts = counts
    return in_memory
