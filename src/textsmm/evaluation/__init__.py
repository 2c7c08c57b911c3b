"""One evaluator for every model: its scores, their records, and tuning. docs/scores.md defines each score."""

from textsmm.lazy import on_first_use

# Imported on first use, so that reading a record does not wait for scikit-learn.
_EXPORTS = {
    "classifiers.estimator": ("GaussianClassifier",),
    "evaluation.classification": ("classification_scores", "confusion", "holm", "paired_test"),
    "evaluation.clustering": ("choose_n_clusters", "cluster_runs", "clustering_scores"),
    "evaluation.perplexity": ("completion_perplexity",),
    "evaluation.projection": ("fisher_directions", "principal_components"),
    "evaluation.retrieval": ("precision_at_k",),
    "evaluation.scorer": ("score",),
    "evaluation.words": (
        "cluster_words",
        "distinctive_words",
        "npmi_coherence",
        "top_words",
        "typical_documents",
    ),
    "vectors": ("postprocess",),
}
_HOMES = {name: home for home, names in _EXPORTS.items() for name in names}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
