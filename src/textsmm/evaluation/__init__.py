"""One evaluator for every model: arrays in, numbers out. docs/scores.md defines each score."""

from textsmm.evaluation.classification import (
    CLASSIFIERS,
    classification_scores,
    confusion,
    holm,
    make_classifier,
    paired_test,
)
from textsmm.evaluation.clustering import CLUSTERERS, choose_n_clusters, cluster_runs, clustering_scores
from textsmm.evaluation.gaussian import GaussianClassifier
from textsmm.evaluation.linear import LinearClassifier
from textsmm.evaluation.perplexity import completion_perplexity
from textsmm.evaluation.projection import fisher_directions, principal_components
from textsmm.evaluation.retrieval import precision_at_k
from textsmm.evaluation.uncertain import UncertainGaussianClassifier
from textsmm.evaluation.vectors import POSTPROCESSING, postprocess
from textsmm.evaluation.words import (
    cluster_words,
    distinctive_words,
    npmi_coherence,
    top_words,
    typical_documents,
)

__all__ = [
    "CLASSIFIERS",
    "CLUSTERERS",
    "POSTPROCESSING",
    "GaussianClassifier",
    "LinearClassifier",
    "UncertainGaussianClassifier",
    "choose_n_clusters",
    "classification_scores",
    "cluster_runs",
    "cluster_words",
    "clustering_scores",
    "completion_perplexity",
    "confusion",
    "distinctive_words",
    "fisher_directions",
    "holm",
    "make_classifier",
    "npmi_coherence",
    "paired_test",
    "postprocess",
    "precision_at_k",
    "principal_components",
    "top_words",
    "typical_documents",
]
