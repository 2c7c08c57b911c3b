"""From documents, labels and seed words to the state of the default classifier."""

import warnings
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse

from textsmm.classifiers import calibration
from textsmm.classifiers.base import Features, HeldOut
from textsmm.classifiers.thresholds import chosen_labels, fit_thresholds
from textsmm.classifiers.words import inputs
from textsmm.classifiers.words.background import background_features
from textsmm.classifiers.words.seeds import Seeds, named_as_labels, seed_features, seed_vectors
from textsmm.classifiers.words.svm import BLOCK, Design
from textsmm.classifiers.words.terms import Bag, Terms
from textsmm.classifiers.words.training import Trainer, Trial, wants_unlabelled
from textsmm.corpus.tokenizer import Tokenizer
from textsmm.errors import InputError
from textsmm.smm.running.threads import threads
from textsmm.vectors import Array, Matrix, one_hot, sample_rows

MAX_UNLABELLED = 20_000
# Non-zero counts of the labelled documents, and of the unlabelled ones. A million take about 100 MB.
MAX_COUNTS = 10_000_000
# Each thread holds four arrays of terms × classes, and all together may hold so many numbers.
THREADS_BUDGET = 220_000_000


def fit_words(
    features: Features,
    labels: Matrix,
    classes: list[str],
    *,
    postprocess: str = "unit",
    reads: inputs.Reads = "texts",
    instead_of: str | None = None,
    seeds: Seeds | None = None,
    n_jobs: int | None = None,
) -> tuple[list[str], dict[str, Any], dict[str, Array], list[str], HeldOut]:
    """The fields of a `WordsAndVector`."""
    multilabel, notes = sparse.issparse(labels), list[str]()
    members = labels if multilabel else one_hot(labels, len(classes), bool)
    seeds = seeds and named_as_labels(seeds, classes)
    members, classes = _with_seed_classes(members, classes, seeds)
    rows = _training_rows(features, members, multilabel, notes)
    if len(rows) < len(features):
        features, members = features[rows], members[rows]
    lacks_texts = reads == "texts" and features.documents.texts is None
    # A sparse vector is words already, so reading "nothing" beside it would leave nothing at all.
    if lacks_texts or (reads == "nothing" and sparse.issparse(features.vectors)):
        reads = "counts"
    if instead_of:
        notes.append(f"For several labels, linear on the vectors alone stands in for {instead_of}.")
    terms, bag = _learn_terms(features, reads)
    passages = bag.pairs if len(terms.pairs) else features.counts
    terms, weighted = terms.shared(terms.features(bag))
    design = Design(weighted, inputs.dense_features(features))
    # How well each document would be known if it were new.
    seen_elsewhere = np.bincount(bag.words.indices, minlength=len(bag.names)) > 1
    known = inputs.known_shares(bag._replace(is_known=bag.is_known & seen_elsewhere), features, reads)
    familiar = calibration.familiar_share(known)
    tested = np.flatnonzero(np.diff(members.indptr))
    if seeds:
        design, members = _add_seeds(design, members, classes, seeds, terms, features)
    n_real, trusted = members.shape[0], calibration.trust(known, familiar)
    if multilabel and len(tested):
        design = _with_rows(design, background_features(terms, design.terms, members))
        n_rows = len(design.vectors)
        members, passages = _padded(members, n_rows), _padded(passages, n_rows)
        tested = np.append(tested, np.arange(n_real, n_rows))

    def fold_in(weights: Array) -> Array:
        """A known word's weights take in those of its pieces, so that predicting need not spell it."""
        weights[: len(terms.words)] = terms.word_features @ weights
        return weights

    affordable = THREADS_BUDGET // (4 * min(len(classes), BLOCK) * len(terms) + 1)
    with threads(min(effective_n_jobs(n_jobs or -1), max(affordable, 2))) as pool:
        trainer = Trainer(design, members, tested, passages, multilabel, trusted, pool)
        trial = trainer.choose()
        term_weights, vector_weights, priors, support = trainer.finish(trial, fold_in)
    real = trial.rows < n_real
    trial = trial._replace(rows=trial.rows[real], scores=trial.scores[real])
    notes += _notes(trial, len(features) - int(np.sum(tested < n_real)))
    arrays = _packed(terms, term_weights) | {"vector_weights": vector_weights, "priors": priors}
    arrays |= {"scaling": trial.scaling, "familiar": np.asarray(familiar)}
    if trial.guesses:
        guessed, firsts = np.unique(
            bag.fingerprints[~trainer.is_labelled[: len(features)]], return_index=True
        )
        arrays["guesses"] = np.vstack([guessed, support[firsts]])
    truth = members[trial.rows]
    if multilabel:
        trust = trusted[trial.rows]
        probabilities = calibration.multilabel_probabilities(trial.scores, trial.scaling, priors, trust)
        arrays["thresholds"] = fit_thresholds(probabilities, truth.toarray(), trainer.sizes)
        chosen = chosen_labels(probabilities, arrays["thresholds"])
    else:
        chosen = np.eye(len(classes), dtype=bool)[trial.scores.argmax(axis=1)]
    held_out = HeldOut(truth, sparse.csr_matrix(chosen & (known[trial.rows, None] > 0)))
    settings = {"postprocess": postprocess, "reads": reads, "instead_of": instead_of, "seeds": seeds}
    return classes, {key: value for key, value in settings.items() if value}, arrays, notes, held_out


def _with_seed_classes(members: Matrix, classes: list[str], seeds: Seeds | None) -> tuple[Matrix, list[str]]:
    merged = sorted({*classes, *seeds}) if seeds else classes
    places = {name: place for place, name in enumerate(merged)}
    columns = np.array([places[name] for name in classes], np.int32)[members.indices]
    return sparse.csr_matrix((members.data, columns, members.indptr), (members.shape[0], len(merged))), merged


def _training_rows(features: Features, members: Matrix, multilabel: bool, notes: list[str]) -> Array:
    """The labelled rows and any unlabelled ones that may help, as many as memory allows."""
    lengths, is_labelled = np.diff(features.counts.indptr), np.diff(members.indptr) > 0
    labelled, others = np.flatnonzero(is_labelled), np.flatnonzero(~is_labelled & (lengths > 0))
    limit = int(MAX_COUNTS / max(lengths.mean(), 1))
    if len(labelled) > limit:
        by_class = members.tocsc()
        firsts = by_class.indices[by_class.indptr[:-1][np.diff(by_class.indptr) > 0]]
        labelled = np.union1d(sample_rows(labelled, limit), firsts)
        notes.append(f"To bound its memory, the classifier learnt from {len(labelled):,} labelled documents.")
    if multilabel and len(labelled) and len(others) > 0.05 * len(labelled):
        warnings.warn(
            f"{len(others):,} documents without a label are left out, and every new one will get a label; "
            "if it is known that none applies to them, give them one such as 'other'",
            stacklevel=1,
        )
    if len(labelled) and (multilabel or not wants_unlabelled(len(labelled), len(others), members.shape[1])):
        return labelled
    return np.union1d(labelled, sample_rows(others, min(limit, MAX_UNLABELLED)))


def _learn_terms(features: Features, reads: inputs.Reads) -> tuple[Terms, Bag]:
    if reads == "texts":
        return Terms.learn(features.tokens)
    width = features.counts.shape[1] if reads == "counts" else 0
    return Terms.learn_counts(features.counts[:, :width], features.documents.vocabulary[:width])


def _add_seeds(
    design: Design,
    members: Matrix,
    classes: list[str],
    seeds: Seeds,
    terms: Terms,
    features: Features,
) -> tuple[Design, Matrix]:
    """Append a labelled row for each class that has a seed in the corpus."""
    rows, lacking = seed_features(seeds, terms, features.documents.tokenizer or Tokenizer())
    if lacking:
        warnings.warn(f"the training documents lack these seeds: {', '.join(lacking)}", stacklevel=1)
    found = np.flatnonzero(np.diff(rows.indptr))
    rows, labels = rows[found], np.array([classes.index(name) for name in seeds])[found]
    members = sparse.vstack([members, one_hot(labels, len(classes), bool)], "csr")
    if empty := [classes[code] for code in np.setdiff1d(np.arange(len(classes)), members.indices)]:
        listed = "; ".join(f"{name} ({', '.join(seeds[name])})" for name in empty)
        raise InputError(f"no training document has a seed or the label of {listed}: choose other words")
    return _with_rows(design, rows), members


def _with_rows(design: Design, rows: Matrix) -> Design:
    """Append made-up documents. Each has the mean vector of the real ones that have its terms."""
    vectors = inputs.VECTOR_WEIGHT * seed_vectors(rows, design.terms, design.vectors[:, :-1])
    vectors = np.hstack([vectors, np.full((len(vectors), 1), inputs.CONSTANT)], dtype=np.float32)
    return Design(sparse.vstack([design.terms, rows], "csr"), np.vstack([design.vectors, vectors]))


def _padded(matrix: Matrix, n_rows: int) -> Matrix:
    blank = sparse.csr_matrix((n_rows - matrix.shape[0], matrix.shape[1]), dtype=matrix.dtype)
    return sparse.vstack([matrix, blank], "csr")


def _packed(terms: Terms, weights: Matrix) -> dict[str, Array]:
    """The terms and their CSC weights, as arrays of the model file."""
    words = "\0".join([*terms.stored_words(), ""]).encode(errors="surrogatepass")
    return {
        "words": np.frombuffer(words, np.uint8),
        "pairs": terms.pairs,
        "pieces": terms.pieces,
        "idf": terms.idf,
        "term_weights": weights.data.astype(np.float16),
        "term_numbers": weights.indices,
        "term_starts": weights.indptr,
    }


def _notes(trial: Trial, n_unlabelled: int) -> list[str]:
    notes = []
    if trial.guesses:
        notes.append(f"The classifier also learnt from {n_unlabelled:,} unlabelled documents.")
    elif n_unlabelled:
        notes.append("The classifier left out the unlabelled documents, which did harm on held-out labels.")
    if not len(trial.rows):
        notes.append(
            "No label could be held out, so the accuracy is unknown and the probabilities are rough."
        )
    return notes
