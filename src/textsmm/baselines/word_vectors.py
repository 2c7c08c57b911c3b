"""Word vectors for a network to start from. Each function gives those that it has, by word number."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np

from textsmm.corpus.formats.streams import naming_errors, open_bytes, plain_name
from textsmm.errors import InputError
from textsmm.models.base import Array

# A small corpus gets more epochs, to come near this many training words.
_LEAST_UPDATES = 2_000_000
# Files list their commonest words first.
MAX_WORDS = 1_000_000
MAX_SIZE = 10_000
_LONGEST_WORD, _LONGEST_NUMBER = 4096, 32  # in bytes


def train_vectors(sequences: list[list[int]], size: int, seed: int) -> dict[int, Array]:
    from gensim.models import Word2Vec

    epochs = int(np.clip(_LEAST_UPDATES / sum(map(len, sequences)), 3, 20))
    # More workers race, and the vectors differ from run to run.
    model = Word2Vec(sequences, vector_size=size, sg=1, min_count=1, epochs=epochs, workers=1, seed=seed)
    return dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True))


def read_vectors(path: Path, ids: Mapping[str, int], normalize: Callable[[str], str]) -> dict[int, Array]:
    """Of a word's spellings, such as `Paris` and `paris`, the first is taken."""
    binary = plain_name(path).suffix.lower() == ".bin"
    form = f"word2vec's {'binary' if binary else 'text'} format"
    found: dict[int, Array] = {}
    with naming_errors(path), open_bytes(path) as stream:
        try:
            n_words, size = map(int, stream.readline(100).removeprefix(BOM_UTF8).split())
            if not 0 < size <= MAX_SIZE:
                raise ValueError(f"the size must be from 1 to {MAX_SIZE:,}")
            entries = _binary_entries(stream, size) if binary else _text_entries(stream, size)
            for word, values in islice(entries, min(n_words, MAX_WORDS)):
                if (number := ids.get(normalize(word.decode(errors="replace")))) and number not in found:
                    vector = np.frombuffer(values, "<f4") if binary else np.array(values.split(), float)
                    found[number] = vector.reshape(size)
        except ValueError as error:
            raise InputError(
                f"cannot read it in {form}, which starts with the number of words and their size "
                f"(only a .bin file is read as binary): {error!s:.100}"
            ) from error
        if not any(vector.any() for vector in found.values()):
            raise InputError(f"read in {form}, it has a vector for no word of the corpus")
        if not all(np.isfinite(vector).all() for vector in found.values()):
            raise InputError(f"read in {form}, it has values that are not finite")
    return found


# gensim's reader holds every vector, and searches a damaged file to its end for a word's end.
def _binary_entries(stream: IO[bytes], size: int) -> Iterator[tuple[bytes, bytes]]:
    rest, width = b"", 4 * size
    while True:
        word, _, rest = (rest + stream.read(_LONGEST_WORD + width - len(rest))).partition(b" ")
        if len(rest) < width:
            raise ValueError("it is cut short or damaged")
        yield word.lstrip(b"\n"), rest[:width]
        rest = rest[width:]


def _text_entries(stream: IO[bytes], size: int) -> Iterator[tuple[bytes, bytes]]:
    longest = _LONGEST_WORD + _LONGEST_NUMBER * size
    while 0 < len(line := stream.readline(longest)) < longest:
        word, _, values = line.partition(b" ")
        yield word, values
    raise ValueError("it is cut short or damaged")
