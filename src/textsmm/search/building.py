"""Building an index's arrays in one pass over the documents, with a batch of them in memory."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count

import numpy as np

from textsmm.corpus import words
from textsmm.corpus.arrays import Ragged, RaggedWriter, Store, spans
from textsmm.errors import InputError
from textsmm.search import stemming
from textsmm.search.bm25 import write_postings
from textsmm.vectors import Array, blocks, postprocess

# Texts in, one vector for each out.
Embed = Callable[[list[str]], Array]


def build(
    store: Store,
    batches: Iterable[tuple[Sequence[str], Array | None]],
    embed: Embed | None = None,
    vocabulary: Sequence[str] = (),
) -> None:
    """Index batches of texts, with their vectors if they have any.

    Each word is embedded too, so that a query needs no model. That includes the model's `vocabulary`, since
    a word that no document has can still lead to documents on its subject.
    """
    numbers: dict[str, int] = defaultdict(count().__next__)
    writer, n_documents = RaggedWriter(store, "tokens"), 0
    for texts, vectors in batches:
        found = words.read_words(texts)
        codes = np.fromiter(map(numbers.__getitem__, found.terms), np.int32, len(found.terms))
        writer.append(codes[found.codes], np.diff(found.offsets))
        if vectors is not None:
            store.append("vectors", postprocess(np.asarray(vectors, np.float32), "unit"))
        n_documents += len(texts)
    if not numbers:
        raise InputError(f"there is nothing to search: none of the {n_documents:,} documents has a word")
    for word in words.read_words([" ".join(vocabulary)]).terms:
        numbers.setdefault(word, len(numbers))

    tokens, names = Ragged(store, "tokens"), list(numbers)
    stem_of = _write_words(store, tokens, names, numbers)
    write_postings(store, "exact", tokens, np.arange(len(names), dtype=np.int32))
    write_postings(store, "stemmed", tokens, stem_of)
    _write_word_vectors(store, names, embed)


def _write_words(store: Store, tokens: Ragged, names: list[str], numbers: dict[str, int]) -> Array:
    totals = np.zeros(len(names), np.int64)
    for first, last in spans(tokens.offsets, 10_000_000):
        codes = tokens.values[tokens.offsets[first] : tokens.offsets[last]]
        totals += np.bincount(codes, minlength=len(names))
    language = stemming.find_language(numbers, totals)
    stem_keys, stem_of = np.unique(words.keys(stemming.stems(names, language)), return_inverse=True)
    word_keys, stopped = words.keys(names), stemming.stop_words(language)
    order = np.argsort(word_keys)
    RaggedWriter(store, "words").append_texts(names)
    RaggedWriter(store, "language").append_texts([language])
    store.append("words.keys", word_keys[order])
    store.append("words.by_key", order.astype(np.int32))
    store.append("words.stem", stem_of := stem_of.astype(np.int32))
    store.append("words.is_pair", np.fromiter(map(words.is_pair, names), bool))
    store.append("stems.keys", stem_keys)
    store.append("stop_words.keys", np.sort(words.keys(list(stopped))))
    return stem_of


def _write_word_vectors(store: Store, names: list[str], embed: Embed | None) -> None:
    """Only those of words that the model knows are kept."""
    known = np.zeros(len(names), bool)
    for rows in blocks(len(names), 1, 20_000):
        vectors = np.asarray(embed(names[rows]) if embed else np.zeros((len(names[rows]), 0)), np.float32)
        known[rows] = vectors.any(axis=1)
        store.append("word_vectors", vectors[known[rows]])
    store.append("words.vector", np.where(known, np.cumsum(known) - 1, -1).astype(np.int32))
