"""What each score is called, what it means and how it is printed, wherever it is shown."""

from typing import NamedTuple

BLANK = "–"


class Score(NamedTuple):
    name: str
    unit: str
    meaning: str
    lower_is_better: bool = False

    @property
    def heading(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    @property
    def scale(self) -> int:
        return 100 if self.unit == "%" else 1


_TOGETHER = "occur together, as normalised pointwise mutual information: from −1 (never) to 1 (always)."
SCORES = {
    "accuracy": Score("Accuracy", "%", "The share of test documents that get exactly their own labels."),
    "validation_accuracy": Score(
        "Validation accuracy", "%", "Accuracy on documents held out of training. Choose settings by this."
    ),
    "micro_f1": Score("Micro F1", "%", "Precision and recall in one figure, over all documents' labels."),
    "macro_f1": Score("Macro F1", "%", "Precision and recall in one figure, each class counting alike."),
    "log_loss": Score("Log loss", "", "The cost of giving the true class a low probability.", True),
    "calibration_error": Score(
        "Calibration error", "", "How far a label's probability is from how often it is right.", True
    ),
    "precision_at_10": Score("Precision at 10", "%", "How many of a document's 10 nearest have its class."),
    "nmi": Score("NMI", "", "Normalised mutual information: how well clusters match classes, from 0 to 1."),
    "ari": Score("ARI", "", "Adjusted Rand index: how well clusters match classes, from 0 (chance) to 1."),
    "purity": Score("Purity", "", "The share of documents that are in their cluster's commonest class."),
    "cluster_coherence": Score("Cluster coherence", "NPMI", f"How often a cluster's top words {_TOGETHER}"),
    "topic_coherence": Score("Topic coherence", "NPMI", f"How often a topic's top words {_TOGETHER}"),
    "perplexity": Score("Perplexity", "", "Surprise at half of a test document, given the other half.", True),
    "text_perplexity": Score("Text perplexity", "", "Surprise at whole test texts, read word by word.", True),
    "validation_perplexity": Score(
        "Validation perplexity", "", "Perplexity on documents held out of training. Choose by this.", True
    ),
    "sparsity": Score("Sparsity", "%", "The share of an SMM's basis that is exactly zero."),
    "ndcg_at_10": Score(
        "nDCG at 10", "%", "How near the top the relevant documents come, by the vectors alone or by BM25."
    ),
    "recall_at_100": Score("Recall at 100", "%", "The share of the relevant documents in the first 100."),
    "combined_ndcg_at_10": Score(
        "Combined nDCG at 10", "%", "By words and vectors, as the search command ranks."
    ),
    "combined_recall_at_100": Score("Combined recall at 100", "%", "Recall by words and vectors."),
    "validation_ndcg_at_10": Score(
        "Validation nDCG at 10", "%", "Combined, or by BM25, on the dev queries. Choose a model by this."
    ),
    "fit_seconds": Score("Fit", "s", "The time of the final fit and its classifier, without tuning.", True),
    "embed_seconds": Score("Embed", "s", "The time to turn every document into a vector.", True),
}
#: What the page says of a table's columns, by their headings.
MEANINGS = {
    "K": "The number of dimensions in each document's vector.",
    "Classifier": "What labels the documents and, in small print, how the vectors were scaled first.",
    "Against the leader": "Whether the gap to the most accurate model is more than luck, by McNemar's test "
    "on the same documents, with Holm's correction and a level of 5%.",
    **{
        score.heading: score.meaning + " Lower is better." * score.lower_is_better
        for score in SCORES.values()
    },
}


def format_score(metric: str, value: float | None) -> str:
    """A score, to as many digits as it deserves."""
    if value is None:
        return BLANK
    if metric.endswith("seconds"):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"
    if metric.endswith("perplexity"):
        return f"{value:,.{0 if value >= 100 else 1}f}"
    return f"{100 * value:.1f}" if SCORES[metric].unit == "%" else f"{value:.3f}"
