"""A small corpus drawn from the model, and the objective written out densely in float64."""

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import log_softmax, softmax


def draw_corpus(n_docs=120, n_words=60, n_components=3, length=80, spread=0.6, seed=0):
    rng = np.random.default_rng(seed)
    basis, vectors = (
        spread * rng.normal(size=(n_words, n_components)),
        rng.normal(size=(n_docs, n_components)),
    )
    chances = softmax(vectors @ basis.T - np.log(np.arange(n_words) + 5), axis=1)
    return sparse.csr_array(rng.multinomial(rng.poisson(length, n_docs), chances).astype(np.float32))


class Reference:
    """The paper's equations, sharing no code with the package."""

    @staticmethod
    def likelihood(counts, offsets, basis, vectors):
        return (counts.toarray() * log_softmax(offsets + vectors @ basis.T, axis=1)).sum()

    @staticmethod
    def residuals(counts, offsets, basis, vectors):
        dense = counts.toarray().astype(float)
        return dense - dense.sum(axis=1, keepdims=True) * softmax(offsets + vectors @ basis.T, axis=1)

    @classmethod
    def vectors(cls, model, counts):
        """Each document's optimum, by a general-purpose optimiser."""
        basis, offsets = model.components_.T.astype(float) / np.sqrt(model.lam_), model.intercept_

        def cost(vector, row):
            logs = log_softmax(offsets + basis @ vector)
            return 0.5 * vector @ vector - row @ logs, vector - (row - row.sum() * np.exp(logs)) @ basis

        start, options = np.zeros(basis.shape[1]), {"ftol": 1e-13, "gtol": 1e-7}
        found = [
            optimize.minimize(cost, start, (row,), "L-BFGS-B", jac=True, options=options).x
            for row in counts.toarray().astype(float)
        ]
        return np.array(found) / np.sqrt(model.lam_)

    @classmethod
    def document_gains(cls, model, counts):
        """Each document's objective at its optimum, over that at zero."""
        vectors = cls.vectors(model, counts)
        logs = log_softmax(model.intercept_ + vectors @ model.components_, axis=1)
        gained = (counts.toarray() * (logs - log_softmax(model.intercept_.astype(float)))).sum(axis=1)
        return gained - 0.5 * model.lam_ * np.square(vectors).sum(axis=1)

    @classmethod
    def gain(cls, model, counts):
        basis = model.components_.astype(float)
        cost = {"l1": np.abs(basis).sum(), "l2": 0.5 * np.square(basis).sum(), None: 0}[model.penalty]
        return cls.document_gains(model, counts).sum() - model.gamma_ * cost


@pytest.fixture(scope="session")
def draw():
    return draw_corpus


@pytest.fixture(scope="session")
def counts():
    return draw_corpus()


@pytest.fixture(scope="session")
def reference():
    return Reference
