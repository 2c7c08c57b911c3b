"""What the stages find out about a model, as JSON-able records. A score that cannot be had is `None`."""

from pathlib import PurePath
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from textsmm.models import KINDS

Param = bool | int | float | str | None


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="strings")


class Histogram(Record):
    """A density over equal bins, and the parameters of the Gaussian and Laplace fits to the same values."""

    edges: list[float]
    density: list[float]
    mean: float
    deviation: float
    median: float
    laplace_scale: float
    zeros: float


class TrainResult(Record):
    """`curve` holds (iteration, objective). `validation_*` are those that tuning and sweeps choose by."""

    fit_seconds: float | None = None
    embed_seconds: float | None = None
    curve: list[tuple[int, float]] = []
    dimensions: int | None = None
    sparsity: float | None = None
    gamma: float | None = None
    perplexity: float | None = None
    text_perplexity: float | None = None
    validation_perplexity: float | None = None
    validation_accuracy: float | None = None
    ndcg_at_10: float | None = None
    recall_at_100: float | None = None
    combined_ndcg_at_10: float | None = None
    combined_recall_at_100: float | None = None
    validation_ndcg_at_10: float | None = None
    trials: int = 0
    chosen: dict[str, Param] = {}
    topics: list[list[str]] = []
    topic_coherence: float | None = None
    basis_histogram: Histogram | None = None
    vector_histogram: Histogram | None = None
    notes: list[str] = []


class ClassScore(Record):
    name: str
    documents: int
    precision: float | None
    recall: float | None


class CurvePoint(Record):
    """The mean accuracy over draws of so many labels for each class, and the worst and the best draw's."""

    labels_per_class: int
    accuracy: float
    lowest: float
    highest: float


class ClassifyResult(Record):
    """`truth` and `predictions` are class codes of the scored documents, the same ones for every model.

    Where a document may have several labels, those are empty, there is a `micro_f1`, and `accuracy` is the
    share of documents that get exactly their labels.
    """

    classifier: str | None = None
    postprocess: str | None = None
    strength: float = 1.0
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    majority_accuracy: float | None = None
    micro_f1: float | None = None
    macro_f1: float | None = None
    log_loss: float | None = None
    calibration_error: float | None = None
    precision_at_10: float | None = None
    validation_accuracy: float | None = None
    classifier_seconds: float = 0.0
    documents: int = 0
    classes: Annotated[list[ClassScore], Field(repr=False)] = []
    learning_curve: list[CurvePoint] = []
    truth: Annotated[list[int], Field(repr=False)] = []
    predictions: Annotated[list[int], Field(repr=False)] = []
    notes: list[str] = []

    def most_missed(self, limit: int) -> list[ClassScore]:
        """Every class in order or, of more than `limit`, those whose documents are missed most often."""
        if len(self.classes) <= limit:
            return self.classes
        return sorted(self.classes, key=lambda row: -row.documents * (1 - (row.recall or 0)))[:limit]


class Excerpt(Record):
    id: str
    text: str


class Cluster(Record):
    """`label` is the commonest class among the labelled members, and `share` is its part of them."""

    size: int
    words: list[str]
    name: str | None = None
    cohesion: float | None = None
    typical: list[Excerpt] = []
    label: str | None = None
    share: float | None = None


class DocumentMap(Record):
    """A sample of documents in two dimensions. `groups` are class codes, or else cluster numbers."""

    groups: list[int]
    by_class: bool
    pca: list[tuple[float, float]]
    fisher: list[tuple[float, float]] = []


class ClusterResult(Record):
    method: str | None = None
    postprocess: str | None = None
    nmi: float | None = None
    nmi_std: float | None = None
    ari: float | None = None
    purity: float | None = None
    cluster_coherence: float | None = None
    clusters: Annotated[list[Cluster], Field(repr=False)] = []
    map: Annotated[DocumentMap | None, Field(repr=False)] = None
    notes: list[str] = []


class ModelResult(Record):
    """One entry of `params.yaml`, or one point of the sweep named `sweep`, or both."""

    name: str
    kind: str
    params: dict[str, Param] = {}
    supervised: bool = False
    pretrained: bool = False
    sweep: str | None = None
    is_entry: bool = False
    train: TrainResult = TrainResult()
    classify: ClassifyResult = ClassifyResult()
    cluster: ClusterResult = ClusterResult()

    def metrics(self) -> dict[str, float]:
        """Every score and time that is not blank, by the names used in the summary, DVC and MLflow."""
        found = {
            name: value
            for part in (self.classify, self.cluster, self.train)
            for name, value in part
            if isinstance(value, float)
        }
        if "fit_seconds" in found:
            found["fit_seconds"] += self.classify.classifier_seconds
        return {name: found[name] for name in METRICS if name in found}

    @property
    def is_smm(self) -> bool:
        return self.kind in KINDS and KINDS[self.kind].subspace

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(self.train.notes + self.classify.notes + self.cluster.notes))


SEARCH_METRICS = (
    "ndcg_at_10",
    "recall_at_100",
    "combined_ndcg_at_10",
    "combined_recall_at_100",
    "validation_ndcg_at_10",
)
METRICS = (
    *("accuracy", "nmi", "accuracy_low", "accuracy_high", "macro_f1", "log_loss", "precision_at_10"),
    *("nmi_std", "ari", "purity", "cluster_coherence", "topic_coherence", "perplexity", "sparsity"),
    *("text_perplexity", "micro_f1", "calibration_error"),
    *("validation_accuracy", "validation_perplexity", "fit_seconds", "embed_seconds"),
    *SEARCH_METRICS,
)


class CorpusFacts(Record):
    """`source` is as written in `params.yaml`. `train` includes `validation`.

    `near_duplicates` counts test documents that have one in training. `bm25` has the scores of plain BM25,
    if the corpus has judged queries.
    """

    source: str
    documents: int
    words: int
    train: int
    validation: int = 0
    test: int
    folds: int | None = None
    classes: list[str] = []
    near_duplicates: int | None = None
    bm25: ModelResult | None = None
    notes: list[str] = []

    @property
    def title(self) -> str:
        """The source without its folders, which mean nothing to the reader of a report."""
        return PurePath(self.source).name or self.source


class Findings(Record):
    """All that a report is made from. It is saved beside the report as `results.json`."""

    corpus: CorpusFacts
    results: list[ModelResult]
    quoted: str | None = None
    hardware: str = ""
