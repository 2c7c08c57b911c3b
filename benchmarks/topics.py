"""The topic model against the classes, its own other seeds and BERTopic, and its time and memory.

python -m benchmarks.topics DATA writes the tables of docs/topics.md. Run nothing else meanwhile.
"""

import re
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from benchmarks.common import (
    BUILT_IN,
    FILES,
    Corpora,
    in_new_process,
    run_sections,
    table,
    timed,
    watching_memory,
)
from benchmarks.topic_peer import HAS_BERTOPIC, bertopic
from textsmm import read_corpus
from textsmm.evaluation import npmi_coherence
from textsmm.textmodel.explore import fit_with_topics
from textsmm.vectors import Array, sample_rows

SEEDS = (0, 1, 2)
HELD_OUT = 0.3
NAMES = ("20NG paper", "R8", "Stack Overflow", "Banking77")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--corpora", nargs="+", choices=[*BUILT_IN, *FILES], default=NAMES, help="for `quality`"
    )


def quality(corpora: Corpora) -> str:
    ours, theirs, rows = [], [], []
    for name in corpora.options.corpora:
        corpus = read_corpus(corpora.source(name))
        texts, labels = corpus.texts, np.unique(corpus.labels, return_inverse=True)[1]
        ours.append(_measure(texts, labels))
        print(name, ours[-1], flush=True)
        theirs.append(_measure_bertopic(texts, labels) if HAS_BERTOPIC else {})
        print(name, "BERTopic", theirs[-1] or "is not installed", flush=True)
    for score in ours[0]:
        for title, found in ((score, ours), ("&emsp;BERTopic", theirs)):
            if score in found[0]:
                rows.append([title, *_cells(score, [figures[score] for figures in found])])
    return table(["", *corpora.options.corpora, "Mean"], rows)


def _cells(score: str, values: Sequence[float | str]) -> list[str]:
    if isinstance(values[0], str):
        return [*map(str, values), ""]
    return [f"{value:.{1 if score.startswith('Seconds') else 3}f}" for value in (*values, np.mean(values))]


def _measure_bertopic(texts: list[str], labels: Array) -> dict[str, float | str]:
    own, at_truth = bertopic(texts, labels)
    cover, npmi = _word_scores(dict(enumerate(own.words)), own.assigned, texts)
    return {
        "AMI at the true number": at_truth.ami,
        "AMI at its own number": own.ami,
        "Its number, by seed": str(len(own.words)),
        "Cover": cover,
        "NPMI": npmi,
        "Seconds from text": own.seconds,
    }


def _measure(texts: list[str], labels: Array) -> dict[str, float | str]:
    fit_with_topics(texts[::20])  # Imports and compiling are not timed.
    runs, found = [], []
    for seed in SEEDS:
        (model, vectors, assigned), seconds = timed(_from_text, texts, seed)
        at_truth = model.topics.cut(int(labels.max()) + 1).assign(vectors).topic
        runs.append(
            [
                adjusted_mutual_info_score(labels, at_truth),
                adjusted_mutual_info_score(labels, assigned.topic),
                *_word_scores(
                    {topic.number: topic.words for topic in model.topics.topics}, assigned.topic, texts
                ),
                assigned.outlier.mean(),
                seconds,
            ]
        )
        found.append(assigned.topic)
    features = model.features(texts)
    same_vectors = [model.fit_topics(features, seed=seed).assign_topics(features) for seed in SEEDS]
    at_truth, at_own, cover, npmi, outliers, seconds = np.mean(runs, axis=0)
    return {
        "AMI at the true number": at_truth,
        "AMI at its own number": at_own,
        "Its number, by seed": ", ".join(str(topics.max()) for topics in found),
        "ARI between seeds, all fitted anew": _agreement(found),
        "ARI between seeds, on one model": _agreement([run["topic"].fillna(0) for run in same_vectors]),
        "Cover": cover,
        "NPMI": npmi,
        "Outliers": outliers,
        **_held_out(texts, labels),
        "Seconds from text": seconds,
    }


def _from_text(texts: list[str], seed: int = 0) -> tuple:
    model, vectors = fit_with_topics(texts, seed=seed)
    model.topics.to_frame()
    return model, vectors, model.topics.assign(vectors)


def _agreement(runs: Sequence[Array]) -> float:
    return float(np.mean([adjusted_rand_score(*pair) for pair in combinations(runs, 2)]))


def _word_scores(
    topics: Mapping[int, Sequence[str]], assigned: Array, texts: list[str]
) -> tuple[float, float]:
    """Cover and NPMI, from the whole texts. A document has a phrase if it has its words in a row."""
    spaced = [" ".join(["", *re.findall(r"\w+", text.lower()), ""]) for text in texts]
    sets = [set(text.split()) for text in spaced]
    covered, columns, lists = np.zeros(len(texts), bool), [], []
    for number, terms in topics.items():
        has = [
            [
                first in words and (first == term or f" {term} " in text)
                for words, text in zip(sets, spaced, strict=True)
            ]
            for term in terms
            for first in term.split()[:1]
        ]
        covered |= np.any(has[:3], axis=0) & (assigned == number)
        lists.append(len(columns) + np.arange(len(has)))
        columns += has
    return covered.mean(), npmi_coherence(lists, sparse.csr_matrix(np.transpose(columns)))


def _held_out(texts: list[str], labels: Array) -> dict[str, float]:
    """AMI of documents that neither the vectors nor the topics were fitted on, and of as many that were."""
    order, size = np.random.default_rng(0).permutation(len(texts)), round(HELD_OUT * len(texts))
    model = fit_with_topics([texts[row] for row in order[size:]])[0]
    held, seen = (model.assign_topics([texts[row] for row in rows]) for rows in (order[:size], order[-size:]))
    return {
        "AMI of training documents": adjusted_mutual_info_score(
            labels[order[-size:]], seen["topic"].fillna(0)
        ),
        "AMI of held-out documents": adjusted_mutual_info_score(
            labels[order[:size]], held["topic"].fillna(0)
        ),
        "Outliers among held-out documents": held["outlier"].mean(),
    }


def scale(corpora: Corpora) -> str:
    sizes = (10_000, 100_000)
    runs = [in_new_process(_reviews, corpora.source("IMDB"), size) for size in sizes]
    rows = [
        [f"{size:,}", n_topics, f"{seconds:.1f}", f"{seconds / runs[0][1]:.1f}", f"{megabytes:,.0f}"]
        for size, (n_topics, seconds, megabytes) in zip(sizes, runs, strict=True)
    ]
    return table(["IMDB reviews", "Topics", "Seconds from text", "Ratio", "Peak memory (MB)"], rows)


def _reviews(source: str, size: int) -> tuple[int, float, float]:
    texts = read_corpus(source).texts
    texts = [texts[row] for row in sample_rows(len(texts), size)]
    fit_with_topics(texts[:500])
    with watching_memory() as megabytes:
        (model, _, _), seconds = timed(_from_text, texts)
    return len(model.topics), seconds, megabytes[1]


if __name__ == "__main__":
    run_sections({"quality": quality, "scale": scale}, "topics.md", __doc__, add_options)
