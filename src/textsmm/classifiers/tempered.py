"""Classifiers that give each class a score, and the calibration that turns those into probabilities.

A class whose score is `gap` behind the best has the logit  −sharpness · bend · log(1 + gap / bend),  so no
label changes. Up to the bend that is temperature scaling. Beyond it a lead counts for less and less, since
text has heavier tails than the classifiers assume.
"""

from abc import abstractmethod

import numpy as np

from textsmm.classifiers.base import Classifier, Features, softmax
from textsmm.vectors import Array, row_lengths

# The priors of sharpness · bend, and of the bend over the usual lead, with the spread of their logarithms.
USUAL_POWER, USUAL_BEND, SPREAD = 4.0, 1.0, 1.5


class Tempered(Classifier):
    """`arrays` has `sharpness` and `bend` if `settings` says `calibrated`, and may have `short_length`."""

    @abstractmethod
    def scores(self, features: Features) -> Array:
        """Of shape (documents, classes). The largest gives the label."""

    def evidence(self, features: Features) -> Array:
        """From 0 to 1. A vector under `short_length` says little, which unit length would hide."""
        short = max(self.arrays.get("short_length", 0), 1e-30)
        return np.asarray(np.minimum(row_lengths(features.vectors).astype(float) / short, 1) ** 2)

    def _posterior(self, features: Features) -> Array:
        gaps = _bent(_gaps(self.scores(features)), self.arrays.get("bend"))
        return softmax(-self.arrays.get("sharpness", 1) * self.evidence(features)[:, None] * gaps)

    def calibrate(self, training: Features, scores: Array, evidence: Array, labels: Array) -> None:
        """Fit to the `scores` that documents got from fits without them; -inf for a class that one lacked.

        The loss is the log loss of the true class, plus that of whether the likeliest class is right.
        """
        from scipy.optimize import minimize

        leads = np.partition(_gaps(self.scores(training)), 1, axis=1)[:, 1]
        centre = np.array([USUAL_POWER, USUAL_BEND * (leads.mean() or 1)])
        gaps, rows = _gaps(scores), np.arange(len(labels))
        # As in Platt scaling, a few documents that are all right do not prove certainty.
        right = (gaps[rows, labels] == 0) * (1 - 1 / (len(labels) + 2))

        def loss(exponents: Array) -> float:
            power, bend = centre * np.exp(exponents)
            weights = np.exp(-power * np.maximum(evidence, 1e-9)[:, None] * np.log1p(gaps / bend))
            totals = weights.sum(axis=1)
            of_truth, of_rest = np.log(weights[rows, labels] + 1e-30), np.log(totals - 1 + 1e-12)
            misfit = np.sum(2 * np.log(totals) - of_truth - (1 - right) * of_rest)
            return float(misfit / 2 + np.sum((exponents / SPREAD) ** 2) / 2)

        best = minimize(
            loss, [0, 0], method="L-BFGS-B", bounds=[(-8, 8)] * 2, tol=1e-6, options={"eps": 1e-5}
        )
        power, bend = centre * np.exp(best.x)
        self.arrays |= {"sharpness": np.asarray(power / bend), "bend": np.asarray(bend)}
        self.settings["calibrated"] = True

    def shapes(self, n_components: int, n_words: int) -> dict[str, tuple[int, ...]]:
        scalars = self.arrays.keys() & {"sharpness", "bend", "short_length"}
        scalars |= {"sharpness", "bend"} if self.settings.get("calibrated") else set()
        return super().shapes(n_components, n_words) | dict.fromkeys(scalars, ())

    def check(self, n_components: int, n_words: int) -> None:
        super().check(n_components, n_words)
        if min(self.arrays.get("sharpness", 1), self.arrays.get("bend", 1)) <= 0:
            raise ValueError("its classifier's sharpness and bend must be positive")


def _gaps(scores: Array) -> Array:
    return np.asarray(scores.max(axis=1, keepdims=True) - scores, float)


def _bent(gaps: Array, bend: Array | None) -> Array:
    return gaps if bend is None else np.asarray(bend * np.log1p(gaps / bend))
