"""From a linear classifier's scores to probabilities, fitted on documents that it did not train on.

`members` is a documents × classes array of bool. With few documents, or none, the fits stay near defaults.
"""

from typing import Any

import numpy as np

from textsmm.classifiers.base import softmax
from textsmm.vectors import Array

# A class's logit rises with its score by one slope below the bend and another above it: that a class has
# some claim says more than how strong the claim is. One temperature leaves twice the error.
BEND = -0.5
# The third number is the doubt: the share of documents whose scores say nothing, however high they are.
# Each comes with the spread of the prior on its logarithm.
SCALING = ((8.0, 0.4), (4.0, 0.4), (0.002, 0.5))
# A classifier that learnt from guesses is as sure of its mistakes as of the rest, and alike on any corpus.
SCALING_OF_GUESSES = ((6.5, 0.2), (2.5, 0.2), (0.02, 0.5))
# The prior's doubt rises by this number over that of the held-out documents: few can prove no certainty.
UNSEEN_ERRORS = 2
# The final fit has more documents than a fold's, which lengthens its margins more than it helps.
FINAL_SLOPES = 0.95
# Of a label's score, the score's distance below the document's best, the label's log share, and 1.
SLOPES = (4.0, 0.0, 0.0, 0.0)
# A document is trusted in full if as large a share of its words is known as in nearly all training
# documents, within these bounds.
FAMILIAR = (0.5, 0.75)
FAMILIAR_PERCENTILE = 5


def familiar_share(known: Array) -> float:
    return float(np.clip(np.percentile(known, FAMILIAR_PERCENTILE), *FAMILIAR))


def trust(known: Array, familiar: float) -> Array:
    """From 0 to 1. Held-out documents cannot show what text in another language deserves, so this is set."""
    return np.asarray(np.minimum(known / familiar, 1) ** 3)


def multiclass_probabilities(scores: Array, scaling: Array, trusted: Array) -> Array:
    """Probabilities that sum to 1. Distrust evens them out, and changes no label."""
    *slopes, doubt = scaling
    return np.asarray((1 - doubt) * softmax(_bent(scores, trusted) @ slopes) + doubt / scores.shape[1])


def capped(probabilities: Array, limits: Array) -> Array:
    """Each row evened out until its largest is at most its limit, or nearly even. No label changes."""
    chance = 1 / probabilities.shape[1]
    kept = np.clip((limits - chance) / np.maximum(probabilities.max(axis=1) - chance, 1e-12), 0.01, 1)
    return np.asarray(chance + kept[:, None] * (probabilities - chance))


def fit_scaling(scores: Array, members: Array, trusted: Array, prior: Any) -> tuple[Array, float]:
    """The two slopes and the doubt for `multiclass_probabilities`, and their loss."""
    from scipy.optimize import minimize

    parts, chance = _bent(scores, trusted), 1 / scores.shape[1]
    usual, spreads = np.transpose(prior)
    centre = np.add(usual, [0, 0, UNSEEN_ERRORS / (len(scores) + 20)])

    def loss(exponents: Array) -> tuple[float, Array]:
        *slopes, doubt = scaling = centre * np.exp(exponents)
        sure = softmax(parts @ slopes)
        of_truth = (1 - doubt) * sure[members] + doubt * chance
        pulls = (sure - members) * ((1 - doubt) * sure[members] / of_truth)[:, None]
        gradient = np.append(np.tensordot(pulls, parts), np.sum((sure[members] - chance) / of_truth))
        value = np.sum((exponents / spreads) ** 2) / 2 - np.log(of_truth).sum()
        return value, scaling * gradient + exponents / spreads**2

    bounds = [(-8, 3), (-8, 3), (-8, np.log(0.9 / centre[2]))]
    best = minimize(loss, [0, 0, 0], jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6)
    return centre * np.exp(best.x), float(best.fun)


def _bent(scores: Array, trusted: Array) -> Array:
    parts = np.stack([np.minimum(scores, BEND), np.maximum(scores, BEND)], axis=-1)
    return np.asarray(parts * np.maximum(trusted, 1e-6)[:, None, None])


def multilabel_probabilities(scores: Array, slopes: Array, priors: Array, trusted: Array) -> Array:
    """Each label's own probability."""
    return np.asarray(_sigmoid(_evidence(scores, priors) @ slopes) * np.maximum(trusted, 1e-6)[:, None])


def fit_slopes(scores: Array, members: Array, priors: Array) -> tuple[Array, float]:
    """The slopes for `multilabel_probabilities`, and their loss.

    This is Platt scaling, shared among the labels so that rare ones learn too.
    """
    from scipy.optimize import minimize

    evidence, truth = _evidence(scores, priors).reshape(-1, len(SLOPES)), members.ravel()

    def loss(slopes: Array) -> tuple[float, Array]:
        logits, moved = evidence @ slopes, slopes - SLOPES
        value = np.logaddexp(0, logits).sum() - logits[truth].sum() + moved @ moved / 2
        return value, (_sigmoid(logits) - truth) @ evidence + moved

    bounds = [(0.01, None), (0, None), (None, None), (None, None)]
    best = minimize(loss, SLOPES, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5)
    return best.x, float(best.fun)


def _sigmoid(logits: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(np.minimum(-logits, 700))))


def _evidence(scores: Array, priors: Array) -> Array:
    behind = scores - scores.max(axis=1, keepdims=True)
    return np.stack(np.broadcast_arrays(scores, behind, np.log(priors), 1.0), axis=-1)
