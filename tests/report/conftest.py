import base64
import gzip
import json
import re
from collections import Counter
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from textsmm.classifiers import Features
from textsmm.corpus import Dataset, count_corpus
from textsmm.evaluation.clusters import score_clustering
from textsmm.evaluation.description import describe_model
from textsmm.evaluation.embedder import Embedder
from textsmm.evaluation.records import ModelResult
from textsmm.evaluation.scorer import score
from textsmm.explorer.contents import Collection
from textsmm.models import KINDS
from textsmm.models.recipe import Recipe
from textsmm.textmodel import TextModel
from textsmm.topics import fit_topics


@pytest.fixture(scope="session")
def planted():
    """A dataset whose class c favours the words 5c to 5c + 4, with vectors and the basis that made them."""

    def make(classes=("a", "b", "c"), n_documents=240, word="word", text="text"):
        rng = np.random.default_rng(0)
        rows, n_classes = np.arange(n_documents), len(classes)
        labels = rows % n_classes
        basis = np.kron(np.eye(n_classes), np.ones(5))
        counts = sparse.csr_matrix(rng.poisson(0.1 + basis[labels]), dtype=np.float32)
        vectors = (np.eye(n_classes)[labels] + 0.4 * rng.normal(size=(n_documents, n_classes))).astype("f")
        dataset = Dataset(
            ids=[f"{text} id {row}" for row in rows],
            texts=[f"{text} {row}" for row in rows],
            labels=labels,
            classes=list(classes),
            counts=counts,
            vocabulary=[f"{word}{column}" for column in range(5 * n_classes)],
            tokenizer=None,
            notes=[text],
            train=rows < 0.7 * n_documents,
            validation=rows < 0.2 * n_documents,
            test=rows >= 0.7 * n_documents,
        )
        return dataset, vectors, basis

    return make


@pytest.fixture(scope="session")
def score_classification():
    """Fit and score a classifier of given vectors, as the classify stage does for a kind without a file."""

    def run(dataset, vectors, classifier="gaussian", postprocess="none", variances=None, predictions=None):
        class Given(Embedder):
            def _compute(self, rows, without):
                return Features(dataset.documents(labels=True), vectors, variances, predictions)[rows]

        model = TextModel(KINDS["lda"](), dataset.vocabulary)
        recipe = Recipe.model_construct(classifier=classifier, postprocess=postprocess)
        embedder = Given(model.kind, dataset)
        return score(model.fit_classifier(dataset, recipe, embedder, validate=True), dataset, embedder)

    return run


@pytest.fixture(scope="session")
def describe_training():
    """Describe a model that has the given word weights."""

    def run(dataset, vectors, word_weights, subspace=False, predict_words=None):
        model = KINDS["smm" if subspace else "lda"]()
        model.word_weights = lambda: word_weights
        model.estimator = SimpleNamespace(solution_=SimpleNamespace(gamma=None))
        model.predict_words, model.predicts_words = predict_words, predict_words is not None
        return describe_model(model, dataset, vectors)

    return run


@pytest.fixture(scope="session")
def assess(score_classification, describe_training):
    def run(name, dataset, vectors, basis, kind="smm", **fields):
        train = describe_training(dataset, vectors, word_weights=basis, subspace=kind == "smm")
        train.fit_seconds, train.curve = float(len(name)), [(1, 1.0), (2, 3.0)]
        classify, cluster = score_classification(dataset, vectors), score_clustering(dataset, vectors)
        return ModelResult(name=name, kind=kind, train=train, classify=classify, cluster=cluster, **fields)

    return run


@pytest.fixture(scope="session")
def paper_results(planted, assess):
    """The grid of the paper's Figure 1, where each point's accuracy spells out its settings."""
    base, results = assess("base", *planted()), []
    for penalty in ("l1", "l2"):
        for step, gamma in enumerate((1e-4, 1, 10, 100)):
            for size in (100, 200, 300):
                point = base.model_copy(deep=True, update={"name": f"p{len(results)}", "sweep": penalty})
                point.params = {
                    "penalty": penalty,
                    "gamma": gamma,
                    "n_components": size,
                    "lam": 1e-4,
                    "seed": 0,
                }
                point.params |= {"weighting": "counts", "solver": "fast", "postprocess": "none"}
                point.params |= {"classifier": "gaussian", "clustering": "kmeans"}
                point.classify.accuracy = int(penalty[1]) / 10 + step / 100 + size / 100_000
                point.cluster.nmi = point.classify.accuracy + 0.5
                results.append(point)
    return results


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = Counter(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, text):
        self.text += text


@pytest.fixture(scope="session")
def read_page():
    return Page


@pytest.fixture(scope="session")
def themed():
    """Documents on three themes, with their topics. Each theme has its own words, label and month."""
    themes = {
        "pets": "cat dog kitten puppy leash collar purr bark",
        "money": "bank loan stock bond interest credit debt market",
        "space": "orbit rocket moon planet comet launch galaxy lander",
    }
    rng, names = np.random.default_rng(0), list(themes)
    codes = np.repeat([0, 1, 2], [120, 80, 40])
    texts = [" ".join(rng.choice(themes[names[code]].split(), 12)) for code in codes]
    vectors = (np.eye(3, 6)[codes] + 0.1 * rng.normal(size=(240, 6))).astype("f")
    vectorizer, counts = count_corpus(texts)
    columns = {"Label": [names[code] for code in codes], "sent": [f"202{code}-03-01" for code in codes]}
    collection = Collection([f"d{row}" for row in range(240)], texts, columns, vectors)
    return collection, fit_topics(vectors, counts, vectorizer.vocabulary, 3)


@pytest.fixture(scope="session")
def unpack():
    """The data in an explorer's page."""
    return lambda html: json.loads(gzip.decompress(base64.b64decode(re.search('gzip">(.*?)<', html)[1])))
