"""The terms that the linear classifier weighs: words, pairs of neighbouring words, and pieces of words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, count, repeat
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from scipy import sparse

from textsmm.corpus.tokens import Tokens, known_share, tally
from textsmm.smm.weighting import damped
from textsmm.vectors import Array, Matrix

# The lengths of a document's pairs and of a word's pieces, beside 1 for a document's words.
PAIR_WEIGHT = 0.8
PIECE_WEIGHT = 1.0
PIECE_LENGTHS = (3, 4, 5)
# Pieces cost 15 times as much as words, and help where words are scarce: in short texts or few of them.
SHORT_TEXT = 40
SMALL_CORPUS, LARGE_CORPUS = 200_000, 2_500_000  # in non-zero counts
# The commonest so many are kept, which bounds the model file.
MAX_WORDS = 250_000
MAX_PAIRS = 600_000
MAX_PIECES = 200_000
LONGEST_WORD = 60
_CHECKSUM = re.compile(r"\x01[0-9a-f]{8}")
_NONE = np.zeros(0, np.int64)


class Bag(NamedTuple):
    """Documents as tf-idf. Their features are `words @ spelling + pairs`."""

    names: Sequence[str]  # the documents' distinct words, known or not
    words: Matrix  # documents × names
    spelling: Matrix  # names × features: a known word's own feature, or else its pieces
    pairs: Matrix  # documents × features
    counts: Matrix  # documents × names
    is_known: Array  # for each name

    @property
    def known(self) -> Array:
        return known_share(self.names, self.counts, self.is_known)

    @property
    def fingerprints(self) -> Array:
        """A number for each document, which depends only on its words: the exact sum of their checksums."""
        return np.asarray(self.counts @ np.fromiter(_checksums(self.names), float, len(self.names)))


@dataclass(frozen=True)
class Terms:
    """The features are the words, then the pairs, then the pieces.

    A pair is the number `first * len(words) + second`, and a piece is a hash; both are sorted. `idf` covers
    words and pairs, and ends with the weight of a term that was never seen. A word may be a checksum.
    """

    words: Sequence[str]
    pairs: Array
    pieces: Array
    idf: Array

    def __len__(self) -> int:
        return len(self.words) + len(self.pairs) + len(self.pieces)

    @classmethod
    def learn(cls, tokens: Tokens) -> tuple[Terms, Bag]:
        """The terms of these documents, and the documents as `read` would give them."""
        counts = tokens.counts
        frequency = _document_frequency(counts)
        usable = np.fromiter(map(len, tokens.terms), int, len(tokens.terms)) <= LONGEST_WORD
        kept = _commonest(frequency * usable, MAX_WORDS)
        words = [tokens.terms[i] for i in kept.tolist()]
        numbers = tokens.numbers(dict(zip(words, count())))
        first, second, _ = _neighbours(tokens, numbers)
        pairs = _commonest_keys(first.astype(np.int64) * len(words) + second, MAX_PAIRS)
        scarce = counts.nnz <= np.clip(SHORT_TEXT * len(tokens), SMALL_CORPUS, LARGE_CORPUS)
        pieces = _commonest_keys(_pieces(words)[1], MAX_PIECES) if scarce else _NONE
        terms = cls(words, pairs, pieces, _NONE)
        paired = terms._count_pairs(tokens, numbers)
        frequency = np.append(frequency[kept], _document_frequency(paired)[len(words) :][: len(pairs)])
        terms = replace(terms, idf=_idf(frequency, len(tokens)))
        return terms, terms._weigh(tokens.terms, numbers, counts, paired, tokens.offsets)

    @classmethod
    def learn_counts(cls, counts: Matrix, vocabulary: Sequence[str]) -> tuple[Terms, Bag]:
        """The same for ready counts, which have no order and so no pairs."""
        terms = cls(vocabulary, _NONE, _NONE, _idf(_document_frequency(counts), counts.shape[0]))
        return terms, terms.read_counts(counts, vocabulary)

    def shared(self, features: Matrix) -> tuple[Terms, Matrix]:
        """Both without the pairs and pieces that only one document has, which would spell it out."""
        kept, n_words = _document_frequency(features) > 1, len(self.words)
        kept[:n_words] = True
        pairs, pieces = np.split(kept[n_words:], [len(self.pairs)])
        idf = self.idf[np.append(kept[: n_words + len(pairs)], True)]
        return Terms(self.words, self.pairs[pairs], self.pieces[pieces], idf), features[:, kept]

    def stored_words(self) -> list[str]:
        """The words, with a checksum for each that one document has. So a name counts, but is not shown."""
        are_rare = (self.idf[: len(self.words)] == self.idf[-1]).tolist()
        listed = zip(self.words, _checksums(self.words), are_rare, strict=True)
        return [f"\x01{checksum:08x}" if rare else word for word, checksum, rare in listed]

    def read(self, tokens: Tokens) -> Bag:
        numbers = self._numbers(tokens.terms)
        paired = self._count_pairs(tokens, numbers)
        return self._weigh(tokens.terms, numbers, tokens.counts, paired, tokens.offsets)

    def read_counts(self, counts: Matrix, vocabulary: Sequence[str]) -> Bag:
        used, columns = np.unique(counts.indices, return_inverse=True)
        names = [vocabulary[i] for i in used.tolist()]
        counts = sparse.csr_matrix((counts.data, columns, counts.indptr), (counts.shape[0], len(names)))
        counts = counts @ sparse.identity(len(names), np.float32, "csr")  # Sums repeats and drops zeros.
        numbers = self._numbers(names)
        no_pairs = sparse.csr_matrix((counts.shape[0], len(self)), dtype=np.float32)
        return self._weigh(names, numbers, counts, no_pairs, np.zeros_like(counts.indptr))

    def features(self, bag: Bag) -> Matrix:
        """Documents × features, for training: a known word brings its pieces too."""
        spelling = bag.spelling[:, : len(self.words)] @ self.word_features + bag.spelling @ self._only_pieces
        return (bag.words @ spelling + bag.pairs).astype(np.float32, copy=False)

    @cached_property
    def word_features(self) -> Matrix:
        """Words × features: each word itself, and its pieces."""
        own = sparse.eye(len(self.words), len(self), dtype=np.float32, format="csr")
        return own + self._spell(self.words, np.arange(len(self.words)), len(self.words))

    def pair_names(self, features: Array) -> list[str]:
        firsts, seconds = np.divmod(self.pairs[features - len(self.words)], max(len(self.words), 1))
        return [
            f"{self.words[a]} {self.words[b]}" for a, b in zip(firsts.tolist(), seconds.tolist(), strict=True)
        ]

    @property
    def _only_pieces(self) -> Matrix:
        is_piece = np.arange(len(self)) >= len(self) - len(self.pieces)
        return sparse.diags(is_piece.astype(np.float32), format="csr")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return dict(zip(self.words, count()))

    @cached_property
    def _columns_of_checksums(self) -> dict[int, int]:
        return {
            int(word[1:], 16): place
            for word, place in self._columns.items()
            if word < "\x02" and _CHECKSUM.fullmatch(word)
        }

    def _numbers(self, names: Sequence[str]) -> Array:
        """Each word's feature, or -1."""
        numbers = np.fromiter(map(self._columns.get, names, repeat(-1)), np.int32, len(names))
        unlisted = _checksums(compress(names, (numbers < 0).tolist()))
        numbers[numbers < 0] = np.fromiter(
            map(self._columns_of_checksums.get, unlisted, repeat(-1)), np.int32
        )
        return numbers

    @cached_property
    def _pair_table(self) -> Any:
        """Words × words, holding each pair's feature. That is never 0, since the words come first."""
        size = len(self.words)
        features = np.arange(size, size + len(self.pairs), dtype=np.int32)
        starts = np.searchsorted(self.pairs, np.arange(size + 1) * size)
        return sparse.csr_matrix((features, self.pairs % size, starts), (size, size))

    def _count_pairs(self, tokens: Tokens, numbers: Array) -> Matrix:
        first, second, places = _neighbours(tokens, numbers)
        features = np.asarray(self._pair_table[first, second]).ravel() if len(first) else first
        found = np.flatnonzero(features)
        return tally(features[found], np.searchsorted(places[found], tokens.offsets), len(self))

    def _weigh(self, names: Sequence[str], numbers: Array, counts: Any, paired: Any, offsets: Array) -> Bag:
        """Unknown terms count in a document's length, so that a few known ones do not stand for it all."""
        n_unknown_pairs = np.maximum(np.diff(offsets) - 1, 0) - _row_sums(paired, paired.data)
        known, unknown = np.flatnonzero(numbers >= 0), np.flatnonzero(numbers < 0)
        own = (np.ones(len(known), np.float32), (known, numbers[known]))
        spelling = sparse.csr_matrix(own, (len(names), len(self)))
        if len(self.pieces):
            spelling += self._spell([names[i] for i in unknown.tolist()], unknown, len(names))
        return Bag(
            names,
            _tfidf(counts, self.idf[numbers], 1.0, 0.0),
            spelling,
            _tfidf(paired, self.idf, PAIR_WEIGHT, n_unknown_pairs * self.idf[-1] ** 2),
            counts,
            numbers >= 0,
        )

    def _spell(self, words: Sequence[str], rows: Array, n_rows: int) -> Matrix:
        """A matrix whose `rows` hold the known pieces of `words`."""
        if not len(self.pieces):
            return sparse.csr_matrix((n_rows, len(self)), dtype=np.float32)
        owners, hashes = _pieces(words)
        order = np.argsort(hashes)  # Sorted keys are found several times as fast.
        owners, hashes = owners[order], hashes[order]
        places = np.minimum(np.searchsorted(self.pieces, hashes), len(self.pieces) - 1)
        found = self.pieces[places] == hashes
        values = (PIECE_WEIGHT / np.sqrt(np.bincount(owners)[owners[found]])).astype(np.float32)
        columns = places[found] + len(self) - len(self.pieces)
        return sparse.csr_matrix((values, (rows[owners[found]], columns)), (n_rows, len(self)))


def _checksums(words: Iterable[str]) -> Iterator[int]:
    return map(crc32, map(str.encode, words, repeat("utf-8"), repeat("surrogatepass")))


def _neighbours(tokens: Tokens, numbers: Array) -> tuple[Array, Array, Array]:
    """Each known word that has another after it in its document, that other, and the first one's place."""
    sequence = numbers[tokens.codes]
    known = sequence >= 0
    paired = np.append(known[:-1] & known[1:], False)
    paired[tokens.offsets[1:] - 1] = False
    places = np.flatnonzero(paired)
    return sequence[places], sequence[places + 1], places


def _pieces(words: Sequence[str]) -> tuple[Array, Array]:
    """The word and the hash of each run of 3 to 5 characters, counting a space at either end of a word."""
    lengths = np.fromiter(map(len, words), int, len(words))
    if lengths.max(initial=0) > LONGEST_WORD:
        words = [word[:LONGEST_WORD] for word in words]
    letters = np.frombuffer(f" {'  '.join(words)} ".encode("utf-32-le", "replace"), np.uint32)
    owner = np.repeat(np.arange(len(words)), np.minimum(lengths, LONGEST_WORD) + 2)
    owners, hashes, running = [], [], np.zeros(len(owner), np.int64)
    for length in range(1, max(PIECE_LENGTHS) + 1):
        ends = slice(length - 1, len(owner))
        running = running[: len(owner[ends])] * 0x100000001B3 + letters[ends]  # FNV's prime; it wraps.
        if length in PIECE_LENGTHS:
            within = owner[: len(running)] == owner[ends]
            owners.append(owner[ends][within])
            hashes.append(running[within])
    return np.concatenate(owners), np.concatenate(hashes)


def _commonest(frequency: Array, limit: int) -> Array:
    """The places of the largest frequencies: at most `limit`, with all that tie or none of them."""
    least = np.partition(frequency, -limit - 1)[-limit - 1] if len(frequency) > limit else 0
    return np.flatnonzero(frequency > least)


def _commonest_keys(keys: Array, limit: int) -> Array:
    distinct, frequency = np.unique(keys, return_counts=True)
    return distinct[_commonest(frequency, limit)]


def _document_frequency(counts: Matrix) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _idf(frequency: Array, n_documents: int) -> Array:
    return np.asarray(1 + np.log((1 + n_documents) / (1 + np.append(frequency, 1))), np.float32)


def _row_sums(matrix: Matrix, values: Array) -> Array:
    filled = sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
    return np.asarray(filled @ np.ones(matrix.shape[1], np.float32))


def _tfidf(counts: Matrix, idf: Array, length: float, missing_squares: Any) -> Matrix:
    values = damped(counts.data) * idf[counts.indices]
    norms = np.sqrt(np.maximum(_row_sums(counts, values**2) + missing_squares, 1e-30))
    values *= np.repeat((length / norms).astype(np.float32), np.diff(counts.indptr))
    return sparse.csr_matrix((values, counts.indices, counts.indptr), counts.shape, dtype=np.float32)
