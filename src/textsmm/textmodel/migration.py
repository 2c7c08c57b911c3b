"""Model files of versions 1 and 2, brought to version 3 with the same vectors and labels."""

from typing import Any

import numpy as np

from textsmm.models import KINDS
from textsmm.textmodel.archive import Arrays


def migrate(fields: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Version 3's header, for an SMM whose kind decided its classifier. `arrays` may gain one."""
    kinds = {"SMM": "smm", "BayesianSMM": "bayesian_smm", "SupervisedSMM": "supervised_smm"}
    kind, reading = kinds[fields["estimator"]["estimator"]], {"text_columns": fields.pop("text_columns", [])}
    if old := fields["classifier"]:
        name = "gaussian_uncertain" if KINDS[kind].has_variances else "gaussian"
        settings = {"postprocess": old["postprocess"]}
        fields["classifier"] = {"name": name, "classes": old["classes"], "settings": settings}
    if kind == "smm":
        parameters = fields["estimator"]["parameters"] = fields["estimator"]["parameters"] | {
            "embedding": "ivector"
        }
        if (parameters["weighting"], parameters["penalty"]) == ("tfidf", "l2"):
            arrays |= _whitening(arrays, max(fields["estimator"]["documents"], 1))
    tables = [name for name in ("basis", "whitening") if f"estimator/{name}" in arrays]
    return fields | {"estimator": fields["estimator"] | {"tables": tables}, "kind": kind, "reading": reading}


def _whitening(arrays: Arrays, n_docs: int) -> Arrays:
    """Those versions evened out the i-vectors of short documents by this matrix, and did not store it."""
    basis, mean_length = arrays["estimator/basis"], arrays["estimator/weighted_counts"].sum() / n_docs
    power = 0.5 * np.clip((25 - mean_length) / 15, 0, 1) * min(1, n_docs / 500)
    if not power or not basis.any():
        return {}
    values, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
    usual = max(values.mean(), 0.5 * (values @ values) / values.sum())
    return {"estimator/whitening": (axes * ((values / usual + 0.2) / 1.2) ** -power) @ axes.T}
