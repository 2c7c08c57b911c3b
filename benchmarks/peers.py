"""Fit time, embedding speed, memory and quality of SMM and its peers, each called as its library advises."""

import os
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from benchmarks.common import Corpora, score, timed, watching_memory
from textsmm.baselines.counts import as_tokens
from textsmm.baselines.lda import as_bags
from textsmm.vectors import sample_rows

KNOWN_DOCUMENTS, ASKED_DOCUMENTS = 4000, 2000


class Peer(NamedTuple):
    """`convert` is not timed. `fit(converted, K, share of the usual passes)` returns what embeds."""

    convert: Callable[[Any], Any]
    fit: Callable[[Any, int, float], Callable[[Any], Any]]
    postprocess: str = "unit"
    keeps_stop_words: bool = False


def _smm(counts: Any, size: int, _effort: float) -> Any:
    from textsmm import SMM

    return SMM(size).fit(counts).transform


def _paper_smm(counts: Any, size: int, _effort: float) -> Any:
    from textsmm import SMM

    return SMM(size, penalty="l1", gamma=10, lam=1e-4, weighting="counts").fit(counts).transform


def _svd(counts: Any, size: int, _effort: float) -> Any:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.pipeline import make_pipeline

    return (
        make_pipeline(TfidfTransformer(sublinear_tf=True), TruncatedSVD(size, random_state=0))
        .fit(counts)
        .transform
    )


def _lda(corpus: Any, size: int, effort: float) -> Any:
    from gensim.models import LdaModel
    from gensim.utils import FakeDict

    bags, n_words = corpus
    lda = LdaModel(
        bags, size, FakeDict(n_words), passes=max(1, round(10 * effort)), eval_every=0, random_state=0
    )
    return lambda corpus: lda.inference(corpus[0])[0]


def _nmf(counts: Any, size: int, effort: float) -> Any:
    from textsmm.corpus import Documents
    from textsmm.models import KINDS

    words = [str(word) for word in range(counts.shape[1])]
    nmf = KINDS["nmf"](n_components=size, passes=max(1, round(5 * effort))).fit(
        Documents(counts, vocabulary=words)
    )
    return lambda counts: nmf.transform(Documents(counts, vocabulary=words))


def _doc2vec(texts: Any, size: int, effort: float) -> Any:
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    tagged = [TaggedDocument(tokens, [row]) for row, tokens in enumerate(texts)]
    options = {"dm": 0, "min_count": 2, "alpha": 0.05, "workers": os.cpu_count()}
    model = Doc2Vec(tagged, vector_size=size, epochs=max(1, round(20 * effort)), **options)
    return lambda texts: np.array([model.infer_vector(tokens, epochs=20) for tokens in texts])


def _gibbs(texts: Any, size: int, effort: float) -> Any:
    from tomotopy import LDAModel

    lda = LDAModel(k=size, eta=0.05, seed=0)
    for tokens in filter(None, texts):
        lda.add_doc(tokens)
    with warnings.catch_warnings(action="ignore"):  # that on several cores the seed does not fix the result
        lda.train(max(1, round(200 * effort)))
    return lambda texts: np.array(
        lda.infer([lda.make_doc(tokens or ["0"]) for tokens in texts], iterations=20)[0]
    )


def _tokens(counts: Any) -> list[list[str]]:
    return list(as_tokens(counts))


def _same(counts: Any) -> Any:
    return counts


PEERS = {
    "SMM": Peer(_same, _smm, keeps_stop_words=True),
    "SMM, the paper's L1 settings": Peer(_same, _paper_smm, "none", keeps_stop_words=True),
    "TruncatedSVD": Peer(_same, _svd),
    "gensim LDA": Peer(lambda counts: (as_bags(counts), counts.shape[1]), _lda, "sqrt"),
    "gensim NMF": Peer(_same, _nmf, "sqrt"),
    "gensim Doc2Vec": Peer(_tokens, _doc2vec),
    "tomotopy LDA": Peer(_tokens, _gibbs, "sqrt"),
}


class Measurement(NamedTuple):
    fit_seconds: float
    documents_per_second: float
    added_megabytes: float
    peak_megabytes: float
    accuracy: float
    nmi: float


def measure(corpora: Corpora, corpus: str, name: str, size: int, effort: float = 1.0) -> Measurement:
    """IMDB is trained on all its reviews, labelled or not, since it is here for its size."""
    data, peer = corpora[corpus], PEERS[name]
    words = [column for column, word in enumerate(data.vocabulary) if word not in ENGLISH_STOP_WORDS]

    def converted(rows: Any) -> Any:
        return peer.convert(data.counts[rows] if peer.keeps_stop_words else data.counts[rows][:, words])

    order = np.random.default_rng(0).permutation(np.flatnonzero(data.train | (corpus == "IMDB")))
    train_rows, test_rows = (
        sample_rows(np.flatnonzero(part & (data.labels >= 0)), limit)
        for part, limit in ((data.train, KNOWN_DOCUMENTS), (data.test, ASKED_DOCUMENTS))
    )
    training, scored, warm_up = (
        converted(order),
        converted(np.concatenate([train_rows, test_rows])),
        converted(order[:200]),
    )
    peer.fit(warm_up, 5, 0.1)(warm_up)
    with watching_memory() as megabytes:
        embed, fit_seconds = timed(peer.fit, training, size, effort)
    vectors, seconds = timed(embed, scored)
    quality = score(
        vectors[: len(train_rows)],
        data.labels[train_rows],
        vectors[len(train_rows) :],
        data.labels[test_rows],
        peer.postprocess,
        2,
    )
    return Measurement(
        fit_seconds, len(vectors) / seconds, megabytes[1] - megabytes[0], megabytes[1], *quality
    )
