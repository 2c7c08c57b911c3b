"""One entry under `models`: a kind, its settings, and how it is tuned and scored."""

from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool

from textsmm.corpus import Dataset
from textsmm.errors import InputError
from textsmm.models import KINDS, Model
from textsmm.workflow.validation import mapping, refusal, unknown, validate

MAX_TRIALS = 1000


class Treatment(BaseModel):
    """The keys that every kind's entry may have."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: str
    classifier: Literal["gaussian", "gaussian_uncertain", "naive_bayes", "logistic", "svm", "own"] | None = (
        None
    )
    postprocess: Literal["none", "unit", "sqrt", "best"] = "best"
    clustering: Literal["kmeans", "gmm"] = "kmeans"
    n_clusters: int | None = Field(default=None, ge=2)
    tune: StrictBool | dict[str, Annotated[list[Any], Field(min_length=1)]] = False
    tune_documents: Annotated[int, Field(ge=10)] | Literal["all"] | None = None


@dataclass(frozen=True)
class Entry:
    """A model to train. `key` names its stages and folders; `name` is what people see."""

    key: str
    name: str
    treatment: Treatment
    settings: dict[str, Any]  # complete, with the kind's defaults
    trials: list[dict[str, Any]]  # each overrides some settings; empty without tuning
    sweep: str | None = None

    @property
    def kind(self) -> type[Model[Any]]:
        return KINDS[self.treatment.kind]

    @property
    def classifier(self) -> str:
        return self.treatment.classifier or self.kind.classifier

    @property
    def tuning_documents(self) -> int | None:
        limit = self.treatment.tune_documents or self.kind.tuning_documents
        return None if limit == "all" else limit

    def check_corpus(self, dataset: Dataset) -> None:
        """Refuse what would otherwise fail only after the entries before it were trained."""
        kind, where = self.treatment.kind, f"models.{self.name}"
        if self.kind.needs_texts and dataset.texts is None:
            raise refusal(where, f"{kind} needs texts, and this corpus has only counts")
        if self.kind.supervised and dataset.n_training_classes < 2:
            raise refusal(where, f"{kind} needs labelled training documents of at least two classes")

    def params(self) -> dict[str, Any]:
        """Everything that decides the entry's results, flat, as MLflow and the report show it."""
        chosen = self.treatment.model_dump(exclude={"tune", "tune_documents"}, exclude_none=True)
        tuning = {"tune": str(self.trials), "tune_documents": self.tuning_documents} if self.trials else {}
        return {**chosen, **self.settings, "classifier": self.classifier, **tuning}


def read_entry(name: str, written: Any, where: str, swept: dict[str, Any] | None = None) -> Entry:
    """Check an entry as it is `written` at the key `where`, with a sweep's values in place of its own."""
    values = mapping(written, where)
    kind_name = values.get("kind")
    if not isinstance(kind_name, str) or kind_name not in KINDS:
        raise refusal(f"{where}.kind", unknown(f"kind {kind_name!r:.40}", kind_name, KINDS))
    kind = KINDS[kind_name]
    schema = kind.settings_class
    shared = {key: value for key, value in values.items() if key in Treatment.model_fields}
    given = {key: value for key, value in values.items() if key not in shared or key in schema.model_fields}
    treatment = validate(Treatment, shared, where)
    settings = validate(schema, given, where, Treatment.model_fields)
    if swept:
        if foreign := [key for key in swept if key not in schema.model_fields]:
            raise refusal(f"sweep.{foreign[0]}", f"{name} has no such setting; use [same]")
        given |= swept
        settings = validate(schema, given, "sweep")

    trials = _trials(treatment, given, swept or {}, where)
    for trial in trials:
        validate(schema, given | trial, f"{where}.tune")
    entry = Entry(name, name, treatment, settings.model_dump(), trials)
    _check_sense(entry, where)
    return entry


def _trials(
    treatment: Treatment, given: dict[str, Any], swept: dict[str, Any], where: str
) -> list[dict[str, Any]]:
    """The kind's own trials leave alone what the entry sets; explicit lists, what a sweep sets."""
    if not treatment.tune:
        return []
    if treatment.tune is True:
        trials, fixed = list(KINDS[treatment.kind].trials), given
    elif prod(map(len, treatment.tune.values())) > MAX_TRIALS:
        raise refusal(f"{where}.tune", f"has more than {MAX_TRIALS} combinations")
    else:
        grid = product(*treatment.tune.values())
        trials, fixed = [dict(zip(treatment.tune, values, strict=True)) for values in grid], swept
    free = [{key: value for key, value in trial.items() if key not in fixed} for trial in trials]
    return list({repr(trial): trial for trial in free}.values())


def _check_sense(entry: Entry, where: str) -> None:
    """Refuse what would only fail, or mislead, after the model was trained."""
    kind, name, classifier = entry.kind, entry.treatment.kind, entry.classifier
    try:
        kind.require_extra()
    except InputError as error:
        raise refusal(f"{where}.kind", str(error)) from error
    sparse = name == "tfidf"
    nonsense = {
        "has no classifier of its own": classifier == "own" and kind.predict is Model.predict,
        "gives no vectors to classify": classifier != "own" and not kind.has_vectors,
        "gives negative values": classifier == "naive_bayes" and not kind.nonnegative,
        "gives no uncertainty": classifier == "gaussian_uncertain" and kind.variances is Model.variances,
        "has one dimension for each word, too many for a covariance": classifier == "gaussian" and sparse,
    }
    for reason, holds in nonsense.items():
        if holds:
            raise refusal(f"{where}.classifier", f"{classifier} cannot be used: {name} {reason}")
    if entry.treatment.clustering == "gmm" and (sparse or not kind.has_vectors):
        raise refusal(f"{where}.clustering", f"gmm needs dense vectors, which {name} does not give")
