import numpy as np
import pytest


@pytest.fixture
def blobs():
    """Overlapping classes of unequal size with one correlated covariance, the same for every call."""

    def draw(n_documents, n_dimensions=8, n_classes=4, seed=0, distance=1.0):
        world = np.random.default_rng(100)
        means = distance * world.normal(size=(n_classes, n_dimensions))
        mixing = (
            np.eye(n_dimensions) + world.normal(size=(n_dimensions, n_dimensions)) / n_dimensions**0.5 / 2
        )
        rng = np.random.default_rng(seed)
        weights = np.arange(2.0, n_classes + 2)
        y = rng.choice(n_classes, n_documents, p=weights / weights.sum())
        return means[y] + rng.normal(size=(n_documents, n_dimensions)) @ mixing, y

    return draw
