"""Made-up documents to which no label applies.

Every training document has a label, so the classifier would learn that some label always does. What it knows
of a text on another subject is the words that all labels share, and a few by chance. These documents have
nothing else, and it is both trained and calibrated on them.
"""

import numpy as np
from scipy import sparse

from textsmm.classifiers.words.terms import Terms
from textsmm.corpus.tokens import tally
from textsmm.vectors import Matrix

# So many for each labelled document, within these bounds.
SHARE, FEWEST, MOST = 0.3, 10, 200
LENGTHS = (3, 10, 30)
COMMON_WORDS = 2000
# A word is drawn at its rate under the label at this quantile, so one that only some labels have never is.
QUANTILE = 0.25
# This share of their words is drawn evenly from those that at most so many documents have.
STRAY, RARE = 0.3, 2


def background_features(terms: Terms, features: Matrix, members: Matrix) -> Matrix:
    """Their rows, from the labelled documents' `features`; no rows if the labels share no word."""
    present = features[:, : len(terms.words)].sign()
    frequency, sizes = present.getnnz(axis=0), members.getnnz(axis=0)[:, None]
    common = np.argsort(-frequency, kind="stable")[:COMMON_WORDS]
    inside = (members.T @ present[:, common]).toarray()
    # A word that never occurs without some label is that label's, whichever others come with it.
    outside = np.where(sizes < members.shape[0], frequency[common] - inside, 1).min(axis=0)
    rates = np.quantile(inside / np.maximum(sizes, 1), QUANTILE, axis=0, method="lower") * (outside > 0)
    if not rates.any():
        return sparse.csr_matrix((0, len(terms)), dtype=np.float32)
    lengths = np.resize(LENGTHS, int(np.clip(SHARE * features.shape[0], FEWEST, MOST)))
    random, size = np.random.default_rng(0), lengths.sum()
    words, rare = random.choice(common, size, p=rates / rates.sum()), np.flatnonzero(frequency <= RARE)
    if len(rare):
        words = np.where(random.random(size) < STRAY, random.choice(rare, size), words)
    counts = tally(words, np.append(0, lengths.cumsum()), len(terms.words))
    return terms.features(terms.read_counts(counts, terms.words))
