"""What can be said of a corpus, and of a fitted model before any classifier."""

from typing import Any

import numpy as np

from textsmm.corpus import Dataset
from textsmm.evaluation.perplexity import completion_perplexity
from textsmm.evaluation.records import CorpusFacts, Histogram, TrainResult
from textsmm.evaluation.words import npmi_coherence, top_words
from textsmm.models.base import Model
from textsmm.models.smm import SubspaceModel
from textsmm.vectors import Array, Matrix, sample_rows


def corpus_facts(dataset: Dataset, source: str) -> CorpusFacts:
    return CorpusFacts(
        source=source,
        documents=len(dataset.labels),
        words=len(dataset.vocabulary),
        train=int(dataset.train.sum()),
        validation=int(dataset.validation.sum()),
        test=int(dataset.test.sum()),
        folds=None if dataset.folds is None else int(dataset.folds.max()) + 1,
        classes=list(dataset.classes),
        notes=list(dataset.notes),
    )


def describe_model(model: Model[Any], dataset: Dataset, vectors: Matrix) -> TrainResult:
    """Test perplexities, and either the topics or, for an SMM, its sparsity and histograms.

    An SMM's axes are arbitrary, so they are not shown as topics. The caller adds times and the curve.
    """
    result = TrainResult(dimensions=None if vectors is None else vectors.shape[1])
    if dataset.test.any():
        held_out = dataset.documents(sample_rows(np.flatnonzero(dataset.test), 2000))
        result.text_perplexity = model.perplexity(held_out)
        if model.predicts_words:
            result.perplexity = completion_perplexity(model.predict_words, held_out.counts)
    word_weights = model.word_weights()
    if word_weights is None or vectors is None:
        return result
    sample = vectors[sample_rows(np.flatnonzero(dataset.train), 5000)]
    if isinstance(model, SubspaceModel):
        result.gamma = model.solution.gamma
        result.sparsity = 1 - np.count_nonzero(word_weights) / word_weights.size
        result.basis_histogram = histogram(word_weights[:, sample_rows(word_weights.shape[1], 5000)])
        result.vector_histogram = histogram(sample)
    else:
        topics = top_words(word_weights)
        result.topic_coherence = npmi_coherence(topics, dataset.counts)
        # The most used topics come first. A model's vectors need not have a column for each topic.
        if sample.shape[1] == len(topics):
            topics = [topics[k] for k in np.argsort(-abs(sample).mean(axis=0), kind="stable")]
        result.topics = [[dataset.vocabulary[word] for word in words] for words in topics]
    return result


def histogram(values: Array, n_bins: int = 81) -> Histogram:
    """The density of the central 99.5% of the values, with maximum-likelihood fits to all of them."""
    values = np.asarray(values, dtype=float).ravel()
    reach = float(np.quantile(np.abs(values), 0.995)) or 1.0
    counts, edges = np.histogram(values, n_bins, (-reach, reach))
    median = float(np.median(values))
    return Histogram(
        edges=edges.tolist(),
        density=(counts / len(values) / np.diff(edges)).tolist(),
        mean=values.mean(),
        deviation=values.std(),
        median=median,
        laplace_scale=np.abs(values - median).mean(),
        zeros=float(np.mean(values == 0)),
    )
