"""Linear support vector machines, one for each class, trained side by side.

Class c minimises  ½ Σ_f w_f² / r_f + ½ |u|² + cost · Σ_d max(0, 1 − y_d (w·x_d + u·v_d))²  over the weights
w of the sparse features x and u of the dense ones v. The factor r_f grows with the feature's naive Bayes
log-odds for the class, as in Wang and Manning (2012), so that telling features are penalised less.

The method is liblinear's, dual coordinate descent (Hsieh et al. 2008). That library takes one class at a
time, starts each cost from zero, shares one random generator among threads, and needs a copy of the
documents for each class's factors. Visiting a document once for all classes takes a seventh of its time.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from textsmm.smm.kernels.simd import add_scaled, aligned_zeros, dot, f32, inlined, kernel, prefetch_row
from textsmm.vectors import Array, Matrix

# Classes that are trained together. More would take more memory and save no more time.
BLOCK = 32
# Imaginary documents with every feature, shared among the classes by their sizes.
SMOOTHING = 2.0
# r is this power of the log-odds. The odds of few documents are mostly chance, so at so many it is halved.
ODDS_POWER = 1.5
FEW_DOCUMENTS = 500
# A pass that moves the dual variables by less than this share of their sum is the last.
TOLERANCE = 0.1
MAX_PASSES = 30
LOOK_AHEAD = 12


class Design(NamedTuple):
    """The features of documents: float32, CSR and dense."""

    terms: Matrix
    vectors: Array

    def subset(self, rows: Array) -> "Design":
        return Design(self.terms[rows], self.vectors[rows])

    def scores(self, weights: tuple[Array, Array]) -> Array:
        return np.asarray(self.terms @ weights[0] + self.vectors @ weights[1])


def class_blocks(n_classes: int) -> list[slice]:
    return [slice(start, start + BLOCK) for start in range(0, n_classes, BLOCK)]


def train(
    design: Design,
    rows: Array,
    members: Array,
    costs: Sequence[float],
    *,
    odds: bool = True,
    tolerance: float = TOLERANCE,
) -> Iterator[tuple[Array, Array]]:
    """Yield w (features × classes) and u for each cost in turn. The next step overwrites both.

    Only the design's `rows` are learnt from, and `members` (rows × classes, bool) says which have each class.
    Without `odds`, r is 1.
    """
    terms, vectors = design
    csr = (terms.indptr, terms.indices, terms.data)
    signs = np.ascontiguousarray(np.where(members, f32(1), f32(-1)))
    factors = penalty_factors(terms, rows, signs) if odds else np.ones((terms.shape[1], signs.shape[1]), f32)
    norms = np.zeros_like(signs)
    _add_squared_norms(*csr, rows, factors, norms)
    norms += np.square(vectors[rows]).sum(axis=1, keepdims=True)
    w, u = aligned_zeros(factors.shape), np.zeros((signs.shape[1], vectors.shape[1]), f32)
    duals, random = np.zeros_like(signs), np.random.default_rng(0)
    scores = np.empty(signs.shape[1], f32)
    for cost in costs:
        ridge = f32(0.5 / cost)
        for _ in range(MAX_PASSES):
            order = random.permutation(len(rows))
            moved = _descend(*csr, vectors, rows, order, signs, factors, norms, ridge, duals, w, u, scores)
            if moved <= tolerance * duals.sum():
                break
        yield w, u.T


def penalty_factors(terms: Matrix, rows: Array, signs: Array) -> Array:
    """r, of shape (features, classes), scaled to average 1 over the features' occurrences."""
    inside, everywhere = aligned_zeros((terms.shape[1], signs.shape[1])), np.zeros(terms.shape[1], f32)
    _count_occurrences(terms.indptr, terms.indices, rows, signs, inside, everywhere)
    share = ((signs > 0).sum(axis=0, dtype=f32) + 0.5) / (len(rows) + 1)
    # In place, since these are the largest arrays of a fit.
    outside = everywhere[:, None] - inside
    inside += SMOOTHING * share
    outside += SMOOTHING * (1 - share)
    inside *= (1 - share) / share
    inside /= outside
    factors: Array = np.abs(np.log(inside, out=inside), out=inside)
    factors **= ODDS_POWER * len(rows) / (len(rows) + FEW_DOCUMENTS)
    factors *= everywhere.sum() / np.maximum(everywhere @ factors, 1e-6)
    return factors


@kernel
def _count_occurrences(
    starts: Array, columns: Array, rows: Array, signs: Array, inside: Array, everywhere: Array
) -> None:
    for d in range(rows.size):
        features = columns[starts[rows[d]] : starts[rows[d] + 1]]
        for feature in features:
            everywhere[feature] += 1
        for c in range(signs.shape[1]):
            if signs[d, c] > 0:
                for feature in features:
                    inside[feature, c] += 1


@kernel
def _add_squared_norms(
    starts: Array, columns: Array, values: Array, rows: Array, factors: Array, norms: Array
) -> None:
    for d in range(rows.size):
        for p in range(starts[rows[d]], starts[rows[d] + 1]):
            prefetch_row(factors, columns[min(p + LOOK_AHEAD, columns.size - 1)])
            add_scaled(norms[d], values[p] * values[p], factors[np.uint32(columns[p])])


@kernel
def _descend(
    starts: Array,
    columns: Array,
    values: Array,
    vectors: Array,
    rows: Array,
    order: Array,
    signs: Array,
    factors: Array,
    norms: Array,
    ridge: Any,
    duals: Array,
    w: Array,
    u: Array,
    scores: Array,
) -> float:
    """One pass: an exact step in each dual variable. Returns how far they moved in all."""
    moved = 0.0
    for d in order:
        first, last, vector = starts[rows[d]], starts[rows[d] + 1], vectors[rows[d]]
        features, weights = columns[first:last], values[first:last]
        _score_terms(features, weights, w, factors, scores)
        for c in range(scores.size):
            slope = signs[d, c] * (scores[c] + dot(vector, u[c])) - f32(1) + ridge * duals[d, c]
            step = max(-duals[d, c], -slope / (norms[d, c] + ridge))
            if step == 0:  # A document is a support vector of only a few classes.
                continue
            duals[d, c] += step
            moved += abs(step)
            step *= signs[d, c]
            add_scaled(u[c], step, vector)
            for p in range(features.size):
                feature = np.uint32(features[p])
                w[feature, c] += step * weights[p] * factors[feature, c]
    return moved


@inlined
def _score_terms(features: Array, values: Array, w: Array, factors: Array, scores: Array) -> None:
    """w·x for each class. Adding four rows at a time spares the wait for each sum."""
    for c in range(scores.size):
        scores[c] = 0
    fours = features.size // 4 * 4
    for p in range(0, fours, 4):
        for ahead in features[p + LOOK_AHEAD : p + LOOK_AHEAD + 4]:
            prefetch_row(w, ahead)
            prefetch_row(factors, ahead)
        f, x = features[p : p + 4], values[p : p + 4]
        w0, w1, w2, w3 = w[np.uint32(f[0])], w[np.uint32(f[1])], w[np.uint32(f[2])], w[np.uint32(f[3])]
        x0, x1, x2, x3 = x[0], x[1], x[2], x[3]
        for c in range(scores.size):
            scores[c] += x0 * w0[c] + x1 * w1[c] + x2 * w2[c] + x3 * w3[c]
    for p in range(fours, features.size):
        add_scaled(scores, values[p], w[np.uint32(features[p])])
