"""Fitting a recipe's classifier, with the settings that do best on the validation documents."""

from dataclasses import dataclass, field
from typing import Any

from textsmm.classifiers import CLASSIFIERS, Classifier, Features
from textsmm.classifiers.tempered import Tempered
from textsmm.evaluation.answers import predict
from textsmm.evaluation.embedder import VALIDATION, Embedder, fold_masks, has_validation_labels
from textsmm.evaluation.training import calibrate, train, training_rows
from textsmm.models.recipe import Recipe
from textsmm.vectors import Array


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


def _candidates(recipe: Recipe, multilabel: bool = False) -> tuple[type[Classifier], list[dict[str, Any]]]:
    """Only the linear classifier gives several labels. In place of another, it too sees only the vector."""
    if recipe.classifier == "linear" or multilabel:
        settings: dict[str, Any] = {"seeds": recipe.seeds, "n_jobs": recipe.runtime.get("n_jobs")}
        if recipe.classifier != "linear":
            settings |= {"reads": "nothing", "instead_of": recipe.classifier}
        return CLASSIFIERS["linear"], [settings]
    family = CLASSIFIERS[recipe.classifier]
    methods = [recipe.postprocess] if recipe.postprocess in family.postprocessing else family.postprocessing
    return family, [{"postprocess": name} for name in methods]
