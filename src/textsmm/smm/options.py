"""The estimators' options, declared once: constructors, `params.yaml` and the flags all come from here.

This module imports neither scikit-learn nor Numba, so checking settings and printing help stay quick.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, NegativeInt, NonNegativeFloat, PositiveInt

from textsmm.validation import validate

Number = TypeVar("Number", int, float)
Auto = Literal["auto"]
WeightingName = Annotated[
    Literal["tfidf", "counts"],
    Field(description="counts is the paper's model. tfidf damps repeats, favours rare words, evens lengths."),
]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def among(cls, parameters: Mapping[str, Any]) -> Self:
        """Those of an estimator's `parameters` that this class declares, checked."""
        own = {name: plain(value) for name, value in parameters.items() if name in cls.model_fields}
        return validate(cls, own, "", strict=True)


def plain(value: Any) -> Any:
    """A NumPy scalar, as a grid search may pass, or a path, as Python's own type."""
    if isinstance(value, Path):
        return str(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def given(value: Number | Auto) -> Number | None:
    return None if isinstance(value, str) else value


class SubspaceOptions(Options):
    """What all three estimators have."""

    n_components: PositiveInt = Field(default=100, description="K, the length of a vector.")
    penalty: Literal["l1", "l2"] | None = Field(
        default="l2",
        description="The penalty on T. Without one there is no optimum, and max_iter ends the fit.",
    )
    gamma: Annotated[float, Field(ge=0, le=1e12)] | Auto = Field(
        default="auto", description="The penalty's weight. auto sets it from the corpus's statistics."
    )
    lam: Annotated[float, Field(ge=1e-12, le=1e12)] | Auto = Field(
        default="auto", description="The precision of the vectors' prior. auto is 1."
    )
    weighting: WeightingName = "tfidf"
    max_iter: PositiveInt | Auto = Field(
        default="auto", description="Passes over the corpus. auto gives larger corpora fewer."
    )
    tol: NonNegativeFloat = Field(
        default=1e-5, description="Stop when three passes' objectives agree this closely, relative."
    )
    sample_size: PositiveInt | Auto = Field(
        default="auto", description="Words drawn for the softmax's normaliser. With all of them, it is exact."
    )
    batch_size: PositiveInt | Auto = Field(
        default="auto", description="Documents for each update of T. Each 256 keep one thread or worker busy."
    )


class SMMOptions(SubspaceOptions):
    solver: Literal["fast", "newton"] = Field(
        default="fast", description="newton is the paper's. It is exact and slow, and runs in one process."
    )
    embedding: Literal["auto", "linear", "ivector"] = Field(
        default="auto",
        description="ivector is the paper's. linear is quick and clusters better; auto takes it for tfidf.",
    )


class BayesianOptions(SubspaceOptions):
    weighting: WeightingName = "counts"


class SupervisedOptions(SubspaceOptions):
    label_weight: float = Field(
        default=1.0, ge=0.01, le=100, description="Scales the distance between the classes' prior means."
    )


class SeedOption(Options):
    random_state: Any = Field(
        default=0, description="The same seed gives the same model, on any threads or workers."
    )


class RunOptions(Options):
    """Where and how a fit runs. None of these changes the model, and none is stored with it."""

    n_jobs: PositiveInt | NegativeInt | None = Field(
        default=None, description="Threads. By default, one for each core."
    )
    cluster: PositiveInt | str | None = Field(
        default=None, description="A number of local Dask workers, or a scheduler's address."
    )
    checkpoint: str | None = Field(
        default=None,
        description="A file in which a long fit saves its progress, and from which it resumes. "
        "The `newton` solver does not use it.",
    )
    verbose: bool | int = Field(default=False, description="Show a progress bar.")
