"""Sparse topical coding. With μ_n = s_n · β_n + ε, a document's loss is

    Σ_n [μ_n − c_n log μ_n + γ ‖s_n − θ‖² + ρ ‖s_n‖₁] + λ ‖θ‖²

over its code θ ≥ 0 and a code s_n ≥ 0 for each distinct word. Word codes are solved on demand, never stored.
"""

from typing import NamedTuple

import numpy as np

from textsmm.baselines.kernels.threads import FLOOR, over_rows
from textsmm.models.base import Array, Sparse
from textsmm.smm.kernels.simd import add_scaled, allocating_kernel, f32, kernel
from textsmm.smm.kernels.sparse import Rows

EPSILON = 0.001


class Penalties(NamedTuple):
    gamma: float
    lam: float
    rho: float


@kernel
def word_code(count: float, beta: Array, theta: Array, penalties: Penalties, t: float, code: Array) -> float:
    """Write the best s to `code`, and return t = c / μ − 1, given a guess at it.

    At the optimum s = max(0, θ + (t β − ρ) / 2γ). For a fixed set of positive entries μ = a + t b, so t is
    the root of a quadratic; the set settles in a few rounds.
    """
    shift = f32(penalties.rho / (2 * penalties.gamma))
    for _ in range(30):
        slope, linear, square = f32(t / (2 * penalties.gamma)), f32(0), f32(0)
        for k in range(len(beta)):
            value = theta[k] - shift + slope * beta[k]
            active = beta[k] if value > 0 else f32(0)
            linear += active * (theta[k] - shift)
            square += active * active
            code[k] = max(value, f32(0))
        a, b, guess = linear + EPSILON, square / (2 * penalties.gamma), t
        t = 2 * (count - a) / (a + b + np.sqrt((a - b) ** 2 + 4 * b * count))
        if abs(t - guess) <= 1e-4 * (1 + t):
            break
    return t


@allocating_kernel
def _document_codes(
    first: int,
    last: int,
    rows: Rows,
    topics: Array,
    penalties: Penalties,
    n_steps: int,
    pulls: Array,
    codes: Array,
) -> None:
    """Repeat θ = (γ Σ s_n + pull) / (λ + γ N). It is a short gradient step, so add Nesterov momentum."""
    size = topics.shape[1]
    code = np.empty(size, f32)
    for row in range(first, last):
        start, n_words = rows.starts[row], rows.starts[row + 1] - rows.starts[row]
        theta, ahead, guesses = codes[row], codes[row].copy(), np.zeros(n_words)
        curvature = penalties.lam + penalties.gamma * n_words
        momentum = 1 - 2 / (1 + np.sqrt(curvature / penalties.lam))
        for _ in range(n_steps):
            total = np.zeros(size, f32)
            for n in range(n_words):
                beta = topics[rows.columns[start + n]]
                guesses[n] = word_code(rows.values[start + n], beta, ahead, penalties, guesses[n], code)
                add_scaled(total, f32(1), code)
            for k in range(size):
                moved = max(0.0, (penalties.gamma * total[k] + pulls[row, k]) / curvature)
                ahead[k] = moved + momentum * (moved - theta[k])
                theta[k] = moved


@allocating_kernel
def _word_statistics(
    first: int,
    last: int,
    rows: Rows,
    topics: Array,
    penalties: Penalties,
    codes: Array,
    explained: Array,
    used: Array,
    losses: Array,
) -> None:
    """For each word and topic, the count that the topic explains and the sum of the word's codes."""
    code = np.empty(topics.shape[1], f32)
    for word in range(first, last):
        beta = topics[word]
        for entry in range(rows.starts[word], rows.starts[word + 1]):
            count, theta = rows.values[entry], codes[rows.columns[entry]]
            ratio = f32(1 + word_code(count, beta, theta, penalties, 0.0, code))
            distance, length = f32(0), f32(0)
            for k in range(len(code)):
                explained[word, k] += ratio * code[k] * beta[k]
                used[word, k] += code[k]
                distance += (code[k] - theta[k]) * (code[k] - theta[k])
                length += code[k]
            mean = count / ratio
            losses[word] += mean - count * np.log(mean) + penalties.gamma * distance + penalties.rho * length


def update_codes(
    counts: Sparse,
    topics: Array,
    codes: Array,
    penalties: Penalties,
    n_steps: int,
    pulls: Array | None = None,
) -> None:
    """Improve `codes` in place. `pulls` adds −2 pull · θ to each document's loss."""
    pulls = np.zeros_like(codes) if pulls is None else pulls
    over_rows(_document_codes, counts, topics, penalties, n_steps, pulls, codes)


def update_topics(by_word: Sparse, topics: Array, codes: Array, penalties: Penalties) -> tuple[Array, float]:
    """Better topics (V, K), and the loss before the step.

    Jensen's bound on the loss is least on the simplex at β = explained / (used + ν). Newton's method finds
    each topic's ν from below.
    """
    explained, used, losses = np.zeros_like(topics), np.zeros_like(topics), np.zeros(len(topics))
    over_rows(_word_statistics, by_word, topics, penalties, codes, explained, used, losses)
    explained += FLOOR
    used += (explained - used).max(axis=0)
    for _ in range(30):
        np.maximum(used, explained, out=used)  # rounding must not lift an entry above one
        topics = explained / used
        total = topics.sum(axis=0, dtype=np.float64)
        if total.max() < 1.001:
            break
        used += (total * (total - 1) / (topics / used).sum(axis=0)).astype(f32)
    loss = losses.sum() + penalties.lam * np.square(codes).sum(dtype=np.float64)
    return np.maximum(topics / total.astype(f32), FLOOR), float(loss)
