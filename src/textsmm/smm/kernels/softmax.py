"""Compiled loops under the likelihood on a sample of words.

A block's (document, word) pairs lie in two parts: a dense one with a column for each sampled word, and a
sparse, "rare" one for the words that a document has and the sample lacks. `docs` lists the documents at work.
Logits have a row for every document of the block; other dense arrays have one for each entry of `docs`.
"""

from typing import Any

import numpy as np

from textsmm.smm.arrays import Floats, Indices
from textsmm.smm.kernels.simd import add_scaled, exp, f32, inlined, kernel, larger
from textsmm.smm.kernels.sparse import Rows, empty_rows
from textsmm.smm.sampling import Sample


@inlined
def _peak(logits: Floats, change: Floats, step: Any) -> Any:
    peak = f32(-1e30)
    for j in range(logits.size):
        peak = larger(peak, logits[j] + step * change[j])
    return peak


@inlined
def _moments(logits: Floats, change: Floats, step: Any, peak: Any) -> tuple[Any, Any, Any]:
    total = first = second = f32(0)
    for j in range(logits.size):
        mass = exp(logits[j] + step * change[j] - peak)
        total += mass
        first += mass * change[j]
        second += mass * change[j] * change[j]
    return total, first, second


@inlined
def _exponentiate(logits: Floats, peak: Any, out: Floats) -> Any:
    # `out` may be `logits`, and a loop over two arrays that overlap is not vectorised.
    if out.ctypes.data != logits.ctypes.data:
        for j in range(out.size):
            out[j] = logits[j]
    total = f32(0)
    for j in range(out.size):
        mass = exp(out[j] - peak)
        out[j] = mass
        total += mass
    return total


@inlined
def _scale(target: Floats, scale: Any) -> None:
    for j in range(target.size):
        target[j] *= scale


@inlined
def _observed(d: int, sampled: Rows, dense: Floats, rare: Rows, sparse: Floats) -> float:
    """Σ_i c_di x_di, for the x whose two parts are the row `dense` and the block's `sparse`."""
    total = 0.0
    for n in range(sampled.starts[d], sampled.starts[d + 1]):
        total += np.float64(sampled.values[n]) * dense[sampled.columns[n]]
    for n in range(rare.starts[d], rare.starts[d + 1]):
        total += np.float64(rare.values[n]) * sparse[n]
    return total


def split(counts: Rows, sampled_words: Indices, n_words: int) -> tuple[Rows, Rows, Floats]:
    """Part the counts into those of sampled words, by column, and the rest, by word. Also give each N_d."""
    column_of = np.full(n_words, -1, np.int32)
    column_of[sampled_words] = np.arange(len(sampled_words), dtype=np.int32)
    n_docs, size = counts.starts.size - 1, counts.values.size
    parts, lengths = (empty_rows(n_docs, size), empty_rows(n_docs, size)), np.empty(n_docs, np.float32)
    _split(counts, column_of, *parts, lengths)
    sampled, rare = (
        Rows(starts, columns[: starts[-1]], values[: starts[-1]]) for starts, columns, values in parts
    )
    return sampled, rare, lengths


@kernel
def _split(counts: Rows, column_of: Indices, sampled: Rows, rare: Rows, lengths: Floats) -> None:
    n_sampled = n_rare = 0
    for d in range(lengths.size):
        length = 0.0
        for n in range(counts.starts[d], counts.starts[d + 1]):
            word, count = counts.columns[n], counts.values[n]
            column = column_of[word]
            # Written to both and kept by one, since a branch would often be mispredicted.
            sampled.columns[n_sampled], sampled.values[n_sampled] = column, count
            rare.columns[n_rare], rare.values[n_rare] = word, count
            n_sampled += column >= 0
            n_rare += column < 0
            length += count
        sampled.starts[d + 1], rare.starts[d + 1], lengths[d] = n_sampled, n_rare, length


def add_offsets(
    logits: tuple[Floats, Floats], offsets: Floats, sample: Sample, sampled: Rows, rare: Rows
) -> None:
    """Add m, and the sampled words' log weights. A document's own words are certain, so they lose theirs."""
    _add_offsets(
        *logits, offsets, sample, sampled, rare.columns, np.empty((2, len(sample.items)), np.float32)
    )


@kernel
def _add_offsets(
    dense: Floats,
    sparse: Floats,
    offsets: Floats,
    sample: Sample,
    sampled: Rows,
    rare_words: Indices,
    scratch: Floats,
) -> None:
    log_weights, weighted = scratch[0], scratch[1]
    for column, word in enumerate(sample.items):
        log_weights[column] = np.log(sample.weights[column])
        weighted[column] = offsets[word] + log_weights[column]
    for d in range(dense.shape[0]):
        add_scaled(dense[d], f32(1), weighted)
        for n in range(sampled.starts[d], sampled.starts[d + 1]):
            dense[d, sampled.columns[n]] -= log_weights[sampled.columns[n]]
    for n, word in enumerate(rare_words):
        sparse[n] += offsets[word]


@kernel
def residuals(
    docs: Indices,
    sampled: Rows,
    rare: Rows,
    lengths: Floats,
    logits: tuple[Floats, Floats],
    count_weight: float,
    out: tuple[Floats, Floats],
    likelihoods: Floats,
) -> None:
    """Write count_weight · c_d − N_d φ_d, and each c_d · log φ_d."""
    for a, d in enumerate(docs):
        first, last = rare.starts[d], rare.starts[d + 1]
        dense, sparse = logits[0][d], logits[1][first:last]
        dense_out, sparse_out = out[0][a], out[1][first:last]
        observed = _observed(d, sampled, dense, rare, logits[1])
        peak = max(_peak(dense, dense, f32(0)), _peak(sparse, sparse, f32(0)))
        total = _exponentiate(dense, peak, dense_out) + _exponentiate(sparse, peak, sparse_out)
        likelihoods[a] = observed - lengths[d] * (peak + np.log(np.float64(total)))
        _scale(dense_out, -lengths[d] / total)
        _scale(sparse_out, -lengths[d] / total)
        add_scaled(sparse_out, f32(count_weight), rare.values[first:last])
        for n in range(sampled.starts[d], sampled.starts[d + 1]):
            dense_out[sampled.columns[n]] += count_weight * sampled.values[n]


@kernel
def line_search(
    docs: Indices,
    sampled: Rows,
    rare: Rows,
    lengths: Floats,
    logits: tuple[Floats, Floats],
    change: tuple[Floats, Floats],
    slopes: Floats,
    steps: Floats,
) -> None:
    """Write each document's best step along `change`, if it has one, by Newton's method inside a bracket."""
    prior_slopes, prior_curvatures = slopes[1], slopes[2]
    for a, d in enumerate(docs):
        if slopes[0, a] <= 0:
            continue
        first, last = rare.starts[d], rare.starts[d + 1]
        dense, sparse = logits[0][d], logits[1][first:last]
        dense_change, sparse_change = change[0][a], change[1][first:last]
        linear = _observed(d, sampled, dense_change, rare, change[1]) + prior_slopes[a]
        low, high, step = 0.0, 1e6, 0.5
        for _ in range(30):
            at = f32(step)
            peak = max(_peak(dense, dense_change, at), _peak(sparse, sparse_change, at))
            x, y = _moments(dense, dense_change, at, peak), _moments(sparse, sparse_change, at, peak)
            mean = (x[1] + y[1]) / (x[0] + y[0])
            variance = max((x[2] + y[2]) / (x[0] + y[0]) - mean * mean, 0.0)
            slope = linear - lengths[d] * mean - step * prior_curvatures[a]
            low, high = (step, high) if slope > 0 else (low, step)
            newton = step + slope / (lengths[d] * variance + prior_curvatures[a] + 1e-30)
            settled = abs(newton - step) < 0.01 * step
            step = min(newton, 4 * step) if low <= newton <= high else low + 0.4 * (min(high, 8 * step) - low)
            if settled:
                break
        steps[a] = step


@kernel
def move(
    docs: Indices, rare: Rows, logits: tuple[Floats, Floats], change: tuple[Floats, Floats], steps: Floats
) -> None:
    for a, d in enumerate(docs):
        first, last = rare.starts[d], rare.starts[d + 1]
        add_scaled(logits[0][d], steps[a], change[0][a])
        add_scaled(logits[1][first:last], steps[a], change[1][first:last])
