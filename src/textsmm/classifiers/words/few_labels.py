"""Guessing the classes of unlabelled documents from a few labelled ones."""

import numpy as np
from scipy.special import softmax

from textsmm.vectors import Array

# Later rounds drift from the labels.
ROUNDS = 4
# Vectors are not Gaussian, so their log-likelihood counts for less than it claims.
VECTOR_WEIGHT = 0.15
# In full, the shares would let the largest class swallow the rest where the vectors say little.
SHARE_WEIGHT = 0.5
SCORE_WEIGHT = 10.0
# The share of the covariance that is replaced by a sphere.
SHRINKAGE = 0.5
STANDARD_ERRORS = 1.5


def spread_labels(vectors: Array, scores: Array, labels: Array) -> Array:
    """A class for every document, where `labels` has -1 for those without one.

    This is EM for a mixture of Gaussians with one covariance, and one component for each class. Two things
    keep a small class from taking over part of a large one. The classes' shares are learnt, whatever their
    shares of the labels. And `scores`, from a classifier of the labelled documents alone, stay part of every
    document's evidence.
    """
    labelled, identity = np.flatnonzero(labels >= 0), np.eye(vectors.shape[1], dtype=vectors.dtype)
    scatter, evidence = vectors.T @ vectors, SCORE_WEIGHT * scores
    for _ in range(ROUNDS):
        # The floor keeps clear of denormal numbers, which are very slow.
        membership = softmax(np.maximum(evidence - evidence.max(axis=1, keepdims=True), -30), axis=1)
        membership[labelled] = 0
        membership[labelled, labels[labelled]] = 1
        sizes = membership.sum(axis=0) + 1e-6
        means = vectors.T @ membership / sizes
        covariance = (scatter - (means * sizes) @ means.T) / len(vectors)
        sphere = max(covariance.trace() / len(identity), 1e-6) * identity
        directions = np.linalg.solve((1 - SHRINKAGE) * covariance + SHRINKAGE * sphere, means)
        likelihoods = vectors @ directions - (means * directions).sum(axis=0) / 2
        evidence = VECTOR_WEIGHT * likelihoods + SHARE_WEIGHT * np.log(sizes) + SCORE_WEIGHT * scores
    return np.where(labels >= 0, labels, evidence.argmax(axis=1))


def does_harm(right_with: Array, right_without: Array) -> bool:
    """Whether held-out labels show that the guesses lose more documents than they win, beyond chance."""
    won, lost = int(np.sum(right_with & ~right_without)), int(np.sum(right_without & ~right_with))
    return bool(lost - won > STANDARD_ERRORS * np.sqrt(lost + won))
