"""Checking an estimator's counts and labels, with the errors that scikit-learn expects."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_non_negative, column_or_1d, validate_data

from textsmm.errors import InputError
from textsmm.smm.arrays import Counts, Indices

# Beyond this, float32 sums of squares overflow.
LARGEST_COUNT = 1e12
# NumPy turns −1 into a string when it puts it in an array of names.
UNLABELLED = {None, -1, "-1", "-1.0"}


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
    ready = ready and not reset and counts.shape[0] and counts.shape[1:] == (estimator.n_features_in_,)
    if not (ready and np.isfinite(counts.data).all()):
        validated = validate_data(estimator, counts, reset=reset, accept_sparse="csr", dtype=np.float32)
        counts = sparse.csr_array(validated)
    if counts.nnz and counts.data.min() < 0:
        check_non_negative(counts, type(estimator).__name__)
    if counts.nnz and counts.data.max() > LARGEST_COUNT:
        raise InputError(f"a count of {counts.data.max():.3g} is above the limit of {LARGEST_COUNT:.0e}")
    in_memory: Counts = counts
    return in_memory


def check_labels(y: Any, n_docs: int, classes: Any = None) -> tuple[Any, Indices]:
    """The classes, unless an earlier fit has fixed them, and each document's code, −1 if it has no label."""
    from pandas import isna

    if y is None:
        raise InputError("SupervisedSMM requires y to be passed, but the target y is None")
    labels = column_or_1d(np.asarray(y, dtype=object), warn=True)
    if len(labels) != n_docs:
        raise InputError(f"there are {n_docs} documents and {len(labels)} labels")
    labels = [None if missing else label for label, missing in zip(labels, isna(labels), strict=True)]
    if classes is None:
        found = set(labels) - {None}
        named = found - UNLABELLED
        if not named:
            raise InputError("no document has a label: use SMM")
        # Beside +1 alone, −1 is a class.
        classes = np.unique(list(found if named <= {1, "1", "+1", "1.0"} else named))
        if len(classes) < 2:
            raise InputError(
                f"the labels have only one class, {named.pop()!r}, which teaches nothing: use SMM"
            )
    code_of = dict.fromkeys(UNLABELLED, -1) | {c: n for n, c in enumerate(classes.tolist())}
    if classes.dtype.kind == "U":
        labels = [label if label is None else str(label) for label in labels]
    if unknown := set(labels) - set(code_of):
        raise InputError(f"the label {unknown.pop()!r} was not in the first fit: call `fit` to start again")
    return classes, np.array([code_of[label] for label in labels])
