"""How good a fitted classifier is, for the person who has just fitted it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textsmm.classifiers import Classifier
from textsmm.classifiers.folds import assign_folds
from textsmm.corpus import Dataset
from textsmm.evaluation.answers import Answers, summarise
from textsmm.evaluation.embedder import Embedder
from textsmm.evaluation.records import ClassifyResult
from textsmm.evaluation.scorer import Fitted, score
from textsmm.vectors import MAX_DOCUMENTS, sample_rows

CLASSES_SHOWN = 30
CONFUSIONS_SHOWN = 5
_HELD_OUT = "training documents, each held out in turn"


@dataclass(frozen=True)
class Account:
    """How good a classifier is. Printed, it is the report that `textsmm fit` gives.

    Attributes
    ----------
    scores : ClassifyResult
    classes : sequence of str
        What the codes in `scores` index.
    documents : str
        Which documents were scored, in words.
    """

    scores: ClassifyResult
    classes: Sequence[str]
    documents: str

    @property
    def confusions(self) -> list[tuple[str, str, int]]:
        """The true class, the one given instead, and how often; the commonest first."""
        pairs = Counter(zip(self.scores.truth, self.scores.predictions, strict=True)).most_common()
        return [(self.classes[a], self.classes[b], times) for (a, b), times in pairs if a != b and b >= 0]

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        scores = self.scores
        basis = f"on {scores.documents:,} {self.documents}"
        interval = f"{scores.accuracy_low:.1%} to {scores.accuracy_high:.1%}"
        accuracy = f"{scores.accuracy:.2%} (95% interval {interval})"
        baseline = f"Always giving the commonest label would get {scores.majority_accuracy:.1%}."
        if scores.micro_f1 is None:
            lines = [f"Accuracy {basis}: {accuracy}", baseline]
        else:
            f1 = f"F1 {basis}: {scores.micro_f1:.1%} micro, {scores.macro_f1:.1%} macro"
            lines = [f1, f"Exactly the right labels: {accuracy}", baseline]
        lines += ["", *_class_table(scores)]
        tested = {row.name for row in scores.classes if row.documents}
        if untested := [name for name in self.classes if name not in tested]:
            named = ", ".join(untested[:10]) + (f" and {len(untested) - 10:,} more" if untested[10:] else "")
            lines.append(f"Too few documents to be scored: {named}.")
        if confusions := self.confusions[:CONFUSIONS_SHOWN]:
            lines += ["", "Commonest confusions:"]
            lines += [f"{times:>9,}  {true} taken for {given}" for true, given, times in confusions]
        return lines


def own_account(classifier: Classifier | None) -> Account | None:
    """From the cross-validation that the linear classifier runs as it is fitted."""
    if classifier is None or classifier.held_out is None or not classifier.held_out.truth.shape[0]:
        return None
    scores = summarise(Answers(*classifier.held_out), classifier.classes, multilabel=classifier.multilabel)
    return Account(scores, classifier.classes, _HELD_OUT)


def account(model: Fitted, dataset: Dataset) -> Account | None:
    """On the test part or the folds, or else by cross-validating the classifier on the training part."""
    if model.classifier is None:
        return None
    embedder, documents = model.embedder(dataset), "test documents"
    if dataset.folds is not None:
        documents = "documents, by cross-validation"
    elif not (dataset.test & (dataset.labels >= 0)).any():
        # A supervised model would have to be fitted again for each fold.
        if model.classifier.held_out is not None or embedder.model.supervised:
            return own_account(model.classifier)
        rows = sample_rows(np.flatnonzero(dataset.labels >= 0), MAX_DOCUMENTS)
        folds = np.full(len(dataset), -1)
        folds[rows] = assign_folds(dataset.counts[rows], dataset.labels[rows])
        dataset, documents = replace(dataset, folds=folds), _HELD_OUT
        embedder = Embedder(embedder.model, dataset)
    scores = score(model, dataset, embedder, labels_only=True)
    return Account(scores, dataset.classes, documents) if scores.documents else None


def _class_table(scores: ClassifyResult) -> list[str]:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    shown, classes = scores.most_missed(CLASSES_SHOWN), scores.classes
    lines = ["Documents  Precision  Recall  Class"]
    for row in shown:
        precision, recall = percent(row.precision), percent(row.recall)
        lines.append(f"{row.documents:>9,}  {precision:>9}  {recall:>6}  {row.name}")
    if len(shown) < len(classes):
        lines.append(f"The other {len(classes) - len(shown):,} classes are missed less often.")
    return lines
