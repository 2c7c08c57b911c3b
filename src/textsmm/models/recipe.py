"""The description of a model that `params.yaml`, the commands and Python share."""

import json
from collections.abc import Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from textsmm.errors import InputError
from textsmm.models import KINDS, name_of
from textsmm.models.base import Model
from textsmm.models.settings import DEFAULTS, ClassifierName, CommonSettings
from textsmm.models.smm import describe
from textsmm.smm.options import RunOptions, plain
from textsmm.validation import mapping, refusal, unknown, validate

if TYPE_CHECKING:
    from textsmm.corpus import Dataset

MAX_TRIALS = 1000


class Recipe(CommonSettings):
    """A kind with its settings, and how it is tuned, classified and clustered.

    Examples
    --------
    >>> recipe = Recipe.of(kind="lsa", n_components=20, tune={"min_df": [1, 5]})
    >>> recipe.classifier, recipe.settings["n_components"], recipe.trials
    ('gaussian', 20, [{'min_df': 1}, {'min_df': 5}])
    """

    classifier: ClassifierName
    settings: dict[str, Any]  # complete, with the kind's defaults
    trials: list[dict[str, Any]]  # each overrides some settings; empty without tuning
    runtime: dict[str, Any] = Field(default_factory=dict)  # where an SMM runs, which changes no result

    @classmethod
    def of(cls, estimator: Any = None, **settings: Any) -> Self:
        """From the keys of an entry and `RunOptions`, over an estimator's, over the commands' defaults."""
        if estimator is not None:
            kind, parameters = describe(estimator)
            settings = {"kind": name_of(kind)} | parameters | settings
        runtime = {key: settings.pop(key) for key in RunOptions.model_fields if key in settings}
        values = DEFAULTS | {key: plain(value) for key, value in settings.items()}
        # An entry has the Gaussian classifier unless it says otherwise, since entries compare vectors.
        if values["kind"] == "smm" and values.get("classifier") is None:
            values["classifier"] = "linear"
        return cls.read(values).running(runtime)

    @classmethod
    def read(cls, written: Any, swept: Mapping[str, Any] | None = None, where: str = "") -> Self:
        """Check an entry as it is `written` at the key `where`, with a sweep's values in place of its own."""
        values, swept = mapping(written, where), swept or {}
        name = values.get("kind")
        if not isinstance(name, str) or name not in KINDS:
            raise refusal(f"{where}.kind", unknown(f"kind {name!r:.40}", name, KINDS))
        kind, common_keys = KINDS[name], CommonSettings.model_fields
        schema = kind.settings_class
        if swept:
            cls.read(values, None, where)
            if foreign := swept.keys() - schema.model_fields.keys() - (common_keys.keys() - {"kind"}):
                entry = where.rpartition(".")[2] or name
                raise refusal(f"sweep.{min(foreign)}", f"{entry} has no such setting; use [same]")
            values, where = values | dict(swept), "sweep"
        shared = {key: value for key, value in values.items() if key in common_keys}
        own = {key: value for key, value in values.items() if key not in shared or key in schema.model_fields}
        common = validate(CommonSettings, shared, where)
        settings = validate(schema, own, where, common_keys).model_dump()
        # The kind's own trials leave alone what the entry sets; explicit lists, what a sweep sets.
        trials = _trials(common, own if common.tune is True else swept, where)
        for trial in trials:
            validate(schema, own | trial, f"{where}.tune")
        classifier = common.classifier or ("linear" if common.seeds else kind.classifier)
        resolved: dict[str, Any] = dict(common) | {"classifier": classifier}
        recipe = cls(**resolved, settings=settings, trials=trials)
        recipe._check_sense(where)
        return recipe

    @property
    def model_class(self) -> type[Model[Any]]:
        return KINDS[self.kind]

    @property
    def tuning_documents(self) -> int | None:
        limit = self.tune_documents or self.model_class.tuning_documents
        return None if limit == "all" else limit

    def running(self, runtime: Mapping[str, Any]) -> Self:
        return self.model_copy(update={"runtime": {**self.runtime, **runtime}})

    def params(self) -> dict[str, Any]:
        """Everything that decides the results, flat, as MLflow and the report show it."""
        common = self.model_dump(
            include={"kind", "classifier", "postprocess", "clustering", "n_clusters"}, exclude_none=True
        )
        tuning = {"tune": str(self.trials), "tune_documents": self.tuning_documents} if self.trials else {}
        seeds = {"seeds": json.dumps(self.seeds, ensure_ascii=False)} if self.seeds else {}
        return common | self.settings | tuning | seeds

    def training_params(self) -> dict[str, Any]:
        """Those that decide the vectors. The classifier does only where it judges the tuning trials."""
        later = {"clustering", "n_clusters", *(() if self.trials else ("classifier", "postprocess", "seeds"))}
        return {key: value for key, value in self.params().items() if key not in later} | self.settings

    def pretrained_files(self, changes: Mapping[str, Any]) -> list[Path]:
        return self.model_class(**{**self.settings, **changes}).pretrained_files()

    def check(self, dataset: "Dataset", where: str = "") -> None:
        """Refuse a corpus that the kind cannot learn from, before any work."""
        if self.model_class.needs_texts and dataset.texts is None:
            raise refusal(where, f"{self.kind} needs texts, and this corpus has only counts")
        if self.model_class.supervised and dataset.n_training_classes < 2:
            raise refusal(where, f"{self.kind} needs labelled training documents of at least two classes")
        if dataset.label_matrix is not None and (self.model_class.supervised or self.classifier == "own"):
            raise refusal(where, f"{self.kind} learns one label for a document, and this corpus has several")
        if self.seeds and len({*self.seeds, *(dataset.classes[c] for c in dataset.training_classes)}) < 2:
            raise refusal(f"{where}.seeds", "with the labels, these must name at least two classes")

    def build(
        self, dataset: "Dataset", changes: Mapping[str, Any] | None = None, **runtime: Any
    ) -> Model[Any]:
        """An unfitted model, with some settings changed."""
        settings = {**self.settings, **(changes or {})}
        if settings.get("n_clusters", 0) is None and dataset.n_training_classes > 1:
            settings["n_clusters"] = dataset.n_training_classes  # as k-means gets
        return self.model_class(self.runtime | runtime, **settings)

    def _check_sense(self, where: str) -> None:
        """Refuse what would only fail, or mislead, after the model was trained."""
        kind, classifier = self.model_class, self.classifier
        try:
            kind.require_extra()
        except InputError as error:
            raise refusal(f"{where}.kind", str(error)) from error
        if reason := _why_unsuitable(kind, classifier):
            raise refusal(f"{where}.classifier", f"{classifier} cannot be used: {self.kind} {reason}")
        if self.seeds and classifier != "linear":
            raise refusal(f"{where}.seeds", f"only the linear classifier learns from seeds, not {classifier}")
        if self.learning_curve and (kind.supervised or classifier == "own"):
            raise refusal(f"{where}.learning_curve", f"{self.kind} has already learnt from every label")
        if 0 in self.learning_curve and not self.seeds:
            raise refusal(f"{where}.learning_curve", "0 labels for each class needs seeds")
        if self.clustering != "kmeans" and (kind.sparse or not kind.has_vectors):
            problem = f"{self.clustering} needs dense vectors, which {self.kind} does not give"
            raise refusal(f"{where}.clustering", problem)


def _why_unsuitable(kind: type[Model[Any]], classifier: ClassifierName) -> str | None:
    """What about the kind rules the classifier out."""
    if classifier != "own" and not kind.has_vectors:
        return "gives no vectors to classify"
    rules = {
        "own": (kind.classifier != "own", "has no classifier of its own"),
        "naive_bayes": (not kind.nonnegative, "gives negative values"),
        "linear": (kind.supervised, "has seen the labels that would calibrate it"),
        "gaussian_uncertain": (not kind.has_variances, "gives no uncertainty"),
        "gaussian": (kind.sparse, "has one dimension for each word, too many for a covariance"),
    }
    applies, reason = rules.get(classifier, (False, None))
    return reason if applies else None


def _trials(common: CommonSettings, fixed: Mapping[str, Any], where: str) -> list[dict[str, Any]]:
    if not common.tune:
        return []
    if common.tune is True:
        trials = list(KINDS[common.kind].trials)
    elif prod(map(len, common.tune.values())) > MAX_TRIALS:
        raise refusal(f"{where}.tune", f"has more than {MAX_TRIALS} combinations")
    else:
        trials = [dict(zip(common.tune, values, strict=True)) for values in product(*common.tune.values())]
    free = [{key: value for key, value in trial.items() if key not in fixed} for trial in trials]
    return list({repr(trial): trial for trial in free}.values())
