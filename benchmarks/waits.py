"""Each thing that a user waits for, on the default corpus unless another is named."""

import numpy as np

import textsmm
from benchmarks.common import Corpora, table, timed
from benchmarks.processes import run
from textsmm.corpus import CorpusOptions, VocabularyOptions, prepare
from textsmm.evaluation import GaussianClassifier, cluster_runs, postprocess

COMMANDS = [
    "textsmm --help",
    "textsmm inspect api-docs",
    "textsmm fit api-docs -o api.smm",
    "textsmm embed api.smm api-docs -o vectors.npy",
    "textsmm topics api.smm api-docs",
    "textsmm search api.smm api-docs filter",
    "textsmm classify api.smm --text filter",
    "python -c 'import sklearn.svm'",
    "textsmm init project",
]


def waits(corpora: Corpora) -> str:
    folder, project = corpora.scratch, corpora.scratch / "project"
    seconds = {f"`{command}`": run(command, folder).seconds for command in COMMANDS}
    empty_cache = {"NUMBA_CACHE_DIR": str(folder / "compiled"), "XDG_CACHE_HOME": str(folder / "cache")}
    seconds["The same `fit`, the first time, which compiles"] = run(
        COMMANDS[2], folder, **empty_cache
    ).seconds
    seconds["`dvc repro`, the default pipeline"] = run("dvc repro", project).seconds
    seconds["`dvc repro` with nothing to do"] = run("dvc repro", project).seconds
    seconds["The report stage alone"] = run("dvc repro --single-item --force report", project).seconds
    imdb = CorpusOptions(source=corpora.source("IMDB"))
    seconds["Reading and counting IMDB, from xz"] = timed(
        prepare, imdb, VocabularyOptions(), folder / "counted"
    )[1]

    data = corpora["20NG paper"]
    model = textsmm.TextModel.fit_dataset(data)
    vectors = postprocess(model.estimator.transform(data.counts), "unit")
    seconds["The Gaussian classifier, 20NG paper"] = timed(
        GaussianClassifier().fit, vectors[data.train], data.labels[data.train]
    )[1]
    seconds["k-means, five runs, 20NG paper"] = timed(cluster_runs, vectors, 20)[1]
    model.save(folder / "news.smm")
    model, seconds["Loading its model"] = timed(textsmm.load, folder / "news.smm")
    assert data.texts is not None
    latency = np.median([timed(model.transform, [text])[1] for text in data.texts[-500:]])
    rows = [[what, f"{value:.2f} s" if value < 10 else f"{value:.0f} s"] for what, value in seconds.items()]
    return table(
        ["Wait", "Time"],
        [*rows, ["One post through that model, from text (median)", f"{1000 * latency:.2f} ms"]],
    )
