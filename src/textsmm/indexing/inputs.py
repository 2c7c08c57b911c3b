"""What an index is made from, and two ways to tell whether that has changed: a quick one and a sure one."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import Stemmer

from textsmm.corpus import Corpus, CorpusOptions, input_files, iter_corpus, source_fingerprint
from textsmm.corpus.options import STANDARD_INPUT
from textsmm.corpus.records import batched
from textsmm.errors import InputError

if TYPE_CHECKING:
    from textsmm.textmodel import TextModel

# Raise it with any change to the arrays, to what counts as a word, or to the texts that the reader gives.
VERSION = 2
# Ready counts become a text that repeats each word, up to the count at which BM25 no longer cares.
_MOST_REPEATS = 50
# Turns a corpus's options into its batches.
Reader = Callable[[CorpusOptions, "TextModel"], Iterable[Corpus]]


class Inputs:
    """A model or its file, and a corpus or its source. Neither is read before it is needed."""

    def __init__(self, model: Any, corpus: Any, reader: Reader | None = None) -> None:
        self._model, self._reader = model, reader
        if isinstance(corpus, str | os.PathLike):
            corpus = CorpusOptions(source=corpus)  # type: ignore[arg-type]
        elif not isinstance(corpus, Corpus | CorpusOptions):
            corpus = Corpus.from_texts(given_texts(corpus, self.model.text_columns))
        self.corpus: Corpus | CorpusOptions = corpus

    @cached_property
    def model(self) -> TextModel:
        from textsmm.textmodel import load

        model: TextModel = load(self._model) if isinstance(self._model, str | os.PathLike) else self._model
        if model.kind.sparse or not model.kind.has_vectors:
            raise InputError("this kind of model only classifies: fit an SMM or LSA to search")
        return model

    @cached_property
    def fingerprint(self) -> str:
        return self.model.fingerprint()

    @property
    def is_piped(self) -> bool:
        return isinstance(self.corpus, CorpusOptions) and self.corpus.source == STANDARD_INPUT

    def batches(self) -> Iterator[Corpus]:
        corpus = self.corpus
        if isinstance(corpus, CorpusOptions):
            read = self._reader or (lambda options, model: iter_corpus(options.for_model(model.reading)))
            yield from read(corpus, self.model)
        elif (texts := corpus.texts) is None:
            yield corpus
        else:
            for rows in batched(range(len(corpus)), lambda row: len(texts[row])):
                part = slice(rows[0], rows[-1] + 1)
                columns = {name: cells[part] for name, cells in corpus.columns.items()}
                yield Corpus(corpus.ids[part], texts[part], corpus.labels[part], columns=columns)

    def content_hash(self) -> str:
        """A hash of the model, and of the corpus's contents and how they are read."""
        corpus = self.corpus
        if isinstance(corpus, CorpusOptions):
            contents: Iterable[Any] = [source_fingerprint(corpus), corpus.model_dump(exclude={"source"})]
        else:
            contents = ([batch.ids, texts_of(batch), batch.columns] for batch in self.batches())
        return _digest(chain([self.fingerprint, self.model.reading.model_dump()], contents)).hex()

    def stat_hash(self) -> bytes | None:
        """A hash of the files' names, sizes and times, or None if a change might not show in those."""
        corpus, model = self.corpus, self._model
        if not (isinstance(corpus, CorpusOptions) and isinstance(model, str | os.PathLike)):
            return None
        files, now = input_files(corpus), time.time_ns()
        seen = [(str(file), file.stat()) for file in (Path(model), *files)]
        for _, status in seen:
            # A second change within one tick of the file system's clock would get the same time.
            tick = 20_000_000 if status.st_ctime_ns % 10**9 else 2 * 10**9
            if now - status.st_ctime_ns < tick:
                return None
        times = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in seen]
        # A built-in corpus has no files, and its fingerprint is only its packages' versions.
        return _digest([corpus.model_dump(), times, not files and source_fingerprint(corpus)])


def _digest(parts: Iterable[Any]) -> bytes:
    digest = hashlib.sha256(f"{VERSION} {Stemmer.version()}".encode())
    for part in parts:
        digest.update(json.dumps(part).encode())
    return digest.digest()


def given_texts(documents: Any, columns: Sequence[str] = ()) -> list[str]:
    """Those of a list, a Series, a table or a `Corpus`."""
    from textsmm.corpus.counting import checked_texts
    from textsmm.textmodel.inputs import as_texts

    if isinstance(documents, Corpus):
        return texts_of(documents)
    return list(checked_texts(as_texts(documents, columns)[0]))


def texts_of(batch: Corpus) -> list[str]:
    """Its texts or, for ready counts, each document's words."""
    if batch.texts is not None:
        return batch.texts
    assert batch.counts is not None and batch.vocabulary is not None
    words, counts = batch.vocabulary, batch.counts.ceil().minimum(_MOST_REPEATS).astype(int).tolil()
    return [
        "".join(f"{words[column]} " * times for column, times in zip(*row, strict=True))
        for row in zip(counts.rows, counts.data, strict=True)
    ]
