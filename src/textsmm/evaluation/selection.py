"""Fitting a recipe's classifier, with the settings that do best on the validation documents."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from textsmm.classifiers import CLASSIFIERS, Classifier, Features
from textsmm.classifiers.base import as_members
from textsmm.classifiers.tempered import Tempered
from textsmm.corpus import Dataset, Documents
from textsmm.evaluation.answers import Answers
from textsmm.evaluation.embedder import VALIDATION, Embedder, fold_masks, has_validation_labels
from textsmm.models.recipe import Recipe
from textsmm.vectors import MAX_DOCUMENTS, Array, Matrix, sample_rows

# Folds are run until so many documents have been held out to calibrate on, and at most so many are used.
ENOUGH_HELD_OUT, MOST_HELD_OUT = 1000, 3000


@dataclass
class Chooser:
    """Tries settings on the `validation` documents, and fits each only once."""

    family: type[Classifier]
    candidates: list[dict[str, Any]]
    training: Features
    validation: Features
    classes: list[str]
    _right: dict[str, Array] = field(default_factory=dict)

    def best(self, among: Array | slice = slice(None)) -> tuple[dict[str, Any], float]:
        """The best post-processing, then the best of the family's own trials, with its accuracy.

        Only the validation documents that `among` selects have a say.
        """

        def accuracy(settings: dict[str, Any]) -> float:
            if (key := repr(settings)) not in self._right:
                fitted = train(self.family, self.training, self.classes, settings)
                self._right[key] = predict(fitted, self.validation, self.classes).right
            right = self._right[key][among]
            return float(right.sum() / max(len(right), 1))

        first = max(self.candidates, key=accuracy)
        best = max([first, *(first | changes for changes in self.family.trials)], key=accuracy)
        return best, accuracy(best)


def fit_classifier(
    recipe: Recipe, embedder: Embedder, *, validate: bool = False
) -> tuple[Classifier | None, float | None]:
    """The classifier of all training labels and, if it chose settings or must `validate`, that accuracy."""
    dataset = embedder.dataset
    family, candidates = _candidates(recipe, dataset.label_matrix is not None)
    if dataset.n_training_classes < 2 and not recipe.seeds:
        return None, None
    settings, accuracy = candidates[0], None
    if (validate or has_choices(recipe)) and has_validation_labels(dataset):
        settings, accuracy = _chooser(family, candidates, embedder)[0].best()
    features = embedder.features(training_rows(family, dataset, dataset.train))
    if classifier := train(family, features, dataset.classes, settings):
        calibrate(classifier, features, embedder, dataset.train)
        if accuracy is not None and (len(candidates) > 1 or family.trials):
            classifier.candidates = candidates
    return classifier, accuracy


def settings_of_folds(classifier: Classifier, embedder: Embedder) -> dict[str, dict[str, Any]]:
    """What the classifier's fit would choose without each fold, whose labels must not choose for it."""
    folds = fold_masks(embedder.dataset)
    if not (folds and classifier.candidates and has_validation_labels(embedder.dataset)):
        return dict.fromkeys(folds, classifier.settings)
    chooser, rows = _chooser(type(classifier), classifier.candidates, embedder)
    return {name: chooser.best(~fold[rows])[0] for name, fold in folds.items()}


def _chooser(
    family: type[Classifier], candidates: list[dict[str, Any]], embedder: Embedder
) -> tuple[Chooser, Array]:
    """One of the dataset's own validation part, and the rows of that."""
    dataset = embedder.dataset
    rows = training_rows(family, dataset, dataset.train)
    features, held_out = embedder.features(rows, VALIDATION), dataset.validation[rows]
    tested = held_out & (dataset.labels[rows] >= 0)
    return Chooser(family, candidates, features[~held_out], features[tested], dataset.classes), rows[tested]


def calibrate(classifier: Classifier | None, training: Features, embedder: Embedder, shown: Array) -> None:
    """Fit its probabilities to held-out documents. `training` are the features of the `shown` documents."""
    if not isinstance(classifier, Tempered):
        return
    classes, places = embedder.dataset.classes, {name: place for place, name in enumerate(classifier.classes)}
    codes = np.array([places.get(name, -1) for name in classes] + [-1])
    found: list[tuple[Array, Array, Array]] = [(np.zeros((0, len(places))), np.zeros(0), np.zeros(0, int))]
    for features, held_out in _calibration_parts(training, embedder, shown):
        fitted = train(type(classifier), features[~held_out], classes, classifier.settings)
        if not isinstance(fitted, Tempered):
            continue
        labels, columns = codes[features.documents.labels], [places.get(name, -1) for name in fitted.classes]
        usable = held_out & (labels >= 0) & np.isin(labels, columns) & ~features.is_empty
        rows = sample_rows(np.flatnonzero(usable), MOST_HELD_OUT)
        scores, tested = np.full((len(rows), len(places) + 1), -np.inf), features[rows]
        scores[:, columns] = fitted.scores(tested)
        found.append((scores[:, :-1], fitted.evidence(tested), labels[rows]))
        if sum(len(part[0]) for part in found) >= ENOUGH_HELD_OUT:
            break
    scores, evidence, labels = map(np.concatenate, zip(*found, strict=True))
    classifier.calibrate(training[sample_rows(len(training), ENOUGH_HELD_OUT)], scores, evidence, labels)
    if not len(labels):
        classifier.notes.append("No label could be held out, so the probabilities are rough.")


def _calibration_parts(
    training: Features, embedder: Embedder, shown: Array
) -> Iterator[tuple[Features, Array]]:
    """Features, and which to hold out. A supervised model's have to come from a fit without those."""
    from textsmm.classifiers.folds import N_FOLDS, assign_folds

    dataset = embedder.dataset
    if not embedder.model.supervised:
        folds = assign_folds(training.counts, np.asarray(training.documents.labels))
        yield from ((training, folds == fold) for fold in range(N_FOLDS))
    elif has_validation_labels(dataset):
        rows = training_rows(Tempered, dataset, shown)  # type: ignore[type-abstract]
        yield embedder.features(rows, VALIDATION), dataset.validation[rows]


def has_choices(recipe: Recipe) -> bool:
    return len(_candidates(recipe)[1]) > 1 or bool(CLASSIFIERS[recipe.classifier].trials)


def needs_validation(recipe: Recipe) -> bool:
    """Whether a fit has a use for a validation part: to tune, to choose, or to calibrate."""
    calibrates = recipe.model_class.supervised and issubclass(CLASSIFIERS[recipe.classifier], Tempered)
    return bool(recipe.trials) or has_choices(recipe) or calibrates


def choose_settings(
    recipe: Recipe, training: Features, validation: Features, classes: list[str]
) -> tuple[dict[str, Any], float]:
    family, candidates = _candidates(recipe, training.documents.label_matrix is not None)
    return Chooser(family, candidates, training, validation, classes).best()


def _candidates(recipe: Recipe, several: bool = False) -> tuple[type[Classifier], list[dict[str, Any]]]:
    """Only the linear classifier gives `several` labels. In place of another, it too sees only the vector."""
    if recipe.classifier == "linear" or several:
        settings = {"seeds": recipe.seeds, "n_jobs": recipe.runtime.get("n_jobs")}
        stand_in = (
            {} if recipe.classifier == "linear" else {"reads": "nothing", "instead_of": recipe.classifier}
        )
        return CLASSIFIERS["linear"], [settings | stand_in]
    family = CLASSIFIERS[recipe.classifier]
    methods = [recipe.postprocess] if recipe.postprocess in family.postprocessing else family.postprocessing
    return family, [{"postprocess": name} for name in methods]


def training_rows(family: type[Classifier], dataset: Dataset, among: Array) -> Array:
    """What a classifier learns from: all, or in a large corpus a sample in which every class appears."""
    labels, limit = dataset.labels, MAX_DOCUMENTS
    labelled = np.flatnonzero(among & (labels >= 0))
    rows = np.union1d(
        sample_rows(labelled, limit), labelled[np.unique(labels[labelled], return_index=True)[1]]
    )
    if family.learns_from_unlabelled:
        return np.union1d(rows, sample_rows(np.flatnonzero(among & (labels < 0)), limit))
    return rows


def train(
    family: type[Classifier], features: Features, classes: list[str], settings: dict[str, Any]
) -> Classifier | None:
    """A classifier of the documents' own labels, unless fewer than two classes have something to learn."""
    usable = ~features.is_empty
    if not family.learns_from_unlabelled:
        usable &= np.asarray(features.documents.labels) >= 0
    elif (texts := features.documents.texts) is not None:  # Words that the vocabulary lacks count too.
        usable[~usable] = [bool(texts[row].strip()) for row in np.flatnonzero(~usable).tolist()]
    features = features if usable.all() else features[usable]
    labels, matrix = np.asarray(features.documents.labels), features.documents.label_matrix
    present = np.unique(labels[labels >= 0] if matrix is None else matrix.indices)
    names = [classes[code] for code in present]
    if len({*names, *(settings.get("seeds") or ())}) < 2:
        return None
    codes = np.where(labels >= 0, np.searchsorted(present, labels), -1)
    return family.fit(features, codes if matrix is None else matrix[:, present], names, **settings)


def with_truth(features: Features, dataset: Dataset, rows: Array) -> Features:
    """The features of the dataset's `rows` with their labels, which test documents otherwise lack."""
    matrix = None if dataset.label_matrix is None else dataset.label_matrix[rows]
    return replace(
        features, documents=replace(features.documents, labels=dataset.labels[rows], label_matrix=matrix)
    )


def predict(classifier: Classifier | None, features: Features, classes: list[str]) -> Answers:
    """The answers in the columns of `classes`. A last column stands for any class that those lack."""
    size, width = len(features), len(classes) + 1
    truth, of_truth, confidence = _true_labels(features.documents, width), np.zeros(size), np.zeros(size)
    if classifier is None:
        return Answers(truth, sparse.csr_matrix((size, width), dtype=bool), of_truth, confidence)
    places = {name: place for place, name in enumerate(classes)}
    labels = np.asarray(features.documents.labels)
    codes, chosen = np.array([places.get(name, len(classes)) for name in classifier.classes]), []
    for block, part in features.parts(len(codes) + 100):
        probabilities = classifier.probabilities(part)
        given = classifier.chosen(probabilities)
        chosen.append(sparse.csr_matrix(given) @ as_members(codes, width))
        of_truth[block] = probabilities.sum(axis=1, where=codes == labels[block, None])
        confidence[block] = probabilities.max(axis=1) * given.any(axis=1)
    return Answers(truth, sparse.vstack(chosen, "csr"), of_truth, confidence)


def _true_labels(documents: Documents, width: int) -> Matrix:
    if (matrix := documents.label_matrix) is None:
        return as_members(np.asarray(documents.labels), width)
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), (len(documents), width))
