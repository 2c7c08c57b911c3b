"""Training one entry: tune, fit on all of training, and embed every document."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from textsmm.corpus import Dataset
from textsmm.errors import InputError
from textsmm.evaluation.description import describe_training
from textsmm.evaluation.records import TrainResult
from textsmm.models.base import Model
from textsmm.models.smm import SubspaceModel
from textsmm.vectors import blocks, sample_rows
from textsmm.workflow.entries import Entry
from textsmm.workflow.outputs import Trained
from textsmm.workflow.stage_log import StageLog
from textsmm.workflow.tuning import (
    Verdict,
    can_validate,
    fold_predictions,
    has_validation_labels,
    hold_out,
    usual_choices,
)

# A model this small, on this many documents, meets the same imports and compiled code as the real one.
_WARM_UP_DOCUMENTS = 60
_WARM_UP_SETTINGS = {"n_components": 3, "max_iter": 2}
_BLOCK_NUMBERS = 20_000_000


@dataclass(frozen=True)
class Trainer:
    """`runtime` holds SMM's options that change no result."""

    entry: Entry
    dataset: Dataset
    runtime: Mapping[str, Any]
    log: StageLog

    def build(self, changes: Mapping[str, Any], **runtime: Any) -> Model[Any]:
        settings = {**self.entry.recipe.settings, **changes}
        if settings.get("n_clusters", 0) is None and self.dataset.n_training_classes > 1:
            settings["n_clusters"] = self.dataset.n_training_classes  # as k-means gets
        if settings.get("solver") == "newton":
            runtime["cluster"] = None  # It runs in one process, whatever the other entries do.
        return self.entry.recipe.model_class(runtime={**self.runtime, **runtime}, **settings)

    def train(self, out: Trained, checkpoint: Path | None) -> TrainResult:
        entry, dataset = self.entry, self.dataset
        notes: list[str] = []
        chosen, verdict = self.choose(notes)
        self._warm_up(chosen)
        if checkpoint and checkpoint.exists():
            notes.append("An interrupted fit had left a checkpoint, so the fit time may cover only the rest.")

        curve: list[tuple[int, float]] = []

        def follow(iteration: int, objective: float) -> None:
            curve.append((int(iteration), float(objective)))
            self.log.metrics({"objective": objective}, step=int(iteration))

        model = self.build(chosen, checkpoint=checkpoint)
        documents = dataset.documents(dataset.train, labels=entry.recipe.model_class.supervised)
        with _warnings_as(notes):
            started = perf_counter() - self.log.seconds_sending
            model.fit(documents, follow)
            fit_seconds = perf_counter() - self.log.seconds_sending - started
            embed_seconds = self._embed(model, out)

        if isinstance(model, SubspaceModel):
            from textsmm.textmodel import TextModel

            TextModel(model.estimator, dataset.vocabulary, dataset.tokenizer, dataset.text_columns).save(
                out.subspace_file
            )
        result = describe_training(
            dataset,
            out.read("vectors"),
            word_weights=model.word_weights(),
            subspace=isinstance(model, SubspaceModel),
            predict_words=model.predict_words if model.predicts_words else None,
        )
        if not model.predicts_words and dataset.test.any():
            result.text_perplexity = model.perplexity(
                dataset.documents(sample_rows(np.flatnonzero(dataset.test), 2000))
            )
        result.fit_seconds, result.embed_seconds, result.curve = fit_seconds, embed_seconds, curve
        result.trials, result.chosen, result.notes = (
            len(entry.recipe.trials),
            dict(chosen),
            result.notes + notes,
        )
        result.validation_perplexity = verdict.perplexity
        if entry.recipe.model_class.supervised:
            self._keep_honest(result, chosen, out)
        if isinstance(model, SubspaceModel):
            result.gamma = model.estimator.gamma_
        return result

    def choose(self, notes: list[str]) -> tuple[dict[str, Any], Verdict]:
        """The best trial with its score. Untuned, a held-out fit is made only if the full one cannot say."""
        entry, dataset = self.entry, self.dataset
        if not can_validate(entry, dataset):
            if entry.recipe.trials:
                notes.append("Not tuned: that needs validation labels, or a model that predicts words.")
            return {}, Verdict()
        if not entry.recipe.trials:
            needed = entry.sweep and not has_validation_labels(dataset)
            return {}, hold_out(entry, self.build({}), dataset) if needed else Verdict()

        verdicts, trials = [], entry.recipe.trials
        for number, trial in enumerate(entry.recipe.trials, 1):
            verdict = hold_out(entry, self.build(trial), dataset, entry.recipe.tuning_documents)
            scores = {"trial_accuracy": verdict.accuracy, "trial_perplexity": verdict.perplexity}
            self.log.metrics(scores, step=number)
            print(f"Trial {number} of {len(trials)}, {trial or 'as written'}: {abs(verdict.merit):.4g}")
            verdicts.append(verdict)
        n_available = (dataset.train & ~dataset.validation).sum()
        if entry.recipe.tuning_documents and entry.recipe.tuning_documents < n_available:
            notes.append(f"The tuning trials were trained on {entry.recipe.tuning_documents:,} documents.")
        return max(zip(entry.recipe.trials, verdicts, strict=True), key=lambda pair: pair[1].merit)

    def _warm_up(self, chosen: Mapping[str, Any]) -> None:
        small = {key: value for key, value in _WARM_UP_SETTINGS.items() if key in self.entry.recipe.settings}
        model = self.build({**chosen, **small}, cluster=None, verbose=False)
        labelled = np.flatnonzero(self.dataset.train & (self.dataset.labels >= 0))
        rows = sample_rows(
            labelled if len(labelled) else np.flatnonzero(self.dataset.train), _WARM_UP_DOCUMENTS
        )
        documents = self.dataset.documents(rows, labels=model.supervised)
        # So few documents may be refused; whatever matters, the real fit says again.
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            model.fit(documents)
            (model.transform if model.has_vectors else model.predict)(documents)

    def _embed(self, model: Model[Any], out: Trained) -> float:
        """Write what the model says of every document, and return the time that its main answer took."""
        everything = self.dataset.documents()
        parts = list(
            blocks(len(everything), self.entry.recipe.settings.get("n_components", 100), _BLOCK_NUMBERS)
        )
        answers = {
            "vectors": model.transform if model.has_vectors else None,
            "predictions": model.predict if self.entry.recipe.classifier == "own" else None,
            "variances": model.variances if self.entry.recipe.classifier == "gaussian_uncertain" else None,
            "assignments": model.cluster,
        }
        seconds = []
        for name, answer in answers.items():
            if answer is not None:
                started = perf_counter()
                out.write(name, (answer(everything.subset(part)) for part in parts))
                seconds.append(perf_counter() - started)
        return seconds[0]

    def _keep_honest(self, result: TrainResult, chosen: dict[str, Any], out: Trained) -> None:
        """A supervised model has seen the validation labels, so its choices come from a fit that has not."""
        entry, dataset, verdict = self.entry, self.dataset, Verdict()
        if has_validation_labels(dataset):
            verdict = hold_out(entry, self.build(chosen), dataset, choosing=True)
        result.validation_accuracy = verdict.accuracy
        result.held_out = choices = verdict.choices or usual_choices(entry)
        if dataset.folds is not None:
            out.write("predictions", [fold_predictions(entry, lambda: self.build(chosen), dataset, choices)])


@contextmanager
def _warnings_as(notes: list[str]) -> Iterator[None]:
    """A model's warnings, such as a penalty that wiped out T, belong in the report."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for message in dict.fromkeys(str(w.message) for w in caught if issubclass(w.category, UserWarning)):
        print(f"warning: {message}")
        notes.append(message)
