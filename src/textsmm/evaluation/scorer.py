"""Classification and retrieval scores, on the test part or by cross-validation."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from textsmm import vectors as postprocessing
from textsmm.classifiers.uncertain import UncertainGaussianClassifier
from textsmm.corpus import Dataset
from textsmm.errors import InputError
from textsmm.evaluation.classification import classification_scores, make_classifier
from textsmm.evaluation.records import ClassifyResult
from textsmm.evaluation.retrieval import precision_at_k
from textsmm.vectors import MAX_DOCUMENTS, Array, Matrix, blocks, sample_rows

# In this order, so that a tie goes to unit length.
CANDIDATES = ("unit", "none", "sqrt")
STRENGTHS = (0.1, 10.0)
GAUSSIAN = ("gaussian", "gaussian_uncertain")


class Choice(NamedTuple):
    postprocess: str
    strength: float
    validation_accuracy: float | None


@dataclass(frozen=True)
class Scorer:
    """One classifier on one model's vectors, ready to be fitted on any rows and asked about others."""

    vectors: Matrix
    labels: Array
    classifier: str
    postprocess: str
    strength: float = 1.0
    variances: Array | None = None
    prior_precision: float = 1.0

    def rows(self, rows: Array) -> Matrix:
        return postprocessing.postprocess(self.vectors[rows], self.postprocess)

    def ask(self, known: Array, asked: Array) -> tuple[Array, Array]:
        """The predicted class of each `asked` row, and the probability that its true class was given."""
        model: Any = make_classifier(self.classifier, strength=self.strength)
        uncertain = isinstance(model, UncertainGaussianClassifier)
        if uncertain and self.variances is None:
            raise InputError("the gaussian_uncertain classifier needs the variances of a bayesian_smm")

        def doubt(rows: Array) -> dict[str, Array]:
            return {"variances": self.variances[rows]} if uncertain and self.variances is not None else {}

        prior = {"prior_precision": self.prior_precision} if uncertain else {}
        model.fit(self.rows(known), self.labels[known], **doubt(known), **prior)
        predictions, of_truth = np.empty(len(asked), int), np.empty(len(asked))
        for block in blocks(len(asked), len(model.classes_) + 100):
            rows = asked[block]
            probabilities = model.predict_proba(self.rows(rows), **doubt(rows))
            predictions[block] = model.classes_[probabilities.argmax(axis=1)]
            of_truth[block] = probabilities.sum(axis=1, where=model.classes_ == self.labels[rows, None])
        return predictions, of_truth


def choose_classifier(
    vectors: Matrix,
    labels: Array,
    known: Array,
    held_out: Array,
    *,
    classifier: str = "gaussian",
    postprocess: str = "best",
    variances: Array | None = None,
    prior_precision: float = 1.0,
) -> Choice:
    """The post-processing (if "best"), then the regularisation, that classify the `held_out` rows best.

    `known` and `held_out` are masks over the rows. Without labels in both, "best" means unit length.
    """
    methods: tuple[str, ...] = CANDIDATES if postprocess == "best" else (postprocess,)
    if classifier == "gaussian_uncertain":
        methods = ("none",)  # The variances describe the raw vectors.
    known, held_out = labelled_rows(labels, known), labelled_rows(labels, held_out)
    if not (len(known) and len(held_out)):
        return Choice(methods[0], 1.0, None)
    scorer = Scorer(vectors, labels, classifier, methods[0], 1.0, variances, prior_precision)

    def trial(method: str, strength: float) -> Choice:
        predictions, _ = replace(scorer, postprocess=method, strength=strength).ask(known, held_out)
        return Choice(method, strength, float(np.mean(predictions == labels[held_out])))

    def best(choices: list[Choice]) -> Choice:
        return max(choices, key=lambda choice: choice.validation_accuracy or 0)

    choice = best([trial(method, 1.0) for method in methods])
    if classifier in GAUSSIAN:
        return choice
    return best([choice, *(trial(choice.postprocess, strength) for strength in STRENGTHS)])


def score_classification(
    dataset: Dataset,
    vectors: Matrix | None,
    *,
    classifier: str = "gaussian",
    postprocess: str = "none",
    strength: float = 1.0,
    predictions: Array | None = None,
    supervised: bool = False,
    variances: Array | None = None,
    prior_precision: float = 1.0,
) -> ClassifyResult:
    """Fit the classifier on all labelled training documents, and score it on the test part or over the folds.

    With `classifier="own"`, `predictions` holds the model's class code for every document. A `supervised`
    model has seen every training label, so its vectors can neither choose settings nor be cross-validated:
    it gets the `strength` given, and under folds its `predictions` must come from a fit for each.
    """
    labels = np.asarray(dataset.labels)
    splits = scoring_splits(dataset)
    if not splits:
        reason = "needs labelled training documents of two classes, and labelled test documents"
        return ClassifyResult(notes=[f"No accuracy: that {reason}."] if (labels >= 0).any() else [])
    result = ClassifyResult(classifier=classifier)
    truth = np.concatenate([labels[asked] for _, asked in splits])
    if supervised and dataset.folds is not None:
        vectors, result.postprocess = None, None if classifier == "own" else postprocess
    if classifier == "own" or vectors is None:
        if predictions is None:
            raise InputError("this model does not classify by itself: name a classifier for its vectors")
        predicted = np.concatenate([predictions[asked] for _, asked in splits])
    else:
        choice = choose_classifier(
            vectors,
            labels,
            dataset.train & ~dataset.validation,
            dataset.validation & (not supervised),
            classifier=classifier,
            postprocess=postprocess,
            variances=variances,
            prior_precision=prior_precision,
        )
        choice = choice._replace(strength=strength) if supervised else choice
        result.postprocess, result.strength, result.validation_accuracy = choice
        scorer = Scorer(vectors, labels, classifier, *choice[:2], variances, prior_precision)
        predicted, of_truth = map(np.concatenate, zip(*(scorer.ask(*s) for s in splits), strict=True))
        if classifier != "svm":
            result.log_loss = float(-np.log(np.maximum(of_truth, 1e-15)).mean())
    if vectors is not None:
        result.precision_at_10 = retrieval(Scorer(vectors, labels, "", result.postprocess or "none"), splits)
    result.truth, result.predictions = truth.tolist(), predicted.tolist()
    if any(len(rows) == MAX_DOCUMENTS for split in splits for rows in split):
        result.notes.append(
            f"The classifier learns from, and is scored on, at most {MAX_DOCUMENTS:,} documents."
        )
    return result.model_copy(update=classification_scores(truth, predicted)._asdict())


def retrieval(scorer: Scorer, splits: list[tuple[Array, Array]]) -> float:
    precisions = [
        precision_at_k(scorer.rows(asked), scorer.labels[asked], scorer.rows(known), scorer.labels[known])
        for known, asked in splits
    ]
    return float(np.average(precisions, weights=[len(asked) for _, asked in splits]))


def scoring_splits(dataset: Dataset) -> list[tuple[Array, Array]]:
    """The (rows to learn from, rows to score) of the test part or of each fold; none if that cannot be."""
    labels, folds = np.asarray(dataset.labels), dataset.folds
    if folds is None:
        masks = [(dataset.train, dataset.test)]
    else:
        masks = [(folds != fold, folds == fold) for fold in range(folds.max() + 1)]
    splits = [(labelled_rows(labels, known), labelled_rows(labels, asked)) for known, asked in masks]
    if not any(len(np.unique(labels[known])) > 1 for known, _ in splits):
        return []
    return [(known, asked) for known, asked in splits if len(known) and len(asked)]


def labelled_rows(labels: Array, mask: Array) -> Array:
    return sample_rows(np.flatnonzero(mask & (labels >= 0)), MAX_DOCUMENTS)
