"""A fitted estimator as JSON and arrays, and back."""

from typing import Any

import numpy as np

from textsmm.errors import InputError
from textsmm.smm.arrays import Floats
from textsmm.smm.base import BaseSMM
from textsmm.smm.bayesian import BayesianSMM
from textsmm.smm.estimator import SMM
from textsmm.smm.settings import check_parameters
from textsmm.smm.statistics import Statistics
from textsmm.smm.supervised import SupervisedSMM

ESTIMATORS: dict[str, type[BaseSMM]] = {cls.__name__: cls for cls in (SMM, BayesianSMM, SupervisedSMM)}
# These say where a fit ran. A stored model must never send its user's documents to an address in it.
PLACES = ("n_jobs", "cluster", "checkpoint", "verbose")
TOTALS = ("word_counts", "document_counts", "weighted_counts")


def _plain(value: Any) -> Any:
    if isinstance(value, np.random.RandomState):
        return None
    return value.item() if isinstance(value, np.generic) else value


def state_of(model: BaseSMM) -> tuple[dict[str, Any], dict[str, Floats]]:
    settings = {
        "estimator": type(model).__name__,
        "parameters": {
            name: _plain(value) for name, value in model.get_params().items() if name not in PLACES
        },
        "gamma": model.gamma_,
        "lam": model.lam_,
        "sample_size": model.sample_size_,
        "documents": model._statistics.n_docs,
        "objective_history": model.objective_history_.tolist(),
    }
    if isinstance(model, SupervisedSMM):
        settings["classes"] = model.classes_.tolist()
    totals = {name: getattr(model._statistics, name) for name in TOTALS}
    return settings, {"basis": model._subspace.basis, **totals}


def from_state(settings: dict[str, Any], arrays: dict[str, Floats]) -> BaseSMM:
    """The estimator that `get_state` described."""
    try:
        parameters = {name: value for name, value in settings["parameters"].items() if name not in PLACES}
        model = ESTIMATORS[settings["estimator"]](**parameters)
        fitted = {
            "gamma": float(settings["gamma"]),
            "lam": float(settings["lam"]),
            "sample_size": int(settings["sample_size"]),
        }
        check_parameters(parameters)
        check_parameters(fitted)
        basis = np.require(arrays["basis"], np.float32, ["C", "W"])
        totals = [np.asarray(arrays[name], np.float64) for name in TOTALS]
        statistics = Statistics(int(settings["documents"]), *totals)
        if basis.shape != (len(totals[0]), model.n_components) or any(
            t.shape != basis.shape[:1] for t in totals
        ):
            raise ValueError("the arrays' shapes disagree")
        in_range = max(basis.max(), -basis.min()) < 1e12 and all(
            0 <= t.min() <= t.max() < 1e30 for t in totals
        )
        if not in_range or statistics.document_counts.max() > statistics.n_docs:
            raise ValueError("an array holds impossible numbers")
        if isinstance(model, SupervisedSMM):
            model.classes_ = np.array(settings["classes"])
        model._adopt(basis, statistics, history=[float(x) for x in settings["objective_history"]], **fitted)  # type: ignore[arg-type]
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"the stored model is damaged ({type(error).__name__}: {error})") from error
    return model
