"""Searching a corpus: by a query, or by one of its documents."""

import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple, get_args

from textsmm.corpus.arrays import Ragged
from textsmm.errors import InputError
from textsmm.indexing.cache import open_arrays
from textsmm.indexing.documents import StoredDocuments
from textsmm.indexing.inputs import Inputs, Reader
from textsmm.search.cells import Cells
from textsmm.search.defaults import MOST_QUERY_WORDS
from textsmm.search.index import Index, Query
from textsmm.search.passages import passage
from textsmm.search.ranking import By, Ranking, by_vectors, rank
from textsmm.vectors import Array

# Of a query's unknown words, so many get a spelling.
_MOST_SPELLINGS = 10


class UnknownWordWarning(UserWarning):
    """A query has a word that no document has or, in a search by vectors, that the model lacks."""


class Hit(NamedTuple):
    """A document that was found.

    Attributes
    ----------
    id : str
    similarity : float
        At most 1.
    passage : str
        The part of its text that matched best.
    row : int
        Its place in the corpus, from 0.
    columns : dict
        The cells that `keep_columns` asked for.
    """

    id: str
    similarity: float
    passage: str
    row: int
    columns: dict[str, str]


class SearchIndex:
    """A corpus, ready to be searched by its words and by a model's vectors.

    Parameters
    ----------
    model : TextModel, or the path of its file
    corpus : a path or a built-in name, `CorpusOptions`, a `Corpus`, or texts
        Texts get the ids "1", "2" and so on.
    path : a path that ends in `.index`, optional
        Where it is kept. An index there is used if it is of this model and these very documents, and is
        built again if not.
    reader : callable, optional
        Turns the corpus's options and the model into batches, as when a command shows its progress.

    Attributes
    ----------
    was_built : bool
        False if the index at `path` could be used.

    Examples
    --------
    >>> from textsmm import TextModel
    >>> texts = ["cats purr", "cats nap and purr", "stocks fell in Tokyo", "stocks and bonds fell"]
    >>> SearchIndex(TextModel.fit(texts), texts).search("Tokyo", 1)[0].passage
    'stocks fell in Tokyo'
    """

    def __init__(
        self,
        model: Any,
        corpus: Any,
        path: str | os.PathLike[str] | None = None,
        *,
        reader: Reader | None = None,
    ) -> None:
        self._inputs = Inputs(model, corpus, reader)
        arrays, self.was_built = open_arrays(self._inputs, None if path is None else Path(path))
        self._index, self._vectors = Index(arrays), arrays["vectors"]
        self._cells = Cells(arrays)
        self._documents, self._fingerprint = StoredDocuments(arrays), Ragged(arrays, "model").text(0)

    def __len__(self) -> int:
        return len(self._index)

    def search(self, query: str, n: int = 10, *, by: By = "both") -> list[Hit]:
        """At most `n` documents, best first, `by` "words", "vectors" or "both".

        A warning names the words that no document has.
        """
        parsed = self._parse(query)
        found = self._rank(parsed, query, n, by)
        if len(parsed.names) >= MOST_QUERY_WORDS or not self._index.exact.frequencies(parsed.words).all():
            for word, spelling in self.unknown_words(query).items():
                offer = f"; the nearest spelling is {spelling!r}" if spelling else ""
                warnings.warn(f"no document has {word!r:.80}{offer}", UnknownWordWarning, 2)
        if by == "vectors" and (lost := self._without_vectors(parsed)):
            message = f"the model lacks {', '.join(map(repr, lost[:10]))}, which a search by words would find"
            warnings.warn(message, UnknownWordWarning, 2)
        return self._hits(parsed, found)

    def rank(self, query: str, n: int = 10, *, by: By = "both") -> Ranking:
        """Only the `rows` and `scores` of `search`, which is quicker."""
        return self._rank(self._parse(query), query, n, by)

    def like(self, id: str, n: int = 10, *, by: By = "both") -> list[Hit]:
        """The documents most like the one with this id, which is itself left out."""
        row = self._documents.row_of(str(id))
        parsed = self._index.query(self._documents.texts.text(row), ordered=False)
        if not parsed.names:
            raise InputError(f"the document {id!r:.80} has no words, so no other is like it")
        rows, scores = self._rank(parsed, self._vectors[row], n, by, spare=1)
        return self._hits(parsed, Ranking(rows[rows != row][:n], scores[rows != row][:n]))

    def unknown_words(self, query: str) -> dict[str, str | None]:
        """Each word of the query that no document has, with the nearest spelling if one is near."""
        return {
            word: self._index.nearest_spelling(word) if number < _MOST_SPELLINGS else None
            for number, word in enumerate(self._index.unknown(query))
        }

    def _without_vectors(self, query: Query) -> list[str]:
        """The query's words that documents have and the model has not, stop words aside."""
        index = self._index
        in_corpus = index.exact.frequencies(query.words) > 0
        lost = in_corpus & (index.vector_of[query.words] < 0) & ~query.is_stop
        return [name for name, is_lost in zip(query.names, lost, strict=True) if is_lost]

    def _parse(self, query: str) -> Query:
        if not isinstance(query, str):
            raise InputError(f"a query is one string, not {query!r:.40}")
        return self._index.query(query)

    def _rank(self, query: Query, target: str | Array, n: int, by: By, spare: int = 0) -> Ranking:
        if by not in get_args(By):
            raise InputError(f"by must be one of {', '.join(get_args(By))}, not {by!r}")
        if n < 1:
            raise InputError(f"n must be 1 or more, not {n}")
        vector = None if isinstance(target, str) else target
        if by == "vectors":
            if vector is None and self._inputs.fingerprint != self._fingerprint:
                raise InputError("the model's file has changed since this index was opened: open it again")
            vector = self._inputs.model.transform([target])[0] if vector is None else vector
            return by_vectors(self._vectors, vector, n + spare)
        vectors = self._vectors if by == "both" else None
        return rank(self._index, query, n + spare, vectors, vector, self._cells)

    def _hits(self, query: Query, found: Ranking) -> list[Hit]:
        matches = self._index.matches(query, found.rows)
        return [
            Hit(
                self._documents.ids.text(row),
                score,
                passage(self._documents.texts.text(row), words),
                row,
                self._documents.cells(row),
            )
            for row, score, words in zip(found.rows.tolist(), found.scores.tolist(), matches, strict=True)
        ]
