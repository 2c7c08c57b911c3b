"""Ranking documents by words, by vectors or by both.

    score = words / the best document's  +  weight · cosine  +  a bonus for the query as typed

`words` is BM25 of stems, of exact forms and of neighbouring pairs. The cosine is taken after feedback.
"""

from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from textsmm.corpus.arrays import best, distinct
from textsmm.search import defaults
from textsmm.search.cells import Cells
from textsmm.search.index import Index, Query
from textsmm.vectors import Array, Matrix, row_lengths

By = Literal["both", "words", "vectors"]


class Ranking(NamedTuple):
    """Best first. No score is above one."""

    rows: Array
    scores: Array


def by_bm25(index: Index, query: Query, n: int) -> Ranking:
    """Plain BM25 of stems without stop words: the rival that the others are measured against."""
    idf = index.stemmed.idf(index.stemmed.frequencies(query.stems))
    scores = index.stemmed.scores(query.stems, idf * query.repeats * (~query.is_stop | query.is_stop.all()))
    rows = _best_matches(scores, n)
    return Ranking(rows, scores[rows] / (scores.max() or 1))


def by_vectors(vectors: Matrix, target: Array, n: int) -> Ranking:
    """By the cosine with unit `vectors`. A zero vector finds nothing, and is never found."""
    cosines = vectors @ _unit(target)
    zeros = np.flatnonzero(cosines == 0)
    cosines[zeros[row_lengths(vectors[zeros]) == 0] if target.any() else zeros] = -np.inf
    rows = best(cosines, n)
    rows = rows[np.isfinite(cosines[rows])]
    return Ranking(rows, cosines[rows])


def rank(
    index: Index,
    query: Query,
    n: int,
    vectors: Matrix = None,
    target: Array | None = None,
    cells: Cells | None = None,
) -> Ranking:
    """By words and, given the documents' unit `vectors`, by those too.

    The query's own vector is its words' vectors added up, unless a `target` is given.
    """
    frequencies = index.stemmed.frequencies(query.stems)
    idf = index.stemmed.idf(frequencies) * (frequencies > 0)
    factors = query.weights * idf
    exact = query.weights * index.exact.idf(index.exact.frequencies(query.words))
    first, deferred = _first_scores(index, query.stems, factors)
    pool = max(defaults.CANDIDATES, 2 * n)
    leading = _best_matches(first, pool)
    complete = _with_every_word(index, query, first, defaults.READ_IN_ORDER if len(query.order) > 1 else pool)
    candidates, cosine_weight = [leading, complete], 0.0
    if vectors is not None:
        target = _unit(_summed_vector(index, query, exact, vectors.shape[1]) if target is None else target)
        cosine_weight = _cosine_weight(query, factors, frequencies)
        is_small = len(index) <= defaults.SCANNED_DOCUMENTS
        if (is_small or len(leading) < n) and target.any():
            candidates.append(_nearest(vectors, target, pool, None if is_small else cells))
    rows = distinct(np.concatenate(candidates).astype(np.int32))
    if not len(rows):
        return Ranking(rows, np.zeros(0, np.float32))

    counted = factors >= defaults.NEGLIGIBLE_SHARE * factors.sum()
    deferred = deferred[counted[deferred]]
    words = first[rows] + index.stemmed.scores_of(rows, query.stems[deferred], factors[deferred])
    words += index.exact.scores_of(rows, query.words[counted], defaults.EXACT_WEIGHT * exact[counted])
    literal = np.zeros(len(rows), np.float32)
    if len(query.order) > 1:
        read = distinct(np.concatenate([best(words, defaults.READ_IN_ORDER), rows.searchsorted(complete)]))
        pairs, literal[read] = _word_order(index, query, idf, rows[read])
        words[read] += defaults.PAIR_WEIGHT * pairs
    elif len(query.order) and len(complete):
        literal += index.exact.having(rows, query.words[query.order[0]])
    scores = words / (words.max() or 1) + defaults.LITERAL_WEIGHT * literal**defaults.LITERAL_POWER
    if vectors is not None and target is not None:
        scores += cosine_weight * _cosines_after_feedback(vectors[rows], target, scores, cosine_weight)
    chosen = _best_matches(scores, n)
    ceiling = 1 + cosine_weight + defaults.LITERAL_WEIGHT * literal.max() ** defaults.LITERAL_POWER
    return Ranking(rows[chosen], scores[chosen] / np.float32(ceiling))


def _best_matches(scores: Array, n: int) -> Array:
    """The `n` best of the positive scores."""
    least = 0.0
    if depth := len(scores) // (4 * n):
        # The n-th best of some groups' maxima is a bound that few scores pass, and cheap to find.
        least = np.sort(scores[: depth * 4 * n].reshape(depth, -1).max(axis=0))[-n]
    rows = np.flatnonzero(scores >= least if least > 0 else scores > 0)
    return np.asarray(rows[best(scores[rows], n)])


def _nearest(vectors: Matrix, target: Array, pool: int, cells: Cells | None) -> Array:
    """The vectors' half of the pool of candidates, from the nearest cells or else from all documents."""
    if cells is None:
        return by_vectors(vectors, target, pool // 2).rows
    near = cells.near(target, pool)
    return np.asarray(near[by_vectors(vectors[near], target, pool // 2).rows])


def _first_scores(index: Index, stems: Array, factors: Array) -> tuple[Array, Array]:
    """Every document's BM25, and the entries left out of it, whose long lists would change little."""
    order = np.argsort(factors, kind="stable")
    is_light = np.cumsum(factors[order]) < defaults.DEFERRED_SHARE * factors.sum()
    is_light &= index.stemmed.frequencies(stems[order]) > defaults.CANDIDATES
    return index.stemmed.scores(stems[order[~is_light]], factors[order[~is_light]]), order[is_light]


def _with_every_word(index: Index, query: Query, first: Array, n: int) -> Array:
    """Up to `n` documents that may hold the query as typed, however long they are."""
    frequencies = index.exact.frequencies(query.words)
    if not len(query.order) or not frequencies.all():
        return np.zeros(0, np.int32)
    rarest, *others = query.words[np.argsort(frequencies)].tolist()
    rows = index.exact.rows[rarest]
    for word in others:
        if len(rows) > defaults.READ_IN_ORDER // 5:
            rows = rows[index.exact.having(rows, word)]
    return np.asarray(rows[best(first[rows], n)])


def _word_order(index: Index, query: Query, idf: Array, rows: Array) -> tuple[Array, Array]:
    """How far the query's neighbours are neighbours in each document.

    Gives the idf of such pairs of stems, stop words aside, and the share of all pairs that stand as typed.
    """
    codes, sizes = index.tokens.gather(rows)
    ends = np.cumsum(sizes)
    if not all(map(str.isascii, query.names)):
        kept = np.flatnonzero(~index.is_pair[codes])
        codes, ends = codes[kept], kept.searchsorted(ends)
    # Only where two of the query's stems stand side by side, within one document, can a pair match.
    table = index.places_of(query.stems)
    places = table.take(index.stem_of.take(codes))
    at = np.flatnonzero(np.minimum(places[:-1], places[1:]))
    owners = ends.searchsorted(at, "right")
    inside = at + 1 < ends[owners]
    at, owners = at[inside, None], owners[inside]
    left, right = np.array(sorted(set(pairwise(query.order.tolist())))).T
    alike = (places[at] == table[query.stems[left]]) & (places[at + 1] == table[query.stems[right]])
    found, pair = np.nonzero(alike)
    stemmed, typed = np.zeros((2, len(rows), len(left)), bool)
    stemmed[owners[found], pair] = True
    at = at[found, 0]
    same = (codes[at] == query.words[left[pair]]) & (codes[at + 1] == query.words[right[pair]])
    typed[owners[found[same]], pair[same]] = True
    worth = np.maximum(idf[left], idf[right]) * ~(query.is_stop[left] | query.is_stop[right])
    return stemmed @ worth, typed.mean(axis=1)


def _summed_vector(index: Index, query: Query, factors: Array, size: int) -> Array:
    """Ranks as well as the model's own vector of the query, and spares loading the model."""
    places = np.where(query.words < 0, -1, index.vector_of[query.words])
    known = places >= 0
    return np.asarray(factors[known] @ index.word_vectors[places[known]]) if known.any() else np.zeros(size)


def _cosine_weight(query: Query, factors: Array, frequencies: Array) -> float:
    """Vectors know subjects, not names, so their weight falls as rare words carry the query."""
    if not factors.any():
        return 1.0
    common = factors @ (frequencies / (frequencies + defaults.TRUSTED_DOCUMENTS)) / factors.sum()
    length = query.weights.sum()
    return float(defaults.VECTOR_WEIGHT * common**2 * length / (length + defaults.TRUSTED_WORDS))


def _cosines_after_feedback(vectors: Matrix, target: Array, scores: Array, weight: float) -> Array:
    """Rocchio's feedback: the best documents so far are taken for relevant, and pull the query."""
    scores = scores + weight * (vectors @ target)
    top = best(scores, defaults.FEEDBACK_DOCUMENTS)
    shares = np.exp((scores[top] - scores[top[0]]) / defaults.FEEDBACK_TEMPERATURE)
    pull = vectors[top].T @ (shares / shares.sum())
    return np.asarray(vectors @ _unit(target + defaults.FEEDBACK_WEIGHT * pull))


def _unit(vector: Array) -> Array:
    return np.asarray(vector / (np.sqrt(vector @ vector) or 1), np.float32)
