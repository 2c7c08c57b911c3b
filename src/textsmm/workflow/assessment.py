"""Classifying and clustering what the train stage left."""

from collections import Counter
from pathlib import Path

from textsmm.corpus import Dataset
from textsmm.evaluation.clusters import score_clustering
from textsmm.evaluation.records import ClassifyResult, ClusterResult, HeldOutChoices, TrainResult
from textsmm.evaluation.scorer import score_classification
from textsmm.export import write_table
from textsmm.workflow.entries import Entry
from textsmm.workflow.layout import MODEL_FILE
from textsmm.workflow.outputs import Trained, read_record


def _choices(entry: Entry, trained: Trained) -> HeldOutChoices:
    return read_record(TrainResult, trained.folder).held_out or HeldOutChoices.fixed(entry.recipe.postprocess)


def classify(entry: Entry, dataset: Dataset, trained: Trained, out: Path) -> ClassifyResult:
    """Score the entry's classifier, and write the confusion table and, for an SMM, the model file."""
    vectors, model, choices = trained.read("vectors"), trained.subspace(), _choices(entry, trained)
    result = score_classification(
        dataset,
        vectors,
        classifier=entry.recipe.classifier,
        postprocess=choices.postprocess,
        strength=choices.strength,
        predictions=trained.read("predictions"),
        supervised=entry.recipe.model_class.supervised,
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
        method = result.postprocess or choices.postprocess.replace("best", "unit")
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
        method=entry.recipe.clustering,
        postprocess=_choices(entry, trained).cluster_postprocess,
        n_clusters=entry.recipe.n_clusters,
        basis=model.estimator.components_ if model else None,
        assignments=trained.read("assignments"),
        supervised=entry.recipe.model_class.supervised,
    )
