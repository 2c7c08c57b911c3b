"""Choosing the words and the name of a set of leaves."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from textsmm.corpus.tokenizer import split_words
from textsmm.topics import defaults
from textsmm.vectors import Array, one_hot

# Only the terms that come this high in some leaf, some trunk or the whole corpus are kept in the model.
LEAF_TERMS = 20
TRUNK_TERMS = 150
CORPUS_TERMS = 50
NAME_TERMS = 3
NAME_LENGTH = 36


def term_scores(inside: Array, size: float, overall: Array, n_documents: float) -> Array:
    """High for a term that many of the topic's documents have, and few of the others."""
    share = inside / size
    if size >= n_documents:
        return share
    elsewhere = (overall - inside) / (n_documents - size)
    lift = np.log((share + defaults.WORD_PRIOR) / (elsewhere + defaults.WORD_PRIOR))
    return np.asarray(share * lift)


def useful_terms(frequencies: sparse.csr_matrix, sizes: Array, trunks: Array) -> Array:
    """The columns that could describe some level of the tree."""
    overall, kept = np.asarray(frequencies.sum(axis=0)).ravel(), []
    leaves, corpus = np.arange(len(sizes)), np.zeros_like(trunks)
    for groups, n_terms in ((leaves, LEAF_TERMS), (trunks, TRUNK_TERMS), (corpus, CORPUS_TERMS)):
        members = one_hot(groups).T
        for row, size in zip(sparse.csr_matrix(members @ frequencies), members @ sizes, strict=True):
            scores = term_scores(row.data, size, overall[row.indices], sizes.sum())
            kept.append(row.indices[np.argsort(-scores, kind="stable")[:n_terms]])
    return np.unique(np.concatenate(kept))


class Lexicon:
    """Terms, with the number of each leaf's documents that have them, out of `sizes`."""

    def __init__(self, terms: Sequence[str], frequencies: Array, sizes: Array) -> None:
        self.terms, self.frequencies, self.sizes = list(terms), frequencies, sizes

    @cached_property
    def _overall(self) -> Array:
        return np.asarray(self.frequencies.sum(axis=0, dtype=float))

    @cached_property
    def _parts(self) -> list[frozenset[str]]:
        """The stems of each term's words. Text without spaces is cut into pairs of characters."""
        return [
            frozenset(_stem(word) for word in split_words(term.lower()) if len(word) > 1) or frozenset([term])
            for term in self.terms
        ]

    def words(self, leaves: Array, n_words: int) -> list[str]:
        """The best terms, with no two forms of one word, and a phrase for a word that is mostly in it."""
        inside = self.frequencies[leaves].sum(axis=0, dtype=float)
        scores = term_scores(inside, self.sizes[leaves].sum(), self._overall, self.sizes.sum())
        scores[inside < defaults.MIN_WORD_SHARE * self.sizes[leaves].sum()] = 0
        best = np.argsort(-scores, kind="stable")[: 10 * n_words + 30]
        ranked = best[scores[best] > 0].tolist() or np.argsort(-inside, kind="stable")[:1].tolist()
        parts, shown, words = self._parts, set[str](), list[int]()
        for column in ranked:
            if len(words) < n_words and shown.isdisjoint(parts[column]):
                enough = defaults.PHRASE_SHARE * inside[column]
                longer = [
                    other
                    for other in ranked
                    if parts[other] > parts[column]
                    and inside[other] >= enough
                    and shown.isdisjoint(parts[other])
                ]
                chosen = max(longer, key=lambda other: len(parts[other]), default=column)
                words.append(chosen)
                shown |= parts[chosen]
        return [self.terms[column] for column in self._widest_first(words, leaves, scores)]

    def _widest_first(self, columns: list[int], leaves: Array, scores: Array) -> list[int]:
        """Put first the few that together reach most of the documents, so that a name fits all of them."""
        sizes = self.sizes[leaves].astype(float)
        chances = np.minimum(self.frequencies[:, columns][leaves] / sizes[:, None], 1)
        lifts = np.maximum(scores[columns], 0) / np.maximum(sizes @ chances, 1)
        left, order = list(range(len(columns))), list[int]()
        while left and len(order) < NAME_TERMS:
            gains = (sizes @ chances[:, left]) * lifts[left] ** defaults.NAME_LIFT_POWER
            order.append(left.pop(int(gains.argmax())))
            sizes *= 1 - chances[:, order[-1]]
        return [columns[place] for place in order + left]


def name_of(words: Sequence[str]) -> str:
    """The first three words, or two if they are long."""
    name = ", ".join(words[:NAME_TERMS])
    return name if len(name) <= NAME_LENGTH else ", ".join(words[: NAME_TERMS - 1])


def _stem(word: str) -> str:
    """Enough of a stem to keep an English plural or tense from taking a second place in a list."""
    for ending in ("ies", "ing", "ed", "s"):
        shortest = len(ending) + (2 if ending == "s" else 3)
        if word.endswith(ending) and len(word) >= shortest and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    word = word.rstrip("ey") if len(word) > 3 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word.isalpha() else word
