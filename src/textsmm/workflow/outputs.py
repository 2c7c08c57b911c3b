"""The files that one stage leaves for the next."""

from pathlib import Path
from typing import TypeVar

from textsmm.evaluation.records import ClassifyResult, ClusterResult, ModelResult, Record, TrainResult
from textsmm.files import atomic_path
from textsmm.workflow.layout import Layout
from textsmm.workflow.params import Entry, Params

RecordT = TypeVar("RecordT", bound=Record)
_FILES: dict[type[Record], str] = {
    TrainResult: "train.json",
    ClassifyResult: "classify.json",
    ClusterResult: "cluster.json",
}


def write_record(record: Record, folder: Path) -> Path:
    path = folder / _FILES[type(record)]
    with atomic_path(path) as draft:
        draft.write_text(record.model_dump_json(), encoding="utf-8")
    return path


def read_record(kind: type[RecordT], folder: Path) -> RecordT:
    return kind.model_validate_json((folder / _FILES[kind]).read_bytes())


def model_result(entry: Entry, trained: Path, model: Path, clusters: Path) -> ModelResult:
    train = read_record(TrainResult, trained)
    return ModelResult(
        name=entry.name,
        kind=entry.recipe.kind,
        params=entry.recipe.params() | train.chosen,
        supervised=entry.recipe.model_class.supervised,
        pretrained=entry.recipe.model_class.pretrained or bool(entry.recipe.pretrained_files(train.chosen)),
        sweep=entry.sweep,
        is_entry=entry.sweep is None,
        train=train,
        classify=read_record(ClassifyResult, model),
        cluster=read_record(ClusterResult, clusters),
    )


def gather(params: Params, layout: Layout) -> list[tuple[Entry, ModelResult]]:
    """The results of what `params.yaml` names, whatever else earlier runs left behind."""
    found = {
        key: (entry, model_result(entry, layout.trained(key), layout.model(key), layout.clusters(key)))
        for key, entry in params.models.items()
    }
    # A point that has an entry's very name gets that entry's row, so that no name comes twice.
    for key, point in sorted(params.points.items(), key=lambda item: item[1].name not in params.models):
        folder = layout.model(key)
        if (same := params.same_entry(point)) is None:
            found[key] = point, model_result(point, folder, folder, folder)
            continue
        result = found[same.key][1]
        if result.sweep is not None:  # Another point has the entry's own row.
            result = result.model_copy(update={"name": point.name, "is_entry": False})
            found[key] = same, result
        result.sweep = point.sweep
        own = read_record(TrainResult, folder)
        result.train.validation_accuracy = own.validation_accuracy
        result.train.validation_perplexity = own.validation_perplexity
    return list(found.values())
