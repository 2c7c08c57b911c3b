"""Matching the columns of ready counts to a model's words."""

from collections.abc import Sequence
from itertools import count, repeat

import numpy as np
from scipy import sparse

from textsmm.corpus.counting import renumber
from textsmm.errors import InputError


def are_numbered(words: Sequence[str]) -> bool:
    """Whether these are the stand-ins that the reader gives to counts without a vocabulary."""
    return all(word.isdecimal() for word in words)


def align(counts: sparse.csr_matrix, words: list[str], vocabulary: list[str]) -> sparse.csr_matrix:
    """Counts of `words` as counts of `vocabulary`: by name, or by position if one side has only numbers."""
    if words == vocabulary:
        return counts
    if are_numbered(words) != are_numbered(vocabulary):
        if len(words) == len(vocabulary):
            return counts
        raise InputError(
            f"the counts have {len(words):,} columns and the model {len(vocabulary):,} words, and only one "
            "of the two names them: give a vocabulary file both when fitting and now"
        )
    place = dict(zip(vocabulary, count()))
    columns = np.fromiter(map(place.get, words, repeat(-1)), np.int32, len(words))
    if not (columns >= 0).any():
        raise InputError("the counts' vocabulary has no word in common with the model's")
    return renumber(counts, columns, len(vocabulary))
