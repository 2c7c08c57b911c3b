"""What is inferred for each document, a point or a Gaussian posterior, and what that tells the basis."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textsmm.smm.arrays import Floats
from textsmm.smm.gradient import Product
from textsmm.smm.kernels import Rows, sparse_gather
from textsmm.smm.likelihood import Block, Words
from textsmm.smm.sampling import Sample, Sampler, everything
from textsmm.smm.vectors import Curvature, Effort, climb


def curvature_sample(offsets: Floats, n_components: int) -> Sample:
    return Sampler(np.exp(offsets), max(2048, 8 * n_components)).draw(0.5)


@dataclass(frozen=True)
class Subspace:
    """The model on the scale where λ = 1."""

    basis: Floats
    offsets: Floats
    curvature: Curvature
    # The sample that extraction uses, so that a vector depends on the model and its document alone.
    fixed_words: Words | None = None

    @classmethod
    def of(cls, basis: Floats, offsets: Floats, sample: Sample | None = None) -> "Subspace":
        sample = sample or curvature_sample(offsets, basis.shape[1])
        return cls(basis, offsets, Curvature.of(Words(basis, offsets, sample)))

    def with_fixed_sample(self, sample: Sample) -> "Subspace":
        return replace(self, fixed_words=self.words(sample))

    def words(self, sample: Sample | None) -> Words:
        """The words of `sample`, else those of the fixed sample, else all."""
        if sample is None and self.fixed_words:
            return self.fixed_words
        return Words(self.basis, self.offsets, sample or everything(len(self.basis)))

    @cached_property
    def squared_basis(self) -> Floats:
        return np.square(self.basis)


class Points:
    """The paper's i-vectors. `state` holds w_d, and is improved in place."""

    # The arrays of K numbers that `state` holds for each document.
    n_parts = 1

    def __init__(self, counts: Rows, subspace: Subspace, words: Words, state: Floats) -> None:
        self.subspace, self.vectors = subspace, state[0]
        self.block = Block(counts, words, self.vectors)

    def improve(self, effort: Effort, prior_means: Floats | None = None) -> None:
        climb(self.block, self.vectors, self.subspace.curvature, effort, prior_means)

    def gradient_and_objective(self, prior_means: Floats | None = None) -> tuple[list[Product], float]:
        """The block's part of the gradient in T, and of the objective."""
        residuals = self.block.residuals(self.block.everyone, last_use=True)
        strayed = self.vectors if prior_means is None else self.vectors - prior_means
        objective = residuals.likelihoods.sum() - 0.5 * np.square(strayed).sum(dtype=np.float64)
        return [self.block.sum_over_documents(residuals.pairs, self.vectors)], float(objective)


class Posteriors(Points):
    """q(w_d) = N(ν_d, diag σ_d²). `state` holds ν_d and σ_d², with zeros for a fresh start.

    By Jensen's inequality, E log Σ_i exp(η_i) ≤ log Σ_i exp(m_i + t_i · ν + ½ t_i² · σ²). The bound on the
    evidence is then the plain likelihood with shifted logits, and needs no random draws.
    """

    n_parts = 2

    def __init__(self, counts: Rows, subspace: Subspace, words: Words, state: Floats) -> None:
        super().__init__(counts, subspace, words, state)
        self.counts, self.variances = counts, state[1]
        self.squares = Words(subspace.squared_basis, subspace.offsets, words.sample)
        values, axes = subspace.curvature
        guess = 1 / (1 + np.outer(self.block.lengths, np.square(axes) @ values))
        start = np.where(self.variances > 0, self.variances, guess)
        self.variances[:] = 0
        self._set_variances(start)

    def _set_variances(self, variances: Floats) -> None:
        docs = self.block.everyone
        change = self.block.project(docs, variances - self.variances, self.squares)
        self.block.move(docs, change, np.full(len(docs), 0.5, np.float32))
        self.variances[:] = variances

    def _minus_expected_counts(self) -> tuple[Floats, Floats]:
        return self.block.residuals(self.block.everyone, count_weight=0.0).pairs

    def improve(self, effort: Effort, prior_means: Floats | None = None) -> None:
        for _ in range(min(effort.max_steps, 4)):
            super().improve(effort._replace(max_steps=-(-effort.max_steps // 4)), prior_means)
            # The bound is flat in σ² where 1 / σ² = 1 + Σ_i N_d φ_di t_i².
            curvatures = -self.block.sum_over_words(
                self.block.everyone, self._minus_expected_counts(), self.squares
            )
            self._set_variances(1 / (1 + curvatures))

    def gradient_and_objective(self, prior_means: Floats | None = None) -> tuple[list[Product], float]:
        from_variances = self.block.sum_over_documents(self._minus_expected_counts(), self.variances)
        gradient, objective = super().gradient_and_objective(prior_means)
        gradient.append(from_variances._replace(times_basis=True))
        # The shift belongs in the normaliser alone, so the observed words give theirs back.
        shift = np.zeros_like(self.variances)
        sparse_gather(self.block.everyone, self.counts, self.subspace.squared_basis, shift)
        shift *= self.variances
        divergence = self.variances - np.log(self.variances) - 1
        return gradient, objective - 0.5 * float((shift + divergence).sum(dtype=np.float64))
