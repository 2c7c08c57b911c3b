"""Score SMM's defaults, and write the tables of docs/results.md."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from benchmarks.common import Corpora, run_sections, score, table
from textsmm import SMM, BayesianSMM, SupervisedSMM
from textsmm.classifiers import CLASSIFIERS, Features
from textsmm.corpus import CorpusOptions, Dataset, prepare, read_corpus
from textsmm.evaluation import GaussianClassifier, completion_perplexity, precision_at_k
from textsmm.export import write_table
from textsmm.models import KINDS
from textsmm.smm import defaults as smm_defaults
from textsmm.vectors import sample_rows

SEEDS = range(3)
SUBSAMPLES = (500, 1000, 3000)


def labelled(data: Dataset, mask: Any, limit: int = 12_000, seed: int = 0) -> Any:
    return sample_rows(np.flatnonzero(mask & (data.labels >= 0)), limit, seed)


def evaluate(
    make: Callable[[], Any], data: Dataset, fit_on: Any, test_rows: Any, how: str = "unit", runs: int = 5
) -> Any:
    model, train_rows = make().fit(data.counts[fit_on], data.labels[fit_on]), labelled(data, fit_on)
    return score(
        model.transform(data.counts[train_rows]),
        data.labels[train_rows],
        model.transform(data.counts[test_rows]),
        data.labels[test_rows],
        how,
        runs,
    )


def cells(scores: Any) -> list[str]:
    return [f"{scores[0]:.1f}", f"{scores[1]:.3f}"]


FOUR = ["20NG", "R8", "Stack Overflow", "Banking77"]


def split_dataset(corpora: Corpora, name: str) -> Dataset:
    """20NG is the posts' bodies with the default words. Stack Overflow is cut 60 to 40."""
    if name == "20NG":
        posts = read_corpus("20newsgroups-paper")
        source = corpora.scratch / "bodies.parquet"
        write_table({"text": posts.texts, "label": posts.labels, "split": posts.split}, source)
        return prepare(CorpusOptions(source=source))
    if name == "Stack Overflow":
        return prepare(CorpusOptions(source=corpora.source(name), test_size=0.4))
    return corpora[name]


def _three_scores(model: Any, data: Dataset, fit_on: Any, test_rows: Any, runs: int = 5) -> Any:
    """Accuracy, NMI and precision at 10 of unit-length vectors."""
    model.fit(data.counts[fit_on])
    train_rows, test_rows = labelled(data, fit_on), labelled(data, test_rows)
    training, test = (
        (model.transform(data.counts[rows]), data.labels[rows]) for rows in (train_rows, test_rows)
    )
    return np.array([*score(*training, *test, runs=runs), 100 * precision_at_k(*test, *training)])


def lsa(size: int = 100, seed: int = 0) -> Any:
    return make_pipeline(TfidfTransformer(sublinear_tf=True), TruncatedSVD(size, random_state=seed))


def _cell(scores: Any) -> str:
    return f"{scores[0]:.1f} / {scores[1]:.3f} / {scores[2]:.1f}"


def vectors(corpora: Corpora) -> str:
    makers = {
        "SMM": lambda seed: SMM(random_state=seed),
        '`embedding="ivector"`': lambda seed: SMM(embedding="ivector", random_state=seed),
        "LSA": lambda seed: lsa(seed=seed),
    }
    found = {}
    for name in [*FOUR, "IMDB", "API docs", "THUCNews", "SMS"]:
        data = split_dataset(corpora, name)
        found[name] = [
            np.mean([_three_scores(make(seed), data, data.train, data.test) for seed in SEEDS], axis=0)
            for make in makers.values()
        ]
        if name == FOUR[-1]:
            found["Mean of those four"] = np.mean(list(found.values()), axis=0).tolist()
        print(name, *map(_cell, found[name]), flush=True)
    rows = [[name, *map(_cell, scores)] for name, scores in found.items()]
    return table(["Accuracy / NMI / precision at 10", *makers], rows)


def defaults(corpora: Corpora) -> str:
    rows = []
    for corpus, estimator, size in [
        ("20NG paper", SMM, 100),
        ("20NG paper", SMM, 400),
        ("20NG full", SMM, 400),
        ("20NG paper", SupervisedSMM, 100),
    ]:
        data = corpora[corpus]
        runs = [
            evaluate(partial(estimator, size, random_state=seed), data, data.train, data.test)
            for seed in SEEDS
        ]
        (accuracy, nmi), spread = np.mean(runs, axis=0), np.std(runs, axis=0)
        clustered = f"{nmi:.3f} ± {spread[1]:.3f}" if estimator is SMM else ""
        rows.append(
            [corpus, f"`{estimator.__name__}({size})`", f"{accuracy:.2f} ± {spread[0]:.2f}", clustered]
        )
    return table(["Corpus", "Model", "Accuracy", "NMI"], rows)


def small_corpora(corpora: Corpora) -> str:
    """A sample of training documents keeps only the words that it has twice."""
    datasets, rows = [split_dataset(corpora, name) for name in FOUR], []
    for size in SUBSAMPLES:
        found = []
        for data in datasets:
            fit_on = np.isin(np.arange(len(data)), labelled(data, data.train, size))
            test_rows = np.isin(np.arange(len(data)), labelled(data, data.test, 2000))
            sample = replace(data, counts=data.counts[:, data.counts[fit_on].getnnz(axis=0) >= 2])
            found.append([_three_scores(model, sample, fit_on, test_rows) for model in (SMM(), lsa())])
        rows.append([f"{size:,}", *map(_cell, np.mean(found, axis=0))])
    return table(["Training documents", "SMM", "LSA"], rows)


# Capitals name a number in `textsmm.smm.defaults`.
INGREDIENTS: dict[str, dict[str, Any]] = {
    "The defaults": {},
    "The i-vector in place of the encoder": {"embedding": "ivector"},
    "No topicality": {"TOPICALITY_POWER": 0},
    "No mixtures": {"MIXTURE_PULL": 0},
    "One mixture, of 32": {"MIXTURE_SIZES": (32,)},
    "One round": {"ENCODER_ROUNDS": 1},
    "The regression without the first guess": {"first_guess_share": lambda _: 0},
    "No evening": {"EVENING_POWER": 0},
    "Plain counts and i-vectors": {"weighting": "counts"},
    "L1 in place of L2": {"penalty": "l1"},
    "γ fixed at 10": {"gamma": 10},
    "γ fixed at 300": {"gamma": 300},
    "Two passes": {"max_iter": 2},
    "Forty passes": {"max_iter": 40},
}


def ingredients(corpora: Corpora) -> str:
    datasets, rows = [corpora["20NG paper"], *(split_dataset(corpora, name) for name in FOUR[1:])], []
    for change, changes in INGREDIENTS.items():
        numbers = {key: value for key, value in changes.items() if hasattr(smm_defaults, key)}
        model = SMM(**{key: value for key, value in changes.items() if key not in numbers})
        with patch.dict(vars(smm_defaults), numbers):
            found = [_three_scores(model, d, d.train & ~d.validation, d.validation, 3) for d in datasets]
        rows.append([change, *map(_cell, [*found, np.mean(found, axis=0)])])
    return table(["Validation accuracy / NMI / precision at 10", *FOUR, "Mean"], rows)


def bayesian(corpora: Corpora) -> str:
    rows = []
    for corpus in ["API docs", "R8", "Stack Overflow"]:
        data = corpora[corpus]
        train_rows, test_rows = labelled(data, data.train, 6000), labelled(data, data.test, 2000)
        model = BayesianSMM().fit(data.counts[train_rows])
        (means, variances), posterior = (
            model.transform_posterior(data.counts[part]) for part in (train_rows, test_rows)
        )
        lengths = np.ravel(data.counts[test_rows].sum(axis=1))
        short, long = lengths <= np.quantile(lengths, 0.25), lengths >= np.quantile(lengths, 0.75)
        plain = GaussianClassifier().fit(means, data.labels[train_rows])
        training = Features(data.documents(train_rows), means, variances, prior_precision=model.lam_)
        test = Features(data.documents(test_rows), *posterior, prior_precision=model.lam_)
        codes = np.searchsorted(plain.classes_, data.labels[train_rows])
        uncertain = CLASSIFIERS["gaussian_uncertain"].fit(training, codes, list(plain.classes_))
        chances = (
            uncertain.probabilities(test[short]),
            plain.predict_proba(posterior[0][short]),
        )
        losses = [log_loss(data.labels[test_rows][short], each, labels=plain.classes_) for each in chances]
        # LDA at its best for this score: on plain counts of every word, stop words too.
        lda = KINDS["lda"](weighting="counts", stop_words=False, min_df=1, alpha=0.05, passes=10).fit(
            data.documents(train_rows)
        )
        perplexities = [
            completion_perplexity(each.predict_words, data.counts[test_rows]) for each in (model, lda)
        ]
        deviations = [np.sqrt(posterior[1][part]).mean() for part in (short, long)]
        rows.append(
            [corpus, *(f"{x:.2f}" for x in (*deviations, *losses)), *(f"{x:.0f}" for x in perplexities)]
        )
    header = [
        "σ, shortest quarter",
        "σ, longest quarter",
        "Log loss with σ",
        "Log loss without",
        "Perplexity",
        "LDA's perplexity",
    ]
    return table(["Corpus", *header], rows)


if __name__ == "__main__":
    sections = {
        "defaults": defaults,
        "vectors": vectors,
        "small-corpora": small_corpora,
        "ingredients": ingredients,
        "bayesian": bayesian,
    }
    run_sections(sections, "results.md", __doc__)
