"""Scores for choosing between settings. Each comes from a fit that was not shown the held-out documents."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from textsmm.corpus import Dataset
from textsmm.evaluation import completion_perplexity
from textsmm.evaluation.clusters import choose_cluster_postprocessing
from textsmm.evaluation.records import HeldOutChoices
from textsmm.evaluation.scorer import Choice, Scorer, choose_classifier, labelled_rows, scoring_splits
from textsmm.models.base import Model
from textsmm.models.smm import SubspaceModel
from textsmm.vectors import MAX_DOCUMENTS, Array, sample_rows
from textsmm.workflow.entries import Entry


class Verdict(NamedTuple):
    accuracy: float | None = None
    perplexity: float | None = None
    choices: HeldOutChoices | None = None

    @property
    def merit(self) -> float:
        return self.accuracy if self.accuracy is not None else -(self.perplexity or np.inf)


def has_validation_labels(dataset: Dataset) -> bool:
    known = dataset.labels[dataset.train & ~dataset.validation]
    return len(np.unique(known[known >= 0])) > 1 and bool((dataset.labels[dataset.validation] >= 0).any())


def can_validate(entry: Entry, dataset: Dataset) -> bool:
    return has_validation_labels(dataset) or (
        entry.recipe.model_class.predicts_words and bool(dataset.validation.any())
    )


def hold_out(
    entry: Entry, model: Model[Any], dataset: Dataset, limit: int | None = None, *, choosing: bool = False
) -> Verdict:
    """Fit on training less validation, at most `limit` documents, and score the validation part.

    The score is accuracy, or the perplexity of document completion where there are no labels.
    With `choosing`, the verdict also says how the final fit's vectors are to be scored.
    """
    rest = np.flatnonzero(dataset.train & ~dataset.validation)
    labelled = has_validation_labels(dataset)
    if limit is not None:
        # A sample of a mostly unlabelled corpus would leave the classifier too little to learn from.
        known = sample_rows(rest[dataset.labels[rest] >= 0], limit)
        rest = np.union1d(known, sample_rows(rest[dataset.labels[rest] < 0], limit - len(known)))
    model.fit(dataset.documents(rest, labels=entry.recipe.model_class.supervised))
    if not labelled:
        asked = sample_rows(np.flatnonzero(dataset.validation), 2000)
        return Verdict(perplexity=completion_perplexity(model.predict_words, dataset.counts[asked]))

    asked = labelled_rows(dataset.labels, dataset.validation)
    rows = np.concatenate([sample_rows(rest[dataset.labels[rest] >= 0], MAX_DOCUMENTS), asked])
    treatment, own, vectors = entry.recipe, entry.recipe.classifier == "own", None
    if not own or (choosing and model.has_vectors):
        vectors, uncertainty = _embed(entry, model, dataset, rows)
    if own:
        accuracy = float(np.mean(model.predict(dataset.documents(asked)) == dataset.labels[asked]))
        choice = Choice(usual_choices(entry).postprocess, 1.0, accuracy)
    else:
        choice = choose_classifier(
            vectors,
            dataset.labels[rows],
            ~dataset.validation[rows],
            dataset.validation[rows],
            classifier=entry.recipe.classifier,
            postprocess=treatment.postprocess,
            **uncertainty,
        )
    if not choosing:
        return Verdict(choice.validation_accuracy)
    choices = usual_choices(entry)
    choices.postprocess, choices.strength = choice.postprocess, choice.strength
    if treatment.postprocess == "best" and vectors is not None:
        choices.cluster_postprocess = choose_cluster_postprocessing(
            dataset, rows, vectors, treatment.n_clusters, treatment.clustering
        )
    return Verdict(choice.validation_accuracy, choices=choices)


def usual_choices(entry: Entry) -> HeldOutChoices:
    """Those that stand where there is nothing to choose by."""
    return HeldOutChoices.fixed(entry.recipe.postprocess.replace("best", "unit"))


def fold_predictions(
    entry: Entry, build: Callable[[], Model[Any]], dataset: Dataset, choices: HeldOutChoices
) -> Array:
    """Cross-validate a supervised model, which has to be trained afresh without each fold."""
    predictions = np.full(len(dataset), -1)
    for known, asked in scoring_splits(dataset):
        shown = dataset.folds != dataset.folds[asked[0]]  # type: ignore[index]
        model = build().fit(dataset.documents(shown, labels=True))
        if entry.recipe.classifier == "own":
            predictions[asked] = model.predict(dataset.documents(asked))
            continue
        rows = np.concatenate([known, asked])
        vectors, uncertainty = _embed(entry, model, dataset, rows)
        scorer = Scorer(
            vectors,
            dataset.labels[rows],
            entry.recipe.classifier,
            choices.postprocess,
            choices.strength,
            **uncertainty,
        )
        predictions[asked] = scorer.ask(*np.split(np.arange(len(rows)), [len(known)]))[0]
    return predictions


def _embed(entry: Entry, model: Model[Any], dataset: Dataset, rows: Array) -> tuple[Any, dict[str, Any]]:
    """The rows' vectors, and what else the entry's classifier needs of them."""
    documents, uncertainty = dataset.documents(rows), {}
    if entry.recipe.classifier == "gaussian_uncertain" and isinstance(model, SubspaceModel):
        uncertainty = {"variances": model.variances(documents), "prior_precision": model.estimator.lam_}
    return model.transform(documents), uncertainty
