"""Word vectors for a network to start from. Each function gives those that it has, by word number."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from textsmm.errors import InputError
from textsmm.models.base import Array

# A small corpus gets more epochs, to come near this many training words.
_LEAST_UPDATES = 2_000_000
# Files list their commonest words first.
_MAX_WORDS = 1_000_000


def train_vectors(sequences: list[list[int]], size: int, seed: int) -> dict[int, Array]:
    from gensim.models import Word2Vec

    epochs = int(np.clip(_LEAST_UPDATES / sum(map(len, sequences)), 3, 20))
    # More workers race, and the vectors differ from run to run.
    model = Word2Vec(sequences, vector_size=size, sg=1, min_count=1, epochs=epochs, workers=1, seed=seed)
    return dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True))


def read_vectors(path: Path, ids: Mapping[str, int], normalize: Callable[[str], str]) -> dict[int, Array]:
    """Of a word's spellings, such as `Paris` and `paris`, the first is taken."""
    from gensim.models import KeyedVectors

    binary = path.name.lower().removesuffix(".gz").endswith(".bin")
    form = f"word2vec's {'binary' if binary else 'text'} format"
    try:
        listed = KeyedVectors.load_word2vec_format(
            str(path.resolve()),
            binary=binary,
            encoding="utf-8-sig",
            unicode_errors="replace",
            limit=_MAX_WORDS,
        )
    except (OSError, ValueError, EOFError, MemoryError, zlib.error) as error:
        raise InputError(
            f"cannot read {path} in {form}, which starts with the number of words and their size "
            f"(only a .bin file is read as binary): {error!s:.100}"
        ) from error
    found: dict[int, Array] = {}
    for word, row in listed.key_to_index.items():
        if number := ids.get(normalize(word)):
            found.setdefault(number, listed.vectors[row])
    values = np.array(list(found.values()))
    if not values.any():
        raise InputError(f"{path}, read in {form}, has a vector for no word of the corpus")
    if not np.isfinite(values).all():
        raise InputError(f"{path}, read in {form}, has values that are not finite")
    return found
