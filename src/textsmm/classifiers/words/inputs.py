"""What fitting and predicting both take from documents, beside their terms."""

from typing import Literal

import numpy as np
from scipy import sparse

from textsmm.classifiers.base import Features
from textsmm.classifiers.words.terms import Bag
from textsmm.vectors import Array, postprocess

# The lengths of the vector and of the constant feature, beside 1 for a document's words.
VECTOR_WEIGHT = 0.5
CONSTANT = 0.3

# What it reads beside the vector.
Reads = Literal["texts", "counts", "nothing"]


def dense_features(features: Features) -> Array:
    """The unit vector and a constant. A sparse vector is words already, and is left out."""
    constant = np.full((len(features), 1), CONSTANT, np.float32)
    if sparse.issparse(features.vectors):
        return constant
    return np.hstack([VECTOR_WEIGHT * postprocess(features.vectors, "unit"), constant], dtype=np.float32)


def known_shares(bag: Bag, features: Features, reads: Reads) -> Array:
    """Counts have lost their unknown words, and so are known in full or not at all."""
    return bag.known if reads == "texts" else (np.diff(features.counts.indptr) > 0).astype(float)
