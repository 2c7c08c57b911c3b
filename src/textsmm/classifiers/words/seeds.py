"""Seed words as labelled documents: one for each class."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from textsmm.classifiers.words.terms import Terms
from textsmm.corpus.tokenizer import Tokenizer
from textsmm.corpus.tokens import read_tokens
from textsmm.vectors import Array, Matrix, postprocess

Seeds = Mapping[str, Sequence[str]]


def named_as_labels(seeds: Seeds, labels: Sequence[str]) -> Seeds:
    """The seeds of `Billing` go to the label `billing`, rather than make a second class."""
    spelling = {label.casefold(): label for label in labels}
    named: dict[str, list[str]] = {}
    for name, words in seeds.items():
        named.setdefault(name if name in labels else spelling.get(name.casefold(), name), []).extend(words)
    return named


def seed_features(seeds: Seeds, terms: Terms, tokenizer: Tokenizer) -> tuple[Matrix, list[str]]:
    """Each class's seeds as one row of features, and the seeds with a word that the corpus lacks.

    A seed may be a phrase, which counts as its words and their pairs.
    """
    phrases = [phrase for listed in seeds.values() for phrase in listed]
    owners = np.repeat(np.arange(len(seeds)), [len(listed) for listed in seeds.values()])
    bag = terms.read(read_tokens(tokenizer, phrases))
    found = np.flatnonzero(bag.known > 0)
    merge = sparse.csr_matrix(
        (np.ones(len(found), np.float32), (owners[found], found)), (len(seeds), len(phrases))
    )
    features = merge @ terms.features(bag)
    scale = 1 / np.sqrt(np.maximum(np.diff(merge.indptr), 1), dtype=np.float32)
    lacking = [phrase for phrase, known in zip(phrases, bag.known, strict=True) if known < 1]
    return sparse.diags(scale) @ features, list(dict.fromkeys(lacking))


def seed_vectors(seeds: Matrix, features: Matrix, vectors: Array) -> Array:
    """The mean direction of the documents that have each class's seeds, weighted by how much.

    A seed's own vector would not do: it may be too rare for the vocabulary.
    """
    matches = (features @ seeds.T).T.power(2)
    return np.asarray(postprocess(matches @ vectors, "unit"), np.float32)
