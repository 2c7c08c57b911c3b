"""One evaluator for every model: its scores, their records, and tuning. docs/scores.md defines each score."""

from typing import TYPE_CHECKING

from textsmm.lazy import on_first_use

if TYPE_CHECKING:
    from textsmm.classifiers.estimator import GaussianClassifier as GaussianClassifier
    from textsmm.evaluation.classification import classification_scores as classification_scores
    from textsmm.evaluation.classification import confusion as confusion
    from textsmm.evaluation.classification import holm as holm
    from textsmm.evaluation.classification import paired_test as paired_test
    from textsmm.evaluation.clustering import choose_n_clusters as choose_n_clusters
    from textsmm.evaluation.clustering import cluster_runs as cluster_runs
    from textsmm.evaluation.clustering import clustering_scores as clustering_scores
    from textsmm.evaluation.perplexity import completion_perplexity as completion_perplexity
    from textsmm.evaluation.projection import fisher_directions as fisher_directions
    from textsmm.evaluation.projection import principal_components as principal_components
    from textsmm.evaluation.retrieval import precision_at_k as precision_at_k
    from textsmm.evaluation.scorer import score as score
    from textsmm.evaluation.words import cluster_words as cluster_words
    from textsmm.evaluation.words import distinctive_words as distinctive_words
    from textsmm.evaluation.words import npmi_coherence as npmi_coherence
    from textsmm.evaluation.words import top_words as top_words
    from textsmm.evaluation.words import typical_documents as typical_documents
    from textsmm.vectors import postprocess as postprocess

on_first_use(__name__)  # So that reading a record does not wait for scikit-learn.
