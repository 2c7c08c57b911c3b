"""fastText's classifier (Joulin et al., 2017): a linear layer on the mean of word and n-gram vectors."""

from pathlib import Path

import numpy as np
from pydantic import Field, PositiveFloat

from textsmm.baselines.sequences import UNKNOWN, SequenceModel
from textsmm.errors import InputError
from textsmm.files import scratch_folder
from textsmm.models.base import Array, Callback, Documents
from textsmm.models.settings import VectorSettings

# A small corpus gets more epochs, to come near this many steps.
_LEAST_STEPS = 200_000
_MAX_BUCKETS = 2_000_000


class FastTextSettings(VectorSettings):
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    learning_rate: PositiveFloat = 0.5
    word_ngrams: int = Field(default=1, ge=1, le=5)


class FastText(SequenceModel[FastTextSettings]):
    settings_class = FastTextSettings
    extra = "fasttext"
    trials = ({}, {"word_ngrams": 2}, {"learning_rate": 1.0}, {"learning_rate": 0.2})

    def _fit(self, documents: Documents, callback: Callback) -> None:
        from fasttext import train_supervised

        settings, labels = self.settings, self._labels(documents)
        self._number_words(documents)
        # fastText reads its file in order, and a corpus is often sorted by class.
        rows = np.random.default_rng(settings.seed).permutation(np.flatnonzero(labels >= 0))
        lines = self._lines(documents.subset(rows))
        n_grams = sum(line.count(" ") + 1 for line in lines) * (settings.word_ngrams - 1)
        with scratch_folder() as folder:
            path = Path(folder, "train.txt")
            path.write_text("".join(map("__label__{} {}\n".format, labels[rows], lines)))
            try:
                self._model = train_supervised(
                    str(path),
                    dim=settings.n_components,
                    epoch=settings.epochs or int(np.clip(_LEAST_STEPS / len(rows), 25, 200)),
                    lr=settings.learning_rate,
                    wordNgrams=settings.word_ngrams,
                    bucket=min(2 * n_grams, _MAX_BUCKETS),
                    thread=1,  # more threads race, and the model differs from run to run
                    seed=settings.seed,
                    verbose=0,
                )
            except RuntimeError as error:
                raise InputError(f"fastText failed ({error}): lower learning_rate") from error

    def transform(self, documents: Documents) -> Array:
        vectors = np.zeros((len(documents), self.settings.n_components), np.float32)
        for row, line in enumerate(self._lines(documents)):
            if line:
                vectors[row] = self._model.get_sentence_vector(line)
        return vectors

    def predict(self, documents: Documents) -> Array:
        answers = self._model.predict(self._lines(documents))[0]
        return np.array([int(best.removeprefix("__label__")) for (best,) in answers], int)

    def _lines(self, documents: Documents) -> list[str]:
        """Words go as their numbers, so that none can be taken for a label."""
        return [" ".join(str(n) for n in words if n != UNKNOWN) for words in self._sequences(documents)]

    def _memory_needed(self, n_documents: int, n_words: int) -> float:
        buckets = _MAX_BUCKETS * (self.settings.word_ngrams > 1)
        return 4 * self.settings.n_components * (n_documents + n_words + buckets)
