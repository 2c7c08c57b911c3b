import numpy as np
import pytest
from scipy import sparse

from textsmm.topics import fit_topics


@pytest.fixture(scope="session")
def blobs():
    """Noisy vectors round random directions, with labels, and counts of five words for each direction."""

    def make(sizes, noise=0.1, seed=0, n_dimensions=40):
        random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
        centres = np.random.default_rng(0).normal(size=(len(sizes), n_dimensions)) / n_dimensions**0.5
        vectors = centres[labels] + noise * random.normal(size=(len(labels), n_dimensions))
        own = np.repeat(labels[:, None] == np.arange(len(sizes)), 5, axis=1)
        present = np.hstack([own * (random.random(own.shape) < 0.6), random.random((len(labels), 60)) < 0.2])
        words = [f"t{topic}w{word}" for topic in range(len(sizes)) for word in range(5)]
        words += [f"filler{word}" for word in range(60)]
        return vectors.astype(np.float32), sparse.csr_matrix(present, dtype=np.float32), words, labels

    return make


@pytest.fixture(scope="session")
def eight(blobs):
    """A model of eight topics of unequal sizes, with its vectors and their labels."""
    *given, labels = blobs([200, 150, 120, 100, 80, 60, 50, 40])
    return fit_topics(*given), given[0], labels
