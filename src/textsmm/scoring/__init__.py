"""Pure functions from a dataset and one model's vectors to what the report shows.

`vectors` always has a row for every document of the dataset, and may be memory-mapped or sparse.
Only this package reads test labels.
"""

from textsmm.scoring.classify import Choice, choose_classifier, score_classification
from textsmm.scoring.cluster import choose_cluster_postprocessing, score_clustering
from textsmm.scoring.train import corpus_facts, describe_training

__all__ = [
    "Choice",
    "choose_classifier",
    "choose_cluster_postprocessing",
    "corpus_facts",
    "describe_training",
    "score_classification",
    "score_clustering",
]
