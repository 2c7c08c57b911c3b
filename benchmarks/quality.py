"""Score SMM's defaults, and write the tables of docs/results.md."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import log_loss

from benchmarks.common import Corpora, run_sections, score, table
from textsmm import SMM, BayesianSMM, SupervisedSMM
from textsmm.classifiers import CLASSIFIERS, Features
from textsmm.corpus import Dataset, Documents
from textsmm.evaluation import GaussianClassifier, completion_perplexity
from textsmm.models import KINDS
from textsmm.vectors import sample_rows

SEEDS = range(3)
TUNED_ON = ["20NG paper", "R8", "Stack Overflow", "THUCNews", "IMDB", "API docs"]
SUBSAMPLES = (500, 1000, 3000)


def labelled(data: Dataset, mask: Any, limit: int = 12_000, seed: int = 0) -> Any:
    return sample_rows(np.flatnonzero(mask & (data.labels >= 0)), limit, seed)


def evaluate(
    make: Callable[[], Any], data: Dataset, fit_on: Any, asked: Any, how: str = "unit", runs: int = 5
) -> Any:
    model, known = make().fit(data.counts[fit_on], data.labels[fit_on]), labelled(data, fit_on)
    return score(
        model.transform(data.counts[known]),
        data.labels[known],
        model.transform(data.counts[asked]),
        data.labels[asked],
        how,
        runs,
    )


def cells(scores: Any) -> list[str]:
    return [f"{scores[0]:.1f}", f"{scores[1]:.3f}"]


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


def _smm_and_lsa(data: Dataset, size: int | None, seed: int) -> Any:
    """Both models' scores. A subsample keeps only the words that it has twice."""
    fit_on = np.flatnonzero(data.train) if size is None else labelled(data, data.train, size, seed)
    known = labelled(data, data.train) if size is None else fit_on
    asked = labelled(data, data.test, 12_000 if size is None else 2000)
    counts = data.counts[fit_on]
    words = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) >= (2 if size else 0))
    vocabulary = [data.vocabulary[word] for word in words]
    parts = [Documents(data.counts[rows][:, words], vocabulary=vocabulary) for rows in (fit_on, known, asked)]
    models = (KINDS[kind](seed=seed).fit(parts[0]) for kind in ("smm", "lsa"))
    runs = 5 if size is None else 2
    return [
        score(
            model.transform(parts[1]),
            data.labels[known],
            model.transform(parts[2]),
            data.labels[asked],
            runs=runs,
        )
        for model in models
    ]


def corpora_against_lsa(corpora: Corpora) -> str:
    rows, small = [], []
    for corpus in [*TUNED_ON, "SMS"]:
        data = corpora[corpus]
        whole = np.mean([_smm_and_lsa(data, None, seed) for seed in SEEDS], axis=0)
        parts = np.mean([_smm_and_lsa(data, size, seed) for seed, size in enumerate(SUBSAMPLES)], axis=0)
        small += [parts] * (corpus in TUNED_ON)
        rows.append([corpus, *(" / ".join(cells(scores)) for scores in (*whole, *parts))])
        print(rows[-1], flush=True)
    rows.insert(
        -1, ["Mean of the six", "", "", *(" / ".join(cells(scores)) for scores in np.mean(small, axis=0))]
    )
    return table(["Accuracy / NMI", "SMM", "LSA", "SMM, subsamples", "LSA, subsamples"], rows)


INGREDIENTS: dict[str, dict[str, Any]] = {
    "The defaults": {},
    "Plain counts": {"weighting": "counts"},
    "Raw vectors": {"how": "none"},
    "L1 in place of L2": {"penalty": "l1"},
    "γ fixed at 10": {"gamma": 10},
    "γ fixed at 300": {"gamma": 300},
    "Two passes": {"max_iter": 2},
    "Forty passes": {"max_iter": 40},
}


def ingredients(corpora: Corpora) -> str:
    names, rows = ["20NG paper", "R8", "Stack Overflow", "API docs"], []
    for change, options in INGREDIENTS.items():
        make = partial(SMM, **{key: value for key, value in options.items() if key != "how"})
        datasets = (corpora[name] for name in names)
        found = [
            evaluate(
                make, data, data.train & ~data.validation, data.validation, options.get("how", "unit"), 3
            )
            for data in datasets
        ]
        rows.append([change, *(" / ".join(cells(scores)) for scores in (*found, np.mean(found, axis=0)))])
    return table(["Validation accuracy / NMI", *names, "Mean"], rows)


def bayesian(corpora: Corpora) -> str:
    rows = []
    for corpus in ["API docs", "R8", "Stack Overflow"]:
        data = corpora[corpus]
        known, asked = labelled(data, data.train, 6000), labelled(data, data.test, 2000)
        model = BayesianSMM().fit(data.counts[known])
        (means, variances), posterior = (
            model.transform_posterior(data.counts[part]) for part in (known, asked)
        )
        lengths = np.ravel(data.counts[asked].sum(axis=1))
        short, long = lengths <= np.quantile(lengths, 0.25), lengths >= np.quantile(lengths, 0.75)
        plain = GaussianClassifier().fit(means, data.labels[known])
        training = Features(data.documents(known), means, variances, prior_precision=model.lam_)
        test = Features(data.documents(asked), *posterior, prior_precision=model.lam_)
        codes = np.searchsorted(plain.classes_, data.labels[known])
        uncertain = CLASSIFIERS["gaussian_uncertain"].fit(training, codes, list(plain.classes_))
        chances = (
            uncertain.probabilities(test[short]),
            plain.predict_proba(posterior[0][short]),
        )
        losses = [log_loss(data.labels[asked][short], each, labels=plain.classes_) for each in chances]
        # LDA at its best for this score: on plain counts of every word, stop words too.
        lda = KINDS["lda"](weighting="counts", stop_words=False, min_df=1, alpha=0.05, passes=10).fit(
            data.documents(known)
        )
        perplexities = [
            completion_perplexity(each.predict_words, data.counts[asked]) for each in (model, lda)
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
        "against-lsa": corpora_against_lsa,
        "ingredients": ingredients,
        "bayesian": bayesian,
    }
    run_sections(sections, "results.md", __doc__)
