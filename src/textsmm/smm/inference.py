"""What is inferred for each document, a point or a Gaussian posterior, and what that tells the basis."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Floats
from textsmm.smm.defaults import StoppingRule
from textsmm.smm.kernels import conjugate
from textsmm.smm.kernels.conjugate import Curvature
from textsmm.smm.kernels.sparse import Rows, gather
from textsmm.smm.likelihood import Block, Product, Words
from textsmm.smm.priors import Prior
from textsmm.smm.sampling import Sample, Sampler


def curvature_sample(offsets: Floats, n_components: int) -> Sample:
    return Sampler(np.exp(offsets), defaults.curvature_sample(n_components)).draw(0.5)


@dataclass(frozen=True)
class Subspace:
    """The model on the scale where λ = 1."""

    basis: Floats
    offsets: Floats
    curvature: Curvature

    @classmethod
    def of(cls, basis: Floats, offsets: Floats, sample: Sample | None = None) -> "Subspace":
        """The curvature is that of one word at w = 0: the covariance of t_i under the unigram model."""
        words = Words(basis, offsets, sample or curvature_sample(offsets, basis.shape[1]))
        logits = offsets[words.sample.items] + np.log(words.sample.weights)
        chances = np.exp(logits - logits.max())
        chances /= chances.sum()
        spread = (words.sampled_basis - chances @ words.sampled_basis) * np.sqrt(chances)[:, None]
        values, axes = np.linalg.eigh(spread.T @ spread)
        return cls(basis, offsets, Curvature(np.maximum(values, 0), np.ascontiguousarray(axes)))

    @cached_property
    def squared_basis(self) -> Floats:
        return np.square(self.basis)


class Points:
    """The paper's i-vectors, for a block of documents. `state` holds w_d, and is improved in place."""

    # The arrays of K numbers that `state` holds for each document.
    n_parts = 1

    def __init__(self, counts: Rows, subspace: Subspace, words: Words, state: Floats, prior: Prior) -> None:
        self.subspace, self.vectors, self.prior = subspace, state[0], prior
        self.block = Block(counts, words, self.vectors)

    @staticmethod
    def logits(state: Floats, basis: Floats) -> Floats:
        """log E exp(t_i · w_d) for every word."""
        return np.asarray(state[0] @ basis.T)

    def improve(self, stop: StoppingRule) -> None:
        """Raise c_d · log φ_d − ½ ‖w_d − μ_d‖² by preconditioned conjugate gradients, in place of Eq. 5."""
        block, docs = self.block, self.block.all_docs
        search = conjugate.Search.at(self.vectors, self.prior.means(self.vectors))
        for _ in range(stop.max_steps):
            gradients = block.sum_over_words(docs, block.residuals(docs).pairs)  # Eq. 15
            directions, slopes = conjugate.aim(
                docs, search, gradients, self.subspace.curvature, block.lengths
            )
            change = block.project(docs, directions)
            steps = block.best_steps(docs, change, slopes)
            unfinished = conjugate.advance(docs, search, steps, stop.tolerance)
            block.move(docs, change, steps)
            if not (docs := unfinished).size:
                break

    def curvature_times_basis(self) -> Product:
        """h_ik t_ik, where h_ik = Σ_d N_d φ_di w_dk² is the diagonal of the likelihood's curvature in t_i."""
        block, squares = self.block, np.square(self.vectors)
        return block.sum_over_documents(block.minus_expected_counts(), -squares, times_basis=True)

    def gradient_and_objective(self) -> tuple[list[Product], float]:
        """The block's part of Eq. 8 and of Eq. 7, without the penalty on T."""
        residuals = self.block.residuals(self.block.all_docs, last_use=True)
        deviations = self.vectors - self.prior.means(self.vectors)
        objective = residuals.likelihoods.sum() - 0.5 * np.square(deviations).sum(dtype=np.float64)
        return [self.block.sum_over_documents(residuals.pairs, self.vectors)], float(objective)


class Posteriors:
    """q(w_d) = N(ν_d, diag σ_d²). `state` holds ν_d and σ_d², with zeros for a fresh start.

    By Jensen's inequality, E log Σ_i exp(η_i) ≤ log Σ_i exp(m_i + t_i · ν + ½ t_i² · σ²). The bound on the
    evidence is then the plain likelihood with shifted logits, so the means are `Points`.
    """

    n_parts = 2

    def __init__(self, counts: Rows, subspace: Subspace, words: Words, state: Floats, prior: Prior) -> None:
        self.means = Points(counts, subspace, words, state, prior)
        self.counts, self.block, self.variances = counts, self.means.block, state[1]
        self.squares = Words(subspace.squared_basis, subspace.offsets, words.sample)
        values, axes = subspace.curvature
        guess = 1 / (1 + np.outer(self.block.lengths, np.square(axes) @ values))
        start = np.where(self.variances > 0, self.variances, guess)
        self.variances[:] = 0
        self._set_variances(start)

    @staticmethod
    def logits(state: Floats, basis: Floats) -> Floats:
        return np.asarray(state[0] @ basis.T + 0.5 * state[1] @ np.square(basis).T)

    def _set_variances(self, variances: Floats) -> None:
        docs = self.block.all_docs
        change = self.block.project(docs, variances - self.variances, self.squares)
        self.block.move(docs, change, np.full(len(docs), 0.5, np.float32))
        self.variances[:] = variances

    def improve(self, stop: StoppingRule) -> None:
        block, each_turn = self.block, ceil(stop.max_steps / defaults.VARIANCE_UPDATES)
        for _ in range(min(stop.max_steps, defaults.VARIANCE_UPDATES)):
            self.means.improve(stop._replace(max_steps=each_turn))
            # The bound is flat in σ² where 1 / σ² = 1 + Σ_i N_d φ_di t_i².
            sums = block.sum_over_words(block.all_docs, block.minus_expected_counts(), self.squares)
            self._set_variances(1 / (1 - sums))

    def curvature_times_basis(self) -> Product:
        block, squares = self.block, np.square(self.means.vectors) + self.variances
        return block.sum_over_documents(block.minus_expected_counts(), -squares, times_basis=True)

    def gradient_and_objective(self) -> tuple[list[Product], float]:
        # First, since the means' gradient overwrites the logits.
        minus_expected = self.block.minus_expected_counts()
        from_variances = self.block.sum_over_documents(minus_expected, self.variances, times_basis=True)
        gradient, objective = self.means.gradient_and_objective()
        gradient.append(from_variances)
        # The shift belongs in the normaliser alone, so the observed words give theirs back.
        shift = np.zeros_like(self.variances)
        gather(self.block.all_docs, self.counts, self.squares.basis, shift)
        divergence = self.variances - np.log(self.variances) - 1
        return gradient, objective - 0.5 * float((shift * self.variances + divergence).sum(dtype=np.float64))


Inference = type[Points] | type[Posteriors]


def fresh_state(inference: Inference, n_docs: int, n_components: int) -> Floats:
    return np.zeros((inference.n_parts, n_docs, n_components), np.float32)
