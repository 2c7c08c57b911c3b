"""Every feature through Python, the commands, the served model and the pipeline, at three sizes."""

import shutil
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import yaml
from sklearn.pipeline import make_pipeline

import textsmm
from benchmarks.common import Corpora, table, timed
from benchmarks.label_peers import linear_svm, tfidf
from benchmarks.processes import run, serving
from benchmarks.wordnet import draw_documents, read_glosses
from textsmm.export import write_table

ENTRY, QUERIES, BATCH, WARM_UP = "smm", 50, 1000, 500
# What was measured, and its figure. Seconds, unless the name gives another unit.
Figures = Iterator[tuple[str, float]]


class Job(NamedTuple):
    """`folder` holds the documents as corpus.csv."""

    texts: list[str]
    labels: list[str]
    folder: Path


def _median_ms(function: Callable[[str], object], inputs: list[str]) -> float:
    return 1000 * np.median([timed(function, each)[1] for each in inputs])


def _query(text: str) -> str:
    """Its three longest words."""
    return " ".join(sorted(filter(str.isalpha, text.split()), key=len)[-3:]) or text


def scikit_learn(job: Job) -> Figures:
    model = make_pipeline(tfidf(job.texts, 1), linear_svm())
    yield "fit", timed(model.fit, job.texts, job.labels)[1]
    yield "classify", timed(model.predict, job.texts)[1]


def python(job: Job) -> Figures:
    model, seconds = timed(textsmm.TextModel.fit, job.texts, job.labels)
    yield "fit", seconds
    yield "classify", timed(model.predict, job.texts)[1]
    yield "embed", timed(model.transform, job.texts)[1]
    yield "topics", timed(model.fit_topics, job.texts)[1]
    page = job.folder / "python.html"
    yield "explore", timed(lambda: textsmm.explore(job.texts, model, labels=job.labels).save(page))[1]
    index, seconds = timed(textsmm.SearchIndex, model, job.texts)
    yield "index", seconds
    yield "search, ms", _median_ms(index.search, list(map(_query, job.texts[:QUERIES])))
    yield "duplicates", timed(textsmm.find_duplicates, job.texts)[1]


def commands(job: Job) -> Figures:
    steps = {
        "fit": "fit corpus.csv -o model.smm",
        "classify": "classify model.smm corpus.csv -o labels.csv",
        "classify one text": "classify model.smm --text river",
        "embed": "embed model.smm corpus.csv -o vectors.npy",
        "topics": "topics model.smm corpus.csv --save",
        "explore": "explore corpus.csv --model model.smm -o page.html",
        "index": "search model.smm corpus.csv river",
        "search": "search model.smm corpus.csv music",
        "duplicates": "duplicates corpus.csv",
    }
    peak = 0.0
    for feature, arguments in steps.items():
        cost = run(f"textsmm {arguments}", job.folder)
        peak = max(peak, cost.megabytes)
        print(f"{cost.megabytes:,.0f} MB", end=": ")
        yield feature, cost.seconds
    yield "largest peak, MB", peak


def pipeline(job: Job) -> Figures:
    run("textsmm init project", job.folder)
    path = job.folder / "project" / "params.yaml"
    params = yaml.safe_load(path.read_text("utf-8"))
    shutil.copy(job.folder / "corpus.csv", path.parent)
    params["corpus"]["source"], params["models"] = "corpus.csv", {ENTRY: params["models"][ENTRY]}
    path.write_text(yaml.safe_dump(params), "utf-8")
    cost = run("dvc repro", path.parent)
    yield "`dvc repro`", cost.seconds
    yield "peak, MB", cost.megabytes


def served(job: Job) -> Figures:
    if not (model := job.folder / "model.smm").exists():
        textsmm.TextModel.fit(job.texts, job.labels).save(model)
    with serving(model) as (ask, seconds):
        yield "start", seconds
        yield "classify one text, ms", _median_ms(lambda text: ask([text], "labels"), job.texts[:QUERIES])
        for feature, output in {"classify": "labels", "embed": "vectors"}.items():
            yield f"{feature} a batch", min(timed(ask, job.texts[:BATCH], output)[1] for _ in range(3))


INTERFACES = {
    "scikit-learn": scikit_learn,
    "python": python,
    "commands": commands,
    "served": served,
    "pipeline": pipeline,
}


def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the section `interfaces`")
    group.add_argument(
        "--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="WordNet 3.0's folder"
    )
    group.add_argument("--sizes", nargs="+", type=int, default=[1000, 10_000, 100_000])
    group.add_argument("--lengths", nargs="+", choices=["short", "long"], default=["short", "long"])
    group.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))


def _cell(value: float) -> str:
    return f"{value:,.{0 if value >= 10 else 1 if value >= 1 else 2 if value >= 0.01 else 3}f}"


def interfaces(corpora: Corpora) -> str:
    options, glosses = corpora.options, read_glosses(corpora.options.wordnet)
    list(python(Job(*draw_documents(glosses, WARM_UP, "long"), corpora.scratch)))  # imports and compiles
    rows: dict[tuple[str, str], list[str]] = {}
    header = ["Through", "Seconds to"]
    for length, size in product(options.lengths, options.sizes):
        header.append(f"{size:,} {length}")
        with TemporaryDirectory(dir=corpora.scratch) as folder:
            job = Job(*draw_documents(glosses, size, length), Path(folder))
            write_table({"text": job.texts, "label": job.labels}, job.folder / "corpus.csv")
            for name in options.interfaces:
                for feature, value in INTERFACES[name](job):
                    print(header[-1], name, feature, _cell(value), flush=True)
                    rows.setdefault((name, feature), []).append(_cell(value))
    lines, previous = [], None
    for (name, feature), cells in rows.items():
        lines.append(["" if name == previous else name, feature, *cells])
        previous = name
    return table(header, lines)
