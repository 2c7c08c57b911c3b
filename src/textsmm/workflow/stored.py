"""What a model says of every document, kept on disk between the stages."""

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse

from textsmm.classifiers import Features
from textsmm.corpus import Dataset, Documents
from textsmm.evaluation.embedder import Embedder
from textsmm.files import atomic_path, write_npy
from textsmm.models.base import Model
from textsmm.models.recipe import Recipe
from textsmm.textmodel import TextModel, load
from textsmm.vectors import Array, Matrix, blocks

_BLOCK_NUMBERS = 20_000_000


class StoredEmbedder(Embedder):
    """All that any classifier or clustering needs is written, so that changing those fits nothing again."""

    def __init__(self, model: Model[Any], dataset: Dataset, folder: Path) -> None:
        super().__init__(model, dataset)
        self.folder = folder

    def write(self) -> float:
        """Write the model's answers and those of its refits. Returns the time that its main answer took."""
        model = self.model
        answers = {"vectors": model.transform} if model.has_vectors else {}
        answers |= {"predictions": model.predict, "variances": model.variances, "assignments": model.cluster}
        seconds = [self._write(self._path(name, None), answer) for name, answer in answers.items()]
        for without, mask in self.held_out.items():
            model = self.refit(without)
            if model.has_vectors:
                self._write(self._path("vectors", without), model.transform)
            if (own := model.predict(self.dataset.documents(mask))) is not None:
                predictions = np.full(len(mask), -1)
                predictions[mask] = own
                write_npy(self._path("predictions", without), [predictions])
        return seconds[0]

    def read(self, name: str, without: str | None = None) -> Matrix:
        """An array with a row for each document, mapped from disk, or None if the model gives none."""
        path = self._path(name, without)
        if path.exists():
            return np.load(path, mmap_mode="r")
        return sparse.load_npz(packed) if (packed := path.with_suffix(".npz")).exists() else None

    def _compute(self, rows: Array, without: str | None) -> Features:
        arrays = (self.read(name, without) for name in ("vectors", "variances", "predictions"))
        vectors, variances, predictions = (None if array is None else array[rows] for array in arrays)
        documents = self.dataset.documents(rows, labels=True)
        return Features(documents, vectors, variances, predictions, self.model.prior_precision)

    def _path(self, name: str, without: str | None) -> Path:
        return self.folder / (f"without-{without}-{name}.npy" if without else f"{name}.npy")

    def _write(self, path: Path, answer: Callable[[Documents], Matrix]) -> float:
        started, everything = perf_counter(), self.dataset.documents()
        width = getattr(self.model.settings, "n_components", 100)
        parts = (answer(everything.subset(rows)) for rows in blocks(len(everything), width, _BLOCK_NUMBERS))
        first = next(parts)
        if sparse.issparse(first):
            with atomic_path(path.with_suffix(".npz")) as draft:
                sparse.save_npz(draft, sparse.vstack([first, *parts], "csr"), compressed=False)
        elif first is not None:
            write_npy(path, chain([first], parts))
        return perf_counter() - started


def reopen(recipe: Recipe, dataset: Dataset, trained: Path, file: Path) -> tuple[TextModel, StoredEmbedder]:
    """The model that a stage left. One without a file comes back unfitted: its vectors stand for it."""
    has_file = recipe.model_class.has_file
    model = load(file) if has_file else TextModel(recipe.build(dataset), dataset.vocabulary)
    return model, StoredEmbedder(model.kind, dataset, trained)
