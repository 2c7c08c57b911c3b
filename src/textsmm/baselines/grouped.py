"""What DiscLDA and MGCTM share: a group's own topics beside shared ones. See `kernels/grouped.py`."""

import warnings
from typing import TypeVar

import numpy as np
from pydantic import Field, PositiveInt

from textsmm.baselines.counts import CountModel, normalize_rows
from textsmm.models.base import Array, Callback, Documents, Sparse
from textsmm.models.settings import CountSettings, VectorSettings, Weighting

_BLOCK = 4096


class GroupedSettings(CountSettings, VectorSettings):
    n_components: PositiveInt = 110
    shared_topics: PositiveInt = 10
    weighting: Weighting = "idf"
    alpha: float = Field(default=0.5, ge=0.01)
    eta: float = Field(default=0.1, ge=1e-6)
    max_iter: PositiveInt = 8
    fold_in_iter: PositiveInt = 8


GroupedSettingsT = TypeVar("GroupedSettingsT", bound=GroupedSettings)


class GroupedTopics(CountModel[GroupedSettingsT]):
    nonnegative = True

    def _arrange(self, n_groups: int, switch_prior: float | None, most_own: int | None = None) -> None:
        """Split the topics. Without `switch_prior`, own and shared topics together are one Dirichlet."""
        from textsmm.baselines.kernels.grouped import Layout

        size, alpha = self.settings.n_components, self.settings.alpha
        if size <= n_groups:
            size = n_groups + 1
            message = f"{type(self).__name__} uses {size} components: one for each group and a shared one."
            warnings.warn(message, stacklevel=2)
        own = max(1, (size - self.settings.shared_topics) // n_groups)
        own = min(own, most_own or own)
        shared = size - own * n_groups
        self._layout = Layout(
            n_groups, own, shared, alpha, switch_prior or own * alpha, switch_prior or shared * alpha
        )

    def _run_em(self, counts: Sparse, groups: Array, given_groups: Array, callback: Callback) -> None:
        """Train from a first q(group). The callback gets the evidence bound plus the log priors."""
        from scipy.special import logsumexp, softmax

        from textsmm.baselines.kernels.grouped import count_words, infer

        settings, layout, by_word = self.settings, self._layout, counts.T.tocsr()
        rng = np.random.default_rng(settings.seed)
        own = np.repeat(groups, layout.n_own, axis=1)
        start = np.hstack([own / layout.n_own, np.full((len(own), layout.n_shared), 1 / layout.n_shared)])
        self._maximise(by_word @ (start * rng.gamma(0.5, 2, start.shape)), groups)
        for iteration in range(1, settings.max_iter + 1):
            posterior = infer(counts, self._beta, layout, settings.fold_in_iter, given_groups)
            joint = posterior.bounds + self._log_prior
            priors = settings.eta * np.log(self._beta).sum(dtype=np.float64) + self._log_prior.sum()
            callback(iteration, float(logsumexp(joint, axis=1).sum() + priors))
            groups = softmax(joint, axis=1)
            self._maximise(count_words(by_word, self._beta, layout, groups, posterior), groups)

    def _maximise(self, expected: Array, groups: Array) -> None:
        smoothed = expected + self.settings.eta
        self._beta = (smoothed / smoothed.sum(axis=0, dtype=np.float64)).astype(np.float32)
        self._log_prior = np.log((groups.sum(axis=0) + 1) / (groups.sum() + groups.shape[1]))

    def _infer(self, counts: Sparse) -> tuple[Array, Array]:
        """Each document's q(group), and its topic shares averaged over it."""
        from scipy.special import softmax

        from textsmm.baselines.kernels.grouped import infer

        own, all_groups, all_shares = self._layout.n_own, [], []
        for first in range(0, counts.shape[0], _BLOCK):
            block = counts[first : first + _BLOCK]
            unknown = np.full(block.shape[0], -1)
            posterior = infer(block, self._beta, self._layout, self.settings.fold_in_iter, unknown)
            groups = softmax(posterior.bounds + self._log_prior, axis=1)
            masses = posterior.masses * groups[:, :, None]
            shares = np.hstack([masses[:, :, :own].reshape(len(groups), -1), masses[:, :, own:].sum(axis=1)])
            all_groups.append(groups)
            all_shares.append(normalize_rows(shares))
        return np.vstack(all_groups), np.vstack(all_shares)

    def _best_groups(self, documents: Documents) -> Array:
        return np.asarray(self._infer(self._weigh(documents.counts))[0].argmax(axis=1))

    def _embed(self, counts: Sparse) -> Array:
        return self._infer(counts)[1]

    def _width(self) -> int:
        return int(self._beta.shape[1])

    def _topics(self) -> Array:
        return np.transpose(self._beta)
