"""SMM's time and memory beside those of LSA: scikit-learn's TruncatedSVD of sublinear tf-idf."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.pipeline import make_pipeline

from benchmarks.common import Corpora, best_in_turn, in_new_process, table, timed, watching_memory
from benchmarks.quality import lsa, split_dataset
from textsmm import SMM, TextModel

SIZES = (50, 400, 1000)


def against_lsa(corpora: Corpora) -> str:
    """The best of five, taken in turns. From text, LSA counts with scikit-learn's vectoriser."""
    rows = []
    for name in ["20NG", "Stack Overflow", "IMDB"]:
        data = split_dataset(corpora, name)
        counts, texts = data.counts[:][data.train], list(data.texts or [])[:20_000]
        smm, peer = SMM().fit(counts), lsa().fit(counts)
        model, counter = (
            TextModel(smm, data.vocabulary, data.tokenizer),
            CountVectorizer(vocabulary=data.vocabulary, dtype=counts.dtype),
        )
        pairs = {
            "fit": (partial(SMM().fit, counts), partial(lsa().fit, counts)),
            "embed counts": (partial(smm.transform, counts), partial(peer.transform, counts)),
            "embed texts": (
                partial(model.transform, texts),
                partial(make_pipeline(counter, peer).transform, texts),
            ),
        }
        for job, pair in pairs.items():
            ours, theirs = best_in_turn(*pair, rounds=2 if len(data) > 50_000 else 5)
            size = len(texts) if job == "embed texts" else counts.shape[0]
            rows.append(
                [f"{name}: {job}", f"{size:,}", f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"]
            )
    return table(["K = 100", "Documents", "SMM, s", "LSA, s", "SMM's time over LSA's"], rows)


def _costs(model: Any, warm_up: Any, counts: Any) -> tuple[float, float, float]:
    """The seconds to fit and to embed, and the megabytes that the fit adds."""
    warm_up.fit(counts[:300]).transform(counts[:300])
    with watching_memory() as megabytes:
        seconds = timed(model.fit, counts)[1]
    return seconds, *best_in_turn(partial(model.transform, counts), rounds=3), megabytes[1] - megabytes[0]


def dimensions(corpora: Corpora) -> str:
    """LSA is spared the stop words, which makes it quicker."""
    data, rows = corpora["20NG paper"], []
    counts = data.counts[data.train]
    content = counts[:, [word not in ENGLISH_STOP_WORDS for word in data.vocabulary]]
    for size in SIZES:
        ours = in_new_process(_costs, SMM(size), SMM(5), counts)
        theirs = in_new_process(_costs, lsa(size), lsa(5), content)
        cells = zip(ours, theirs, np.divide(ours, theirs), (".1f", ".3f", ",.0f"), strict=True)
        rows.append([f"{size:,}", *(f"{a:{form}} / {b:{form}} = {ratio:.2f}" for a, b, ratio, form in cells)])
        print(*rows[-1], sep="; ", flush=True)
    return table(["K", "Fit, s", "Embed, s", "Memory added, MB"], rows)
