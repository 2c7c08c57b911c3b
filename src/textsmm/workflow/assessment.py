"""Classifying and clustering what the train stage left."""

from collections import Counter
from pathlib import Path

from textsmm.corpus import Dataset
from textsmm.report.results import ClassifyResult, ClusterResult, TrainResult
from textsmm.report.scoring import score_classification, score_clustering
from textsmm.textmodel.tables import write_table
from textsmm.workflow.entries import Entry
from textsmm.workflow.layout import MODEL_FILE
from textsmm.workflow.outputs import Trained, read_record


def _postprocess(entry: Entry, trained: Trained) -> str:
    return str(
        read_record(TrainResult, trained.folder).chosen.get("postprocess", entry.treatment.postprocess)
    )


def classify(entry: Entry, dataset: Dataset, trained: Trained, out: Path) -> ClassifyResult:
    """Score the entry's classifier, and write the confusion table and, for an SMM, the model file."""
    vectors, model, postprocess = trained.read("vectors"), trained.subspace(), _postprocess(entry, trained)
    if entry.kind.supervised and dataset.folds is not None:
        # Each prediction is from a model trained without that fold.
        result = score_classification(
            dataset, None, classifier="own", predictions=trained.read("predictions")
        )
        result.classifier, result.postprocess = entry.classifier, postprocess
    else:
        result = score_classification(
            dataset,
            vectors,
            classifier=entry.classifier,
            postprocess=postprocess,
            predictions=trained.read("predictions"),
            supervised=entry.kind.supervised,
            variances=trained.read("variances"),
            prior_precision=model.estimator.lam_ if model else 1.0,
        )
    if result.truth:
        tally = sorted(Counter(zip(result.truth, result.predictions, strict=True)).items())
        table = {
            "true": [dataset.classes[true] for (true, _), _ in tally],
            "predicted": [
                dataset.classes[predicted] if predicted >= 0 else "" for (_, predicted), _ in tally
            ],
            "documents": [count for _, count in tally],
        }
        write_table(table, out / "confusion.csv")
    if model is not None:
        documents = dataset.documents(labels=True)
        assert documents.labels is not None
        method = result.postprocess or postprocess.replace("best", "unit")
        model.fit_classifier(
            documents.counts, documents.labels, dataset.classes, postprocess=method, vectors=vectors
        )
        model.save(out / MODEL_FILE)
    return result


def cluster(entry: Entry, dataset: Dataset, trained: Trained) -> ClusterResult:
    model = trained.subspace()
    return score_clustering(
        dataset,
        trained.read("vectors"),
        method=entry.treatment.clustering,
        postprocess=_postprocess(entry, trained),
        n_clusters=entry.treatment.n_clusters,
        basis=model.estimator.components_ if model else None,
        assignments=trained.read("assignments"),
        supervised=entry.kind.supervised,
    )
