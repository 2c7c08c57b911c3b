"""The settings that `params.yaml`, the flags and Python share. Reading them loads only pydantic."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, StrictBool

from textsmm.models.seed_words import read_seeds
from textsmm.smm.options import BayesianOptions, Options, SMMOptions, SupervisedOptions

ClassifierName = Literal["linear", "gaussian", "gaussian_uncertain", "naive_bayes", "logistic", "svm", "own"]
Weighting = Literal["counts", "log", "idf", "tfidf"]
# What Python and the commands fit, unless they are told otherwise.
DEFAULTS = {"kind": "smm", "postprocess": "unit"}


class CommonSettings(Options):
    """The keys that every kind's entry may have."""

    kind: str = Field(default="smm", description="The kind of model.")
    classifier: ClassifierName | None = Field(default=None, description="What turns vectors into labels.")
    postprocess: Literal["none", "unit", "sqrt", "best"] = Field(
        default="best", description="What is done to a vector first. best chooses on validation documents."
    )
    seeds: Annotated[dict[str, list[str]] | None, BeforeValidator(read_seeds)] = Field(
        default=None, description="A YAML file of classes, each with some of its words. It needs no labels."
    )
    learning_curve: list[NonNegativeInt] = Field(
        default=[], max_length=20, description="Also score the classifier with so many labels for each class."
    )
    clustering: Literal["kmeans", "gmm", "topics"] = Field(
        default="kmeans", description="gmm is a Gaussian mixture. topics are also saved in the model file."
    )
    n_clusters: int | None = Field(
        default=None, ge=2, description="By default one for each class, or chosen from the vectors."
    )
    tune: StrictBool | dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        default=False, description="Try a few settings on validation documents, and fit the best."
    )
    tune_documents: Annotated[int, Field(ge=10)] | Literal["all"] | None = Field(
        default=None, description="The most documents that a tuning trial is fitted on."
    )


class Settings(Options):
    """The keys of one kind."""

    seed: int = Field(default=0, ge=0, lt=2**31, description="The same seed gives the same model.")


class VectorSettings(Settings):
    n_components: PositiveInt = Field(default=100, description="K, the length of a vector.")


class CountSettings(Settings):
    """Which of the shared counts a rival keeps, and how it weights them."""

    weighting: Weighting = "counts"
    stop_words: bool = True
    min_df: PositiveInt = 1
    max_df: float = Field(default=1.0, gt=0, le=1)


class SMMSettings(Settings, SMMOptions):
    pass


class BayesianSettings(Settings, BayesianOptions):
    pass


class SupervisedSettings(Settings, SupervisedOptions):
    pass


class LSASettings(CountSettings, VectorSettings):
    weighting: Weighting = "tfidf"


class TfIdfSettings(CountSettings):
    weighting: Weighting = "tfidf"
    stop_words: bool = False


# The kinds that have a model file, and so can be fitted by a command.
SETTINGS: dict[str, type[Settings]] = {
    "smm": SMMSettings,
    "bayesian_smm": BayesianSettings,
    "supervised_smm": SupervisedSettings,
    "lsa": LSASettings,
    "tfidf": TfIdfSettings,
}
