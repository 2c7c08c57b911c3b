"""An index's arrays, and a query in their terms."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from textsmm.corpus import words
from textsmm.corpus.arrays import Arrays, Ragged, best
from textsmm.search import defaults, stemming
from textsmm.search.bm25 import Postings
from textsmm.vectors import Array

# The least likeness of two spellings, from 0 to 1, at which one is offered for the other.
_LEAST_LIKENESS = 0.65


@dataclass(frozen=True)
class Query:
    """One entry for each distinct word. `words` and `stems` are numbers in the index, or -1.

    `order` lists the entries as they were typed, and is empty where order does not count.
    """

    names: list[str]
    words: Array
    stems: Array
    repeats: Array
    is_stop: Array
    order: Array

    @cached_property
    def weights(self) -> Array:
        return np.asarray(self.repeats * np.where(self.is_stop, defaults.STOP_WEIGHT, 1))


class Index:
    """The words of a corpus, as `building.build` stored them. Opening one reads next to nothing."""

    def __init__(self, store: Arrays) -> None:
        self.tokens, self.words = Ragged(store, "tokens"), Ragged(store, "words")
        self.exact, self.stemmed = (Postings(store, name, len(self)) for name in ("exact", "stemmed"))
        self.language = Ragged(store, "language").text(0)
        self.stem_of, self.is_pair = store["words.stem"], store["words.is_pair"]
        self.word_vectors, self.vector_of = store["word_vectors"], store["words.vector"]
        self._word_keys, self._by_key = store["words.keys"], store["words.by_key"]
        self._stem_keys, self._stop_keys = store["stems.keys"], store["stop_words.keys"]

    def __len__(self) -> int:
        return len(self.tokens)

    def query(self, text: str, *, ordered: bool = True) -> Query:
        found = words.read_words([text])
        names, order = found.terms, found.codes
        word_keys = words.keys(names)
        stems = _find(self._stem_keys, words.keys(stemming.stems(names, self.language)))
        repeats, is_stop = np.bincount(order, minlength=len(names)), _find(self._stop_keys, word_keys) >= 0
        if not text.isascii():
            order = order[~np.array([words.is_pair(name) for name in names], bool)[order]]
        order = order if ordered else order[:0]
        query = Query(names, self._numbers(word_keys), stems, repeats, is_stop, order)
        return query if len(names) <= defaults.MOST_QUERY_WORDS else self._shortened(query)

    def _numbers(self, word_keys: Array) -> Array:
        places = _find(self._word_keys, word_keys)
        return np.where(places < 0, -1, self._by_key[places])

    def _shortened(self, query: Query) -> Query:
        """Its weightiest words. A whole text is no quotation, so their order is dropped."""
        frequencies = self.stemmed.frequencies(query.stems)
        factors = query.weights * self.stemmed.idf(frequencies) * (frequencies > 0)
        kept = best(factors, defaults.MOST_QUERY_WORDS)
        parts = (part[kept] for part in (query.words, query.stems, query.repeats, query.is_stop))
        return Query([query.names[i] for i in kept], *parts, query.order[:0])  # type: ignore[call-arg]

    def unknown(self, text: str) -> list[str]:
        """The words of a text that no document has.

        Without spaces, a pair of characters may straddle two words, so pairs count only if all are missing.
        """
        names = words.read_words([text]).terms
        present = self.exact.frequencies(self._numbers(words.keys(names))) > 0
        missing = [name for name, is_present in zip(names, present, strict=True) if not is_present]
        if sum(map(words.is_pair, missing)) < sum(map(words.is_pair, names)):
            return [name for name in missing if not words.is_pair(name)]
        return missing

    def nearest_spelling(self, word: str) -> str | None:
        """The corpus's word that is fewest edits away, and of those the commonest."""
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        scorer = OSA.normalized_similarity
        found = extract(word, self._spellings, scorer=scorer, score_cutoff=_LEAST_LIKENESS, limit=20)
        return min(found, key=lambda match: (OSA.distance(word, match[0]), match[2]))[0] if found else None

    @cached_property
    def _spellings(self) -> list[str]:
        """The documents' words, commonest first."""
        frequencies = np.diff(self.exact.rows.offsets)
        order = np.argsort(-frequencies, kind="stable")[: np.count_nonzero(frequencies)]
        lines = np.insert(self.words.values, self.words.offsets[1:], ord("\n"))
        names = str(lines.data, "utf-8", "replace").split("\n")
        return [names[number] for number in order.tolist()]

    def matches(self, query: Query, rows: Array) -> Iterator[dict[str, tuple[int, float]]]:
        """For each document, its words that share a stem with the query: that stem, and what they count."""
        factors = query.weights * self.stemmed.idf(self.stemmed.frequencies(query.stems))
        worth = dict(zip(query.stems.tolist(), factors.tolist(), strict=True))
        typed = set(query.words.tolist())
        table = self.places_of(query.stems[~query.is_stop | query.is_stop.all()])

        @cache
        def match(word: int) -> tuple[str, tuple[int, float]]:
            stem = int(self.stem_of[word])
            return self.words.text(word), (stem, worth[stem] * (1 + defaults.EXACT_WEIGHT * (word in typed)))

        for codes in map(self.tokens.__getitem__, rows.tolist()):
            yield dict(map(match, set(codes[table.take(self.stem_of.take(codes)) > 0].tolist())))

    def places_of(self, stems: Array) -> Array:
        """For each stem of the index, its place among `stems` counted from one, or zero."""
        table = np.zeros(len(self._stem_keys) + 1, np.uint8)  # -1 falls on the spare entry.
        table[stems] = np.arange(1, len(stems) + 1)
        return table


def _find(ordered: Array, wanted: Array) -> Array:
    """The place of each wanted key, or -1."""
    places = ordered.searchsorted(wanted)
    return np.where(ordered.take(places, mode="clip") == wanted, places, -1)
