"""Texts as sequences of token numbers, for what needs the order of words as well as their counts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count, filterfalse, pairwise, repeat
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from textsmm.corpus.tokenizer import Tokenizer, split_words

FEW_TEXTS = 256
BATCH_CHARACTERS = 16_000_000
# These part words and say little themselves, so "not, bad" has the pair "not bad".
_SEPARATORS = bytes(range(33)) + b"\x7f.,'\"`-"
_SPACE, _WORD, _SYMBOL = range(3)
_KINDS = bytes(
    _SPACE if c in _SEPARATORS else _WORD if c > 127 or chr(c).isalnum() or chr(c) == "_" else _SYMBOL
    for c in range(256)
)
_RUN = re.compile(rb"[\w\x80-\xff]+|[^\w\x80-\xff" + re.escape(_SEPARATORS) + b"]+")
_SIGN = regex.compile(r"[\p{So}\p{Sc}\p{Sm}¿¡]")


@dataclass(frozen=True)
class Tokens:
    """Text d is the `terms` at `codes[offsets[d] : offsets[d + 1]]`."""

    terms: list[str]
    codes: NDArray[Any]
    offsets: NDArray[Any]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice) -> "Tokens":
        """A run of the texts, with the same `terms`."""
        first, last, _ = rows.indices(len(self))
        offsets = self.offsets[first : last + 1]
        return Tokens(self.terms, self.codes[offsets[0] : offsets[-1]], offsets - offsets[0])

    def numbers(self, columns: Mapping[str, int]) -> NDArray[Any]:
        """Each term's column, or -1."""
        return np.fromiter(map(columns.get, self.terms, repeat(-1)), np.int32, len(self.terms))

    @cached_property
    def counts(self) -> sparse.csr_matrix:
        """Float32 counts of shape (texts, terms)."""
        return tally(self.codes, self.offsets, len(self.terms))


def tally(columns: NDArray[Any], offsets: NDArray[Any], width: int) -> sparse.csr_matrix:
    """How often each row names each column. A product adds up repeats without sorting them."""
    occurrences = sparse.csr_matrix(
        (np.ones(len(columns), np.float32), columns, offsets), shape=(len(offsets) - 1, width)
    )
    return occurrences @ sparse.identity(width, np.float32, "csr")


def known_share(names: Sequence[str], counts: sparse.csr_matrix, is_known: NDArray[Any]) -> NDArray[Any]:
    """The known share of each document's words. Numbers, symbols and single letters are much the same in
    any language, so they count only in a document that has nothing else."""
    is_word = np.array([(len(name) > 1 and name[0].isalpha()) or not name.isascii() for name in names], bool)
    kinds = np.column_stack([is_word & is_known, is_word, is_known, np.ones(len(names), bool)])
    known_words, words, known, everything = (counts @ kinds.astype(np.float32)).T.astype(float)
    return np.asarray(
        np.where(words > 0, known_words / np.maximum(words, 1e-30), known / np.maximum(everything, 1e-30))
    )


def read_tokens(tokenizer: Tokenizer, texts: Iterable[str]) -> Tokens:
    """The tokeniser's words in order, with the single letters, symbols and emoji that it leaves out.

    A tokeniser with a pattern of its own gives only what that matches.

    >>> tokens = read_tokens(Tokenizer(), ["I love C++ 😀"])
    >>> [tokens.terms[code] for code in tokens.codes]
    ['i', 'love', 'c', '++', '😀']
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    codes, lengths = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
    listed = list(texts)
    batches = np.cumsum(np.fromiter(map(len, listed), np.int64, len(listed))) // BATCH_CHARACTERS
    for start, end in pairwise([0, *np.flatnonzero(np.diff(batches)) + 1, len(listed)]):
        batch = listed[start:end]
        in_bulk = tokenizer.pattern is None and len(batch) > FEW_TEXTS
        runs = (_runs_in_bulk if in_bulk else _runs)(tokenizer, batch)
        found, offsets = _split_runs(tokenizer, runs, numbers)
        codes.append(found)
        lengths.append(np.diff(offsets))
    return Tokens(list(numbers), np.concatenate(codes), np.concatenate(lengths).cumsum())


def _encoded(tokenizer: Tokenizer, text: str) -> bytes:
    return tokenizer.normalize(text).encode(errors="replace")


def _runs(tokenizer: Tokenizer, texts: Sequence[str]) -> Tokens:
    """Runs of word bytes or of symbols, without loading Arrow, so that one text is answered at once."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    codes: list[int] = []
    offsets = [0]
    for text in texts:
        if tokenizer.pattern is None:
            runs: Iterable[str] = map(bytes.decode, _RUN.findall(_encoded(tokenizer, text)))
        else:
            runs = tokenizer.words(text)
        codes += map(numbers.__getitem__, runs)
        offsets.append(len(codes))
    return Tokens(list(numbers), np.array(codes, np.int32), np.array(offsets))


def _runs_in_bulk(tokenizer: Tokenizer, texts: Sequence[str]) -> Tokens:
    """The same runs, without a Python object for each."""
    import pyarrow as pa

    encoded = [_encoded(tokenizer, text) for text in texts]
    joined = b" ".join([b"", *encoded, b""])
    kinds = np.frombuffer(joined.translate(_KINDS), np.uint8)
    edges = np.flatnonzero(kinds[1:] != kinds[:-1]) + 1
    kept = np.flatnonzero(kinds[edges] != _SPACE)
    starts = edges[kept]
    bounds = np.concatenate([[0], np.cumsum(edges[kept + 1] - starts)])
    buffers = pa.py_buffer(bounds), pa.py_buffer(joined.translate(None, _SEPARATORS))
    coded = pa.LargeStringArray.from_buffers(len(starts), *buffers).dictionary_encode()
    offsets = np.searchsorted(starts, np.cumsum([0, *(len(text) + 1 for text in encoded)]))
    return Tokens(coded.dictionary.to_pylist(), np.from_dlpack(coded.indices), offsets)


def _split_runs(
    tokenizer: Tokenizer, runs: Tokens, numbers: dict[str, int]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Codes and offsets of tokens, which `numbers` numbers. Each distinct run is split once."""
    names, stopped = runs.terms, tokenizer.stopped
    whole = np.fromiter(map(str.isascii, names), bool, len(names)) | (tokenizer.pattern is not None)
    if stopped:
        whole &= ~np.fromiter(map(stopped.__contains__, names), bool, len(names))
    parts = np.fromiter(map(numbers.__getitem__, compress(names, whole.tolist())), np.int32, whole.sum())
    if whole.all():
        return parts[runs.codes], runs.offsets
    others = [
        split_words(run) if run.isalnum() else split_words(run) + _SIGN.findall(run)
        for run in compress(names, (~whole).tolist())
    ]
    if stopped:
        split = zip(compress(names, (~whole).tolist()), others, strict=True)
        others = [
            [] if run in stopped else list(filterfalse(stopped.__contains__, found)) for run, found in split
        ]
    # A row of tokens for each run, with the whole ones first. Taking rows of it expands the texts.
    parts = np.append(parts, np.fromiter(map(numbers.__getitem__, chain.from_iterable(others)), np.int32))
    starts = np.append(np.arange(whole.sum()), whole.sum() + np.cumsum([0, *map(len, others)]))
    table = sparse.csr_matrix((np.ones(len(parts), bool), parts, starts), (len(names), len(numbers)))
    rows = np.where(whole, whole.cumsum(), whole.sum() + (~whole).cumsum()).astype(np.int32) - 1
    expanded = table[rows[runs.codes]]
    return expanded.indices.astype(np.int32, copy=False), expanded.indptr[runs.offsets]
