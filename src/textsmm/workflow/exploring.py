"""The explorer of the pipeline's best model."""

from pathlib import Path

from textsmm.corpus import Dataset
from textsmm.evaluation.records import ModelResult
from textsmm.explorer import explore_dataset
from textsmm.report.outputs import EXPLORER_FILE
from textsmm.report.ranking import by_validation
from textsmm.workflow.layout import MODEL_FILE, Layout
from textsmm.workflow.params import Entry
from textsmm.workflow.stored import reopen


def write_explorer(
    found: list[tuple[Entry, ModelResult]], dataset: Dataset, title: str, layout: Layout, out: Path
) -> str | None:
    """Write it for the best of the models whose vectors can be mapped, and return that model's name."""
    entries = {result.name: entry for entry, result in found}
    for result in by_validation([result for _, result in found]):
        entry = entries[result.name]
        kind, is_point = entry.recipe.model_class, entry.sweep is not None
        # A point of a sweep keeps no vectors, so they must come from its file.
        if kind.sparse or not kind.has_vectors or (is_point and not kind.has_file):
            continue
        file = layout.model(entry.key) / MODEL_FILE
        model, stored = reopen(entry.recipe, dataset, layout.trained(entry.key), file)
        if page := explore_dataset(model, model.embedder(dataset) if is_point else stored, title):
            page.save(out / EXPLORER_FILE)
            return result.name
    return None
