"""Counting terms a batch at a time, on all cores, and choosing a vocabulary."""

import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textsmm.corpus.disk import DiskCounts, row_blocks
from textsmm.corpus.options import VocabularyOptions
from textsmm.corpus.records import batched
from textsmm.corpus.tokenizer import Tokenizer, find_emoji, split_words
from textsmm.corpus.tokens import FEW_TEXTS, Tokens, read_tokens
from textsmm.errors import InputError, option
from textsmm.memory import require_memory

# Workers take about this long to start, so a corpus that is counted sooner never starts them.
SECONDS_BEFORE_WORKERS = 1.0
# One process reads the source, and cannot feed more than this.
MAX_WORKERS = 8
BYTES_PER_TERM = 250


def _count_batch(tokenizer: Tokenizer, texts: list[str]) -> tuple[list[str], sparse.csr_matrix]:
    """The terms of one batch and their counts. Arrow splits and hashes without a Python object a word."""
    import pyarrow as pa
    import pyarrow.compute as pc

    plain = tokenizer.pattern is None and tokenizer.ngrams == 1
    if plain:
        rows = list(map(tokenizer.blank_out, texts))
    else:
        rows = ["\0".join(tokenizer(text)).encode(errors="replace") for text in texts]
    # `pa.array` would import pandas, to ask whether a list is a Series.
    bounds = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    joined = pa.LargeStringArray.from_buffers(len(rows), pa.py_buffer(bounds), pa.py_buffer(b"".join(rows)))
    tokens = pc.ascii_split_whitespace(joined) if plain else pc.split_pattern(joined, "\0")
    coded = tokens.values.dictionary_encode()
    pieces, codes = coded.dictionary.to_pylist(), np.from_dlpack(coded.indices)
    occurrences = (np.ones(len(codes), np.float32), codes, np.from_dlpack(tokens.offsets))
    counts = sparse.csr_matrix(occurrences, shape=(len(texts), len(pieces)))

    # Each distinct piece is split into terms once, however often it occurs.
    numbers: dict[str, int] = defaultdict(count().__next__)
    stopped, columns, offsets = tokenizer.stopped, [], [0]
    for piece in pieces:
        is_term = not plain or (len(piece) > 1 and piece.isascii())
        for term in (piece,) if is_term else split_words(piece) + find_emoji(piece):
            if term and term not in stopped:
                columns.append(numbers[term])
        offsets.append(len(columns))
    entries = (np.ones(len(columns), np.float32), np.array(columns, np.int32), np.array(offsets, np.int32))
    return list(numbers), counts @ sparse.csr_matrix(entries, shape=(len(pieces), len(numbers)))


def _count_batches(
    tokenizer: Tokenizer, batches: Iterable[list[str]]
) -> Iterator[tuple[list[str], sparse.csr_matrix]]:
    """Count batches in order, with only a few of them in flight."""
    from joblib import cpu_count
    from joblib.externals.loky import ProcessPoolExecutor

    workers, remaining, spent = min(cpu_count(), MAX_WORKERS), iter(batches), 0.0
    for batch in remaining:
        start = time.process_time()
        counted = _count_batch(tokenizer, batch)
        spent += time.process_time() - start
        yield counted
        if workers > 1 and spent > SECONDS_BEFORE_WORKERS:
            break
    else:
        return
    # The timeout ends workers whose parent was killed.
    with ProcessPoolExecutor(workers, timeout=10) as pool:
        pending: deque[Any] = deque()
        for batch in remaining:
            pending.append(pool.submit(_count_batch, tokenizer, batch))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def renumber(counts: sparse.csr_matrix, columns: NDArray[Any], width: int) -> sparse.csr_matrix:
    """Move column i to `columns[i]`, dropping it where that is -1."""
    indices = columns[counts.indices]
    kept = np.flatnonzero(indices >= 0)
    entries = (counts.data[kept], indices[kept], np.searchsorted(kept, counts.indptr))
    return sparse.csr_matrix(entries, shape=(counts.shape[0], width)).tocsc().tocsr()


def checked_texts(texts: Iterable[str]) -> Iterator[str]:
    if isinstance(texts, str):
        raise InputError("expected a list of texts, not one string: write [text]")
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(
                f'the text at index {position} is {text!r:.40}, not a string; "" is an empty one'
            )
        yield text


class Vectorizer:
    """Counts the terms of a fixed vocabulary. A text without any gives a row of zeros."""

    def __init__(self, tokenizer: Tokenizer, vocabulary: Sequence[str]) -> None:
        self.tokenizer = tokenizer
        self.vocabulary = list(vocabulary)
        self.columns = dict(zip(self.vocabulary, count()))

    def transform(self, texts: Iterable[str]) -> sparse.csr_matrix:
        """Float32 counts of shape (texts, vocabulary)."""
        width = len(self.vocabulary)
        if isinstance(texts, Sequence) and len(texts) <= FEW_TEXTS:
            return self._transform_few(texts)
        blocks = [
            renumber(counts, np.fromiter(map(self.columns.get, terms, repeat(-1)), np.int32), width)
            for terms, counts in _count_batches(self.tokenizer, batched(checked_texts(texts), len))
        ]
        return sparse.vstack(blocks, "csr") if blocks else self._transform_few([])

    def transform_with_tokens(self, texts: Sequence[str]) -> tuple[sparse.csr_matrix, Tokens]:
        """The counts and the tokens, from one reading unless the vocabulary has phrases."""
        tokens = read_tokens(self.tokenizer, checked_texts(texts))
        if self.tokenizer.ngrams > 1:
            return self.transform(texts), tokens
        return renumber(tokens.counts, tokens.numbers(self.columns), len(self.vocabulary)), tokens

    def _transform_few(self, texts: Sequence[str]) -> sparse.csr_matrix:
        """The same counts without loading Arrow, so that one query is answered at once."""
        data: list[int] = []
        indices: list[Any] = []
        offsets = [0]
        for text in checked_texts(texts):
            tally = Counter(map(self.columns.get, self.tokenizer(text), repeat(-1)))
            del tally[-1]
            columns = sorted(tally)
            indices += columns
            data += map(tally.__getitem__, columns)
            offsets.append(len(indices))
        entries = (np.array(data, np.float32), np.array(indices, np.int32), np.array(offsets, np.int32))
        return sparse.csr_matrix(entries, shape=(len(texts), len(self.vocabulary)))


class TermCounter:
    """Counts every term in one pass. The vocabulary is chosen afterwards, once the split is known."""

    def __init__(self, options: VocabularyOptions) -> None:
        if not isinstance(options, VocabularyOptions):
            raise InputError(f"vocabulary must be a textsmm.corpus.VocabularyOptions, not {options!r:.60}")
        self.options = options
        self.tokenizer = options.tokenizer()
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def count(self, batches: Iterable[list[str]]) -> Iterator[sparse.csr_matrix]:
        """Counts whose columns are the terms in the order that they were met."""
        for terms, counts in _count_batches(self.tokenizer, batches):
            numbers = np.fromiter(map(self._numbers.__getitem__, terms), np.int32, len(terms))
            width = len(self._numbers)
            require_memory(
                width * BYTES_PER_TERM, f"Counting {width:,} distinct terms", f"lower {option('ngrams')}"
            )
            entries = (counts.data, numbers[counts.indices], counts.indptr)
            yield sparse.csr_matrix(entries, shape=(counts.shape[0], width))

    def choose(
        self,
        counts: sparse.csr_matrix | DiskCounts,
        train: NDArray[np.bool_],
        notes: list[str],
        *,
        min_total: int = 0,
    ) -> tuple[list[str], NDArray[np.int32]]:
        """The sorted vocabulary, and each counted term's column in it or -1.

        Only training documents decide, unless `min_total` asks for occurrences in the whole corpus.
        """
        terms, options = list(self._numbers), self.options
        frequency, total = np.zeros(len(terms), np.int64), np.zeros(len(terms))
        for rows, block in row_blocks(counts):
            frequency += np.bincount(block[train[rows]].indices, minlength=len(terms))
            if min_total:
                total += np.bincount(block.indices, block.data, len(terms))
        if not frequency.any():
            raise InputError(
                f"the training documents have no words: check {option('text_column')}, {option('pattern')} "
                f"and {option('stop_words')}"
            )
        allowed = (frequency > 0) & (frequency <= options.max_df * train.sum()) & (total >= min_total)
        kept = np.flatnonzero(allowed & (frequency >= options.min_df))
        if len(kept) < 2 and "min_df" not in options.model_fields_set and allowed.any():
            notes.append("The training documents share almost no words, so words seen once are kept too.")
            kept = np.flatnonzero(allowed)
        if not len(kept):
            raise InputError(
                f"{option('min_df')}={options.min_df} and {option('max_df')}={options.max_df} leave no words"
            )
        kept = np.array(sorted(kept.tolist(), key=terms.__getitem__))
        if options.max_words is not None and len(kept) > options.max_words:
            notes.append(
                f"Kept the commonest {options.max_words:,} of {len(kept):,} words ({option('max_words')})."
            )
            kept = kept[np.sort(np.argsort(-frequency[kept], kind="stable")[: options.max_words])]
        columns = np.full(len(terms), -1, np.int32)
        columns[kept] = np.arange(len(kept))
        return [terms[i] for i in kept], columns


def count_corpus(
    texts: Iterable[str], options: VocabularyOptions | None = None
) -> tuple[Vectorizer, sparse.csr_matrix]:
    """Learn a vocabulary from `texts`, and count them.

    The counts are returned in memory; `prepare` keeps them on disk.
    """
    counter = TermCounter(options or VocabularyOptions())
    blocks = list(counter.count(batched(checked_texts(texts), len)))
    if not blocks:
        raise InputError("there are no texts to count")
    for block in blocks:
        block.resize(block.shape[0], blocks[-1].shape[1])
    counts = sparse.vstack(blocks, "csr")
    vocabulary, columns = counter.choose(counts, np.ones(counts.shape[0], bool), [])
    return Vectorizer(counter.tokenizer, vocabulary), renumber(counts, columns, len(vocabulary))
