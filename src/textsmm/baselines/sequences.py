"""The base of the supervised kinds that read each text's words in order."""

from collections.abc import Iterator
from itertools import repeat

from textsmm.models.base import Documents, Model, SettingsT

UNKNOWN = 0


class SequenceModel(Model[SettingsT]):
    supervised = needs_texts = True
    classifier = "own"

    def _number_words(self, documents: Documents, first: int = UNKNOWN + 1) -> None:
        """Number the shared vocabulary, without its phrases."""
        has_phrases = documents.tokenizer is not None and documents.tokenizer.ngrams > 1
        words = [word for word in documents.vocabulary if not (has_phrases and " " in word)]
        self._ids = {word: number for number, word in enumerate(words, first)}

    def _sequences(self, documents: Documents) -> Iterator[list[int]]:
        texts = self._texts(documents)
        assert documents.tokenizer is not None  # a corpus with texts has one
        words = documents.tokenizer.model_copy(update={"ngrams": 1})
        return (list(map(self._ids.get, words(text), repeat(UNKNOWN))) for text in texts)
