"""One entry's three steps: the two halves of `TextModel.fit_dataset`, and clustering, with files between."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from textsmm.corpus import Dataset
from textsmm.errors import InputError
from textsmm.evaluation.clusters import choose_cluster_postprocessing, score_clustering, score_topics
from textsmm.evaluation.curve import learning_curve
from textsmm.evaluation.description import describe_model
from textsmm.evaluation.embedder import VALIDATION
from textsmm.evaluation.records import ClassifyResult, ClusterResult, TrainResult
from textsmm.evaluation.scorer import score
from textsmm.evaluation.searching import Judgements, score_search
from textsmm.evaluation.tuning import Validation, tune, validate
from textsmm.export import write_table
from textsmm.models.recipe import Recipe
from textsmm.textmodel import TextModel
from textsmm.vectors import MAX_DOCUMENTS, sample_rows
from textsmm.workflow.layout import MODEL_FILE
from textsmm.workflow.stage_log import StageLog
from textsmm.workflow.stored import StoredEmbedder, reopen

# The model without its classifier.
VECTORS_FILE = "subspace.smm"
# A model this small, on this many documents, meets the same imports and compiled code as the real one.
_WARM_UP_DOCUMENTS = 60
_WARM_UP_SETTINGS = {"n_components": 3, "max_iter": 2}


def train(
    recipe: Recipe, dataset: Dataset, out: Path, log: StageLog, judgements: Judgements, *, swept: bool = False
) -> TrainResult:
    """Tune, fit on all of training, and embed every document. A `swept` recipe is judged as a trial is."""
    notes, curve = [], []
    if (checkpoint := recipe.runtime.get("checkpoint")) and checkpoint.exists():
        notes.append("An interrupted fit had left a checkpoint, so the fit time may cover only the rest.")

    def follow(iteration: int, objective: float) -> None:
        curve.append((int(iteration), float(objective)))
        log.metrics({"objective": objective}, step=int(iteration))

    def on_trial(number: int, changes: dict[str, Any], found: Validation) -> None:
        log.metrics({"trial_accuracy": found.accuracy, "trial_perplexity": found.perplexity}, step=number)
        print(f"Trial {number} of {len(recipe.trials)}, {changes or 'as written'}: {abs(found.score):.4g}")

    _warm_up(recipe, dataset)
    with _warnings_as(notes):
        model = TextModel.fit_vectors(dataset, recipe, follow, on_trial)
        stored = StoredEmbedder(model.kind, dataset, out)
        embed_seconds = stored.write()
    if model.kind.has_file:
        model.save(out / VECTORS_FILE)
    result = describe_model(model.kind, dataset, stored.read("vectors"))
    if judgements and model.kind.has_vectors:
        result = result.model_copy(
            update=score_search(model.kind, dataset, stored.read("vectors"), judgements)
        )
    result.fit_seconds, result.embed_seconds, result.curve = model.kind.fit_seconds, embed_seconds, curve
    result.trials, result.chosen = len(recipe.trials), model.tuning.chosen
    result.notes += model.tuning.notes + notes
    result.validation_perplexity = model.tuning.validation.perplexity
    if swept:
        found = model.tuning.validation if recipe.trials else validate(recipe, dataset)
        result.validation_accuracy, result.validation_perplexity = found
    return result


def validate_only(recipe: Recipe, dataset: Dataset) -> TrainResult:
    """What a point of a sweep needs beyond the results of an entry with the same settings."""
    found = tune(recipe, dataset).validation if recipe.trials else validate(recipe, dataset)
    return TrainResult(validation_accuracy=found.accuracy, validation_perplexity=found.perplexity)


def classify(recipe: Recipe, dataset: Dataset, trained: Path, out: Path) -> ClassifyResult:
    """Fit the classifier, score the model, and write that same model and its confusions."""
    model, stored = reopen(recipe, dataset, trained, trained / VECTORS_FILE)
    notes: list[str] = []
    with _warnings_as(notes):
        result = score(model.fit_classifier(dataset, recipe, stored, validate=True), dataset, stored)
        if model.classifier:
            result.learning_curve = learning_curve(model.classifier, stored, recipe.learning_curve)
            result.notes += model.classifier.notes
            result.classifier_seconds = model.classifier.seconds
    result.notes += notes
    if model.kind.has_file:
        model.fit_clustering(dataset, recipe, stored).save(out / MODEL_FILE)
    if result.truth:
        pairs, counts = zip(
            *sorted(Counter(zip(result.truth, result.predictions, strict=True)).items()), strict=True
        )
        true, predicted = np.array([*dataset.classes, ""], object)[np.transpose(pairs)].tolist()
        write_table({"true": true, "predicted": predicted, "documents": counts}, out / "confusion.csv")
    return result


def cluster(recipe: Recipe, dataset: Dataset, trained: Path) -> ClusterResult:
    model, stored = reopen(recipe, dataset, trained, trained / VECTORS_FILE)
    kind, postprocess = model.kind, str(recipe.postprocess)
    # The fit is repeatable, so these are the topics that `classify` puts in the model file.
    if topics := model.fit_clustering(dataset, recipe, stored).topics:
        vectors = model.topic_vectors(stored.features(sample_rows(len(dataset), MAX_DOCUMENTS)))
        return score_topics(dataset, topics, vectors, supervised=kind.supervised)
    if postprocess == "best" and kind.has_vectors:
        rows = sample_rows(len(dataset), MAX_DOCUMENTS)
        vectors = stored.features(rows, without=VALIDATION).vectors
        postprocess = choose_cluster_postprocessing(
            dataset, rows, vectors, recipe.n_clusters, recipe.clustering
        )
    return score_clustering(
        dataset,
        stored.read("vectors"),
        method=recipe.clustering,
        postprocess=postprocess,
        n_clusters=recipe.n_clusters,
        basis=kind.word_weights() if kind.subspace else None,
        assignments=stored.read("assignments"),
        supervised=kind.supervised,
    )


def _warm_up(recipe: Recipe, dataset: Dataset) -> None:
    small = {key: value for key, value in _WARM_UP_SETTINGS.items() if key in recipe.settings}
    model = recipe.build(dataset, small, cluster=None, verbose=False, checkpoint=None)
    labelled = dataset.train & (dataset.labels >= 0)
    rows = sample_rows(np.flatnonzero(labelled if labelled.any() else dataset.train), _WARM_UP_DOCUMENTS)
    documents = dataset.documents(rows, labels=model.supervised)
    # So few documents may be refused; whatever matters, the real fit says again.
    with suppress(InputError), warnings.catch_warnings(action="ignore"):
        model.fit(documents).features(documents)


@contextmanager
def _warnings_as(notes: list[str]) -> Iterator[None]:
    """A model's warnings, such as a penalty that wiped out T, belong in the report."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for message in dict.fromkeys(str(w.message) for w in caught if issubclass(w.category, UserWarning)):
        print(f"warning: {message}")
        notes.append(message)
