"""What a command reads: a corpus and a model."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textsmm.cli.flags import validated
from textsmm.cli.terminal import note, progress
from textsmm.corpus.options import CorpusOptions, Reading
from textsmm.errors import InputError

if TYPE_CHECKING:
    from textsmm.corpus import Corpus
    from textsmm.textmodel import TextModel


def corpus_options(source: str, flags: dict[str, Any]) -> CorpusOptions:
    return validated(CorpusOptions, {**flags, "source": source})


def load_with_vectors(path: Path) -> TextModel:
    from textsmm.textmodel import load

    if (model := load(path)).kind.sparse:
        raise InputError(f"{path} has a dimension for each word, and only classifies: fit another --kind")
    return model


def read_batches(corpus: CorpusOptions, model: TextModel | None, activity: str) -> Iterator[Corpus]:
    """New documents, read as the model's training documents were, and then the notes on their reading."""
    from textsmm.corpus import iter_corpus

    done, notes = 0, []
    with progress(activity) as advance:
        for batch in iter_corpus(corpus.for_model(model.reading if model else Reading())):
            yield batch
            done, notes = done + len(batch), batch.notes
            advance(done)
    note(*notes)
