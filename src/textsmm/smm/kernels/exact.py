"""The log likelihood and its gradients over the whole vocabulary, as the paper's solver needs them.

The matrix products are taken a tile at a time. A tile stays in the cache from one product to the next,
and is small enough for BLAS to multiply without first copying it.
"""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, aligned_zeros, row_dots, slices
from textsmm.smm.kernels.simd import add_scaled, allocating_kernel, exp, f32, larger
from textsmm.smm.kernels.sparse import as_rows, gather
from textsmm.smm.running.threads import Threads

TILE_WORDS, TILE_DOCUMENTS = 128, 64
GROUPS_AT_ONCE = 8
# Each part of the corpus has a gradient in T of its own, so the sum does not depend on the threads.
MOST_PARTS = 4


class Evaluation(NamedTuple):
    """Each document's c_d · log φ_d and log Σ_i exp η_di, and the likelihood's gradients if asked for."""

    likelihoods: Floats
    log_normalisers: Floats
    in_vectors: Floats
    in_basis: Floats


@allocating_kernel
def _exponentiate(logits: Floats, offsets: Floats, peaks: Floats, totals: Floats) -> Floats:
    """Turn a words × documents tile into exp(η − peak so far). Return what earlier sums must shrink by."""
    shrink, sums = peaks.copy(), np.zeros_like(peaks)
    for i, offset in enumerate(offsets):
        row = logits[i]
        for d in range(peaks.size):
            peaks[d] = larger(peaks[d], row[d] + offset)
    for i, offset in enumerate(offsets):
        row = logits[i]
        for d in range(peaks.size):
            mass = exp(row[d] + offset - peaks[d])
            row[d] = mass
            sums[d] += mass
    for d in range(peaks.size):
        shrink[d] = exp(shrink[d] - peaks[d])
        totals[d] = totals[d] * shrink[d] + sums[d]
    return shrink


@allocating_kernel
def _sum_over_words(
    basis: Floats, offsets: Floats, columns: Floats, masses: Floats, sums: Floats, part: Floats
) -> tuple[Floats, Floats]:
    """Fill `masses` with exp(η − peak) and, unless it is empty, `sums` with Σ_i mass · t_i.

    `columns` holds the vectors as (groups, K, documents). Returns each tile's peaks, and Σ_i mass.
    """
    peaks = np.full((1 + ceil(len(basis) / TILE_WORDS), len(columns), TILE_DOCUMENTS), f32(-1e30))
    totals = np.zeros(peaks.shape[1:])
    for tile, first in enumerate(range(0, len(basis), TILE_WORDS)):
        last = first + TILE_WORDS
        for group in range(len(columns)):
            logits, peak = masses[group, first:last], peaks[tile + 1, group]
            np.dot(basis[first:last], columns[group], logits)
            for d in range(TILE_DOCUMENTS):
                peak[d] = peaks[tile, group, d]
            shrink = _exponentiate(logits, offsets[first:last], peak, totals[group])
            if sums.size:
                np.dot(basis[first:last].T, logits, part)
                for k in range(len(part)):
                    row, added = sums[group, k], part[k]
                    for d in range(row.size):
                        row[d] = row[d] * shrink[d] + added[d]
    return peaks[1:], totals


@allocating_kernel
def _sum_over_documents(masses: Floats, scales: Floats, vectors: Floats, out: Floats) -> None:
    """out_i += Σ_d mass_di · scale_d · w_d, with the scales of word i's tile."""
    scaled, part = np.empty_like(vectors[0]), np.empty_like(out[:TILE_WORDS])
    for tile, first in enumerate(range(0, len(out), TILE_WORDS)):
        rows = out[first : first + TILE_WORDS]
        for group in range(len(vectors)):
            for d, scale in enumerate(scales[tile, group]):
                row, vector = scaled[d], vectors[group, d]
                for k in range(row.size):
                    row[k] = scale * vector[k]
            np.dot(masses[group, first : first + TILE_WORDS], scaled, part[: len(rows)])
            add_scaled(rows.ravel(), f32(1), part.ravel())


def _in_groups(rows: Floats) -> Floats:
    padding = [(0, -len(rows) % TILE_DOCUMENTS)] + [(0, 0)] * (rows.ndim - 1)
    return np.pad(rows, padding).reshape(-1, TILE_DOCUMENTS, *rows.shape[1:])


def evaluate(
    counts: Any,
    basis: Floats,
    offsets: Floats,
    vectors: Floats,
    *,
    in_vectors: bool = False,
    in_basis: bool = False,
) -> Evaluation:
    """Eq. 1 to 4 for these documents, and the likelihood's parts of Eq. 15 and Eq. 8."""
    (n_docs, n_words), size = counts.shape, basis.shape[1]
    lengths, observed = counts @ np.ones(n_words, np.float32), np.zeros_like(vectors)
    gather(np.arange(n_docs), as_rows(counts), basis, observed)
    likelihoods = row_dots(observed.astype(np.float64), vectors) + counts @ offsets.astype(np.float64)
    found = Evaluation(likelihoods, np.empty(n_docs), observed, counts.T @ vectors if in_basis else basis[:0])

    n_groups = min(GROUPS_AT_ONCE, ceil(n_docs / TILE_DOCUMENTS))
    masses, part = aligned_zeros(n_groups, n_words, TILE_DOCUMENTS), aligned_zeros(size, TILE_DOCUMENTS)
    for docs in slices(n_docs, n_groups * TILE_DOCUMENTS):
        groups, n = _in_groups(vectors[docs]), docs.stop - docs.start
        columns = aligned_zeros(len(groups), size, TILE_DOCUMENTS)
        columns[:] = groups.transpose(0, 2, 1)
        sums = np.zeros_like(columns if in_vectors else columns[:0])
        peaks, totals = _sum_over_words(basis, offsets, columns, masses, sums, part)
        found.log_normalisers[docs] = (peaks[-1] + np.log(totals)).ravel()[:n]
        # N_d φ_di is the mass times this, once the mass is brought from its tile's peak to the last.
        scales = (-_in_groups(lengths[docs]) / totals).astype(np.float32)
        if in_vectors:
            found.in_vectors[docs] += (sums * scales[:, None]).transpose(0, 2, 1).reshape(-1, size)[:n]
        if in_basis:
            _sum_over_documents(
                masses, scales * np.exp(np.maximum(peaks - peaks[-1], -30)), groups, found.in_basis
            )
    likelihoods -= lengths * found.log_normalisers
    return found if in_vectors else found._replace(in_vectors=observed[:0])


def evaluate_on(
    threads: Threads, counts: Any, basis: Floats, offsets: Floats, vectors: Floats, **wanted: bool
) -> Evaluation:
    """`evaluate` for a whole corpus."""
    size = TILE_DOCUMENTS * ceil(len(vectors) / (MOST_PARTS * TILE_DOCUMENTS))
    parts = threads.map(
        lambda docs: evaluate(counts[docs], basis, offsets, vectors[docs], **wanted),
        slices(len(vectors), size),
    )
    likelihoods, normalisers, in_vectors, (in_basis, *others) = zip(*parts, strict=True)
    for other in others:
        in_basis += other
    return Evaluation(
        np.concatenate(likelihoods), np.concatenate(normalisers), np.concatenate(in_vectors), in_basis
    )
