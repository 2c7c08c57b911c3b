"""One cross-validation sets the linear classifier's strength, guards its guesses and calibrates it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textsmm.classifiers import calibration
from textsmm.classifiers.folds import N_FOLDS, assign_folds
from textsmm.classifiers.words import svm
from textsmm.classifiers.words.few_labels import does_harm, spread_labels
from textsmm.smm.running.threads import Threads
from textsmm.vectors import Array, Matrix, one_hot

# The SVM's cost, in rising order so that each fit starts from the last. Guessed labels get a fixed one.
COSTS = (0.15, 0.5, 1.5)
COST_OF_GUESSES = 0.3
# Folds are run until so many documents have been held out.
HELD_OUT = 4000
HELD_OUT_WITH_GUESSES = 1000
FOLDS_OF_GUESSES = 3
# Unlabelled documents are tried below so many labels for a class, if there are so many for each labelled one.
FEW_LABELS = 200
ENOUGH_UNLABELLED = 0.5
# The largest so many weights of terms are kept, at 6 bytes each.
MAX_WEIGHTS = 5_000_000

# The rows to train on, and those to hold out.
Fold = tuple[Array, Array]


class TrainingSet(NamedTuple):
    """Rows to learn from, and their classes as a bool CSR matrix."""

    rows: Array
    members: Matrix
    guessed: bool = False

    def train(
        self, design: svm.Design, block: slice, costs: Sequence[float], tolerance: float = svm.TOLERANCE
    ) -> Iterator[tuple[Array, Array]]:
        # The odds of guessed labels would only confirm the guesses.
        members = self.members[:, block].toarray()
        return svm.train(design, self.rows, members, costs, odds=not self.guessed, tolerance=tolerance)


class Trial(NamedTuple):
    """One way to train, and how it did on the held-out rows."""

    cost: float
    guesses: bool
    rows: Array
    scores: Array
    scaling: Array
    loss: float


def wants_unlabelled(n_labelled: int, n_unlabelled: int, n_classes: int) -> bool:
    return n_labelled < FEW_LABELS * n_classes and n_unlabelled > ENOUGH_UNLABELLED * n_labelled


@dataclass
class Trainer:
    """`members` (bool CSR) is empty for an unlabelled row, or with `multilabel` a made-up one.

    `tested` rows may be held out, and `passages` holds the terms that show which of those are related.
    """

    design: svm.Design
    members: Matrix
    tested: Array
    passages: Matrix
    multilabel: bool
    trusted: Array
    pool: Threads

    def __post_init__(self) -> None:
        self.has_label = np.diff(self.members.indptr) > 0
        self.is_labelled = self.has_label | self.multilabel
        self.labelled = np.flatnonzero(self.is_labelled)
        self.sizes = np.asarray(self.members.sum(axis=0)).ravel()
        self.blocks = svm.class_blocks(len(self.sizes))

    def choose(self) -> Trial:
        """The best cost, or the guessed labels unless they do harm."""
        folds = self._folds()
        trials = self._cross_validate(_first_folds(folds, HELD_OUT), COSTS, guesses=False)
        best = min(trials, key=lambda trial: (trial.loss, trial.cost != COSTS[1]))
        if self.is_labelled.all():
            return best
        folds = _first_folds(folds, HELD_OUT_WITH_GUESSES)
        (guessed,) = self._cross_validate(folds, [COST_OF_GUESSES], guesses=True)
        # Its rows are the first of the other trials' rows.
        truth = self.members[guessed.rows].indices
        right = (trial.scores[: len(truth)].argmax(axis=1) == truth for trial in (guessed, best))
        return best if does_harm(*right) else guessed

    def finish(self, trial: Trial, fold_in: Callable[[Array], Array]) -> tuple[Matrix, Array, Array, Array]:
        """Train on every row.

        Returns the weights of terms (CSC) and of vectors, the classes' shares, and `_support`.
        """
        training = self._training_set(self.labelled, trial.guesses)

        def train(block: slice) -> tuple[Matrix, Array]:
            w, u = next(training.train(self.design, block, [trial.cost], svm.TOLERANCE / 3))
            return _largest(fold_in(w), MAX_WEIGHTS * w.shape[1] // len(self.sizes)), u

        terms, vectors = zip(*self.pool.map(train, self.blocks), strict=True)
        shares = training.members.getnnz(axis=0) / np.count_nonzero(training.members.getnnz(axis=1))
        return sparse.hstack(terms, "csc"), np.hstack(vectors), shares, self._support(training, trial)

    def _support(self, training: TrainingSet, trial: Trial) -> Array:
        """For each unlabelled row in order, the probability of its guess under a fit without it.

        The final fit has learnt these guesses by heart, and is as sure of the wrong ones as of the rest.
        """
        guessed = np.flatnonzero(~self.is_labelled[training.rows])

        def support(held: Array) -> Array:
            kept, rows = np.setdiff1d(np.arange(len(training.rows)), held), training.rows[held]
            rest, tested = (
                TrainingSet(training.rows[kept], training.members[kept], True),
                self.design.subset(rows),
            )
            scores = [
                tested.scores(next(rest.train(self.design, block, [trial.cost]))) for block in self.blocks
            ]
            found = calibration.multiclass_probabilities(np.hstack(scores), trial.scaling, self.trusted[rows])
            return np.asarray(found[np.arange(len(held)), training.members[held].indices])

        folds = range(min(FOLDS_OF_GUESSES, len(guessed)))
        found, parts = np.ones(len(guessed)), [slice(fold, None, FOLDS_OF_GUESSES) for fold in folds]
        for part, values in zip(
            parts, self.pool.map(lambda part: support(guessed[part]), parts), strict=True
        ):
            found[part] = values
        return found

    def _folds(self) -> list[Fold]:
        """Labelled rows to train on, and rows to hold out, of classes that those have."""
        if not len(self.tested):
            return []
        members = self.members[self.tested]
        rarest = np.asarray(members.multiply(1 / self.sizes).argmax(axis=1)).ravel()
        numbers, folds = assign_folds(self.passages[self.tested], rarest), []
        for fold in range(N_FOLDS):
            held = self.tested[numbers == fold]
            kept = np.setdiff1d(self.labelled, held)
            present = np.asarray(self.members[kept].sum(axis=0)).ravel() > 0
            held = held[(self.members[held] @ present) | ~self.has_label[held]]
            if len(held) and present.sum() > 1:
                folds.append((kept, held))
        return folds

    def _cross_validate(self, folds: list[Fold], costs: Sequence[float], *, guesses: bool) -> list[Trial]:
        sets = self.pool.map(lambda fold: self._training_set(fold[0], guesses), folds)
        rows = np.concatenate([self.tested[:0], *(held for _, held in folds)])
        starts = np.cumsum([0, *(len(held) for _, held in folds)])
        scores = np.zeros((len(costs), len(rows), len(self.sizes)), np.float32)

        def test(job: tuple[int, slice]) -> None:
            fold, block = job
            held, path = self.design.subset(folds[fold][1]), sets[fold].train(self.design, block, costs)
            scores[:, starts[fold] : starts[fold + 1], block] = [held.scores(weights) for weights in path]

        self.pool.map(test, [(fold, block) for fold in range(len(folds)) for block in self.blocks])
        fits = self.pool.map(lambda found: self._calibrate(found, rows, guesses), list(scores))
        return [Trial(c, guesses, rows, s, *fit) for c, s, fit in zip(costs, scores, fits, strict=True)]

    def _calibrate(self, scores: Array, rows: Array, guesses: bool) -> tuple[Array, float]:
        members = self.members[rows].toarray()
        if self.multilabel:
            return calibration.fit_slopes(scores, members, self.sizes / self.has_label.sum())
        prior = calibration.SCALING_OF_GUESSES if guesses else calibration.SCALING
        scaling, loss = calibration.fit_scaling(scores, members, self.trusted[rows], prior)
        scaling[:2] *= 1 if guesses else calibration.FINAL_SLOPES
        return scaling, loss

    def _training_set(self, rows: Array, guesses: bool) -> TrainingSet:
        """These labelled rows, with or without a guess for each unlabelled one."""
        members = self.members[rows]
        if not guesses:
            return TrainingSet(rows, members)
        paths = (TrainingSet(rows, members).train(self.design, block, COSTS[-1:]) for block in self.blocks)
        scores = np.hstack([self.design.scores(next(path)) for path in paths])
        all_rows = np.append(rows, np.flatnonzero(~self.is_labelled))
        labels = np.append(members.indices, np.full(len(all_rows) - len(rows), -1))
        labels = spread_labels(self.design.vectors[all_rows], scores[all_rows], labels)
        return TrainingSet(all_rows, one_hot(labels, len(self.sizes), bool), guessed=True)


def _first_folds(folds: list[Fold], n_held: int) -> list[Fold]:
    """As many as it takes to hold out `n_held` documents."""
    return folds[: np.searchsorted(np.cumsum([len(held) for _, held in folds]), n_held) + 1]


def _largest(weights: Array, limit: int) -> Matrix:
    """At most `limit` of the weights, as CSC, rounded to the float16 of the model file."""
    by_class = np.ascontiguousarray(weights.T)
    sizes = np.abs(by_class).ravel()
    least = np.partition(sizes, -limit - 1)[-limit - 1] if sizes.size > limit else 0
    kept = np.flatnonzero(sizes > max(least, 1e-6))
    starts = np.searchsorted(kept, np.arange(len(by_class) + 1) * len(weights))
    values = by_class.ravel()[kept].astype(np.float16).astype(np.float32)
    return sparse.csc_matrix((values, kept % len(weights), starts), weights.shape)
