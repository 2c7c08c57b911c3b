"""Every tuned number with its reason, and the rules behind "auto", which use no labels.

Tile sizes stay beside their kernels, because Numba would not recompile for a change made here.
"""

from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats


class StoppingRule(NamedTuple):
    """A document stops after `max_steps`, or when its step is under `tolerance` times its vector."""

    max_steps: int
    tolerance: float


# The model
SMOOTHING = 0.1  # Added to each word's count, so that m is finite for a word that training never saw.
# From a class's prior mean to the origin, in standard deviations: classes do not overlap.
CLASS_DISTANCE = 10
# Noise alone has a squared singular value of about the document length, so γ is a few times it.
L2_PER_WORD = 3
L2_REFERENCE_DOCUMENTS, L2_GROWTH = 5000, 0.2  # Noise rises with the number of documents, so γ does.
SIGNAL_MARGIN = 6  # γ stays this many times under the strongest direction, or a small corpus loses them all.
PROBED_DOCUMENTS, PROBE_ITERATIONS = 2048, 6  # That direction's strength is only needed roughly.
L1_DIVISOR = 6  # L1's weight is √γ over this: L2 grows with the square of T's scale, and L1 with the scale.
BAYESIAN_PENALTY = 0.15  # Times the usual γ. Averaging over the posterior already keeps T in check.
SUPERVISED_PENALTY = 2.0  # Under less, T memorises the labels, and new documents separate worse.

# Both solvers
# Scale moves between T and W very slowly. Short fits score better for it, so only a fit that runs longer
# than this on an exact normaliser, and so is after the optimum, is put in balance at each iteration.
ITERATIONS_BEFORE_BALANCING = 50
FINISHING_VISIT = StoppingRule(10, 0.01)  # L1's zeros need the gradient in T at well-settled vectors.
WORDS_PER_TASK = 4096  # Rows of T for a thread at a time: enough to outweigh the handing over.
DOCUMENTS_PER_READ = 2048  # The same for documents, and few enough to read from disk at once.
DOCUMENTS_PER_ROUND = 65_536  # Embedded at a time, which bounds what is on its way to or from workers.
MOST_DOCUMENTS_WITHOUT_WORKERS = 1024  # A cluster takes seconds to reach, which these would never win back.

# The fast solver's start
MOST_STARTING_DOCUMENTS = 16_384  # Bounds the start's time and memory on a large corpus.
SVD_WORDS, SVD_WORDS_PER_COMPONENT = 8000, 4  # Rarer words cost the SVD much and tell it little.
SVD_OVERSAMPLING, SVD_ITERATIONS = 12, 3  # The usual settings of a randomised SVD.
SVD_WORD_POWER = -0.25  # Of a word's total count, so that heavy words do not take the first components.
LEAST_STARTING_SCALE = 2  # Under a weak penalty, vectors that start larger than their prior cluster better.

# The fast solver's steps
LEARNING_RATE = 0.3  # How far the first step on T moves a logit.
STEPS_AT_FULL_RATE = 64  # A fit of more steps starts lower, by the square root, as its noise adds up.
# On a sampled normaliser, more passes than this take smaller steps and go no further. Under a weak penalty,
# going further lets rare words tell each document apart, and the clusters dissolve.
PASSES_AT_FULL_DISTANCE = 30
ADAM_BETA_1, ADAM_BETA_2 = 0.8, 0.99  # Under the usual ones, since a whole fit is about a hundred steps.
SAMPLING_POWER = 0.9  # Of a word's frequency, for its chance. Under one, as rare words have the longer t_i.
STEPS_PER_CURVATURE, EARLY_STEPS = 8, 3  # The preconditioner ages slowly, except in the first steps.
FEWEST_SHARDS, SMALLEST_SHARD = 4, 64  # In a batch, and in documents: work for four threads, if worth it.
MOST_SHARDS, MOST_STEPS_PER_PASS = 64, 256  # Each shard's answer, and each step, costs about the size of T.
MOST_KEPT_NUMBERS = 20_000_000  # Above this, vectors are not kept, so memory does not grow with the corpus.
MOST_PASSES_AFRESH = 2  # Up to here they are not kept either, and `partial_fit` makes no more.
# A vector that is kept between visits has only to follow T.
VISIT_AFRESH, FIRST_VISIT, LATER_VISIT = StoppingRule(3, 0.1), StoppingRule(2, 1e-4), StoppingRule(1, 1e-4)
VARIANCE_UPDATES = 4  # A posterior's variances settle in this many turns with its mean.
# With a sampled normaliser, going on would only fit the sample's noise.
SAMPLED_EXTRACTION, EXACT_EXTRACTION = StoppingRule(60, 0.03), StoppingRule(100, 0.002)
LEAST_SQUARED_NORM = 1e-3  # Of t_i, when extraction's sample is drawn, so that every word has a chance.

# The linear encoder
MOST_ENCODER_DOCUMENTS = 32_768  # Bounds its time and memory. Words that these lack keep their first guess.
TOPICALITY_POWER = 1.0  # Of a word's topicality, in the first guess. At 0, "the" decides a title's cluster.
TOPICALITY_PRIOR_DOCUMENTS = 30  # A word in fewer documents than this has about the average topicality.
MIXTURE_SIZES = (512, 256, 128, 64, 45, 32, 22, 16, 11)  # No one size suits all, and errors average out.
SMALLEST_COMPONENT = 3  # Documents for each component, or the mixture is left out.
MOST_MIXTURE_DOCUMENTS, MIXTURE_ITERATIONS = 5000, 3  # Rough mixtures do as well as converged ones.
MIXTURE_PULL = 3.0  # The means' weight against the document's own. More helps neighbours, and costs accuracy.
ENCODER_PRIOR_DOCUMENTS = 30  # The ridge: a word in this many documents gets half of its row.
RIDGE_ITERATIONS = 3  # Further ones fit single documents.
ENCODER_ROUNDS = 2  # The second sharpens the clusters. A third adds nothing.
EVENING_POWER, EVENING_FLOOR = 0.2, 0.05  # At 0.5 the vectors would be white, which blows up their noise.

# The paper's solver
NEWTON_ITERATIONS = 15  # As in the paper.
# From a T this small, the first steps find the strongest directions, not single documents.
NEWTON_START = 0.1
MOST_HALVINGS = 20  # Beyond this a step is lost in float32.
# The ridge on H_i, in mean squared vector lengths. It moves no optimum, but without it a rare word fits its
# few documents in one step, and training vectors come out unlike new ones.
NEWTON_DAMPING = 5.0


def l2_strength(n_docs: int, mean_length: float, largest_signal: float) -> float:
    """γ at λ = 1. Directions survive whose squared singular value in c_d − N_d φ is above it."""
    usual = L2_PER_WORD * mean_length * (n_docs / L2_REFERENCE_DOCUMENTS) ** L2_GROWTH
    return float(min(usual, largest_signal / SIGNAL_MARGIN))


def passes(n_docs: int, weighting: str = "tfidf") -> int:
    """30 for a thousand documents, 8 for ten thousand, 2 for 100,000, then 1.

    Plain counts take more, as a few long documents make each batch's gradient noisy.
    """
    return int(np.clip(round((20 if weighting == "counts" else 8) * (11_000 / n_docs) ** 0.6), 1, 30))


def learning_rate(n_steps: int, vector_squares: Floats) -> float:
    """The first step in each coordinate of t_i. It moves a logit by ‖w_d‖ times that, more if K is large."""
    size = len(vector_squares)
    reach = np.sqrt(max(vector_squares.sum(), 0.01 * size) * max(1, size / 100))
    return float(LEARNING_RATE * min(1, np.sqrt(STEPS_AT_FULL_RATE / n_steps)) / reach)


def first_guess_share(n_components: int) -> float:
    """Added to the encoder's regression, it keeps the detail that classifiers use. A larger K has more."""
    return float(0.3 * np.clip(n_components / 100, 1, 4) ** 1.5)


def vector_decay(weighting: str, n_components: int, sample_size: int) -> float:
    """The part of a vector that is dropped between visits.

    On plain counts the prior is weak, so with K near the sample's size a vector piles up each sample's noise.
    """
    return float(np.clip(0.6 * (n_components / sample_size - 0.1), 0, 0.3)) if weighting == "counts" else 0.0


def training_sample(n_components: int) -> int:
    """Each shard has its own, so their noise averages out. A vector could fit a sample of only K words."""
    return max(1024, 2 * n_components)


def extraction_sample(weighting: str, n_components: int) -> int:
    """Plain counts give peaked distributions, whose normaliser needs more words."""
    return max(6144 if weighting == "counts" else 2048, 4 * n_components)


def curvature_sample(n_components: int) -> int:
    """A K × K covariance needs several times K words."""
    return max(2048, 8 * n_components)


def hessian_sample(n_components: int) -> int:
    """The paper's H only steers, and a document's own words are exact in it, so few will do."""
    return max(200, 2 * n_components)


def newton_extraction(n_words: int) -> StoppingRule:
    """The paper extracts in 3 to 5 steps. A small vocabulary makes it cheap to go on."""
    return StoppingRule(40 if n_words <= 5000 else 6, 1e-3)
