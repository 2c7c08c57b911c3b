"""Training an entry, a point of a sweep or a row in MLflow again, on all documents."""

import json
import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from textsmm.corpus import CorpusOptions, VocabularyOptions, prepare
from textsmm.errors import InputError
from textsmm.models.recipe import Recipe
from textsmm.report.outputs import FINDINGS_FILE
from textsmm.textmodel import TextModel
from textsmm.validation import unknown
from textsmm.workflow.layout import Layout
from textsmm.workflow.params import Params, load_params


def refit(name: str) -> TextModel:
    """`name` is as in the closing table, or a run's id. The project is the current folder."""
    layout = Layout.here()
    params = load_params(layout.params)
    entries = {entry.name: entry for entry in (*params.points.values(), *params.models.values())}
    if name in entries:
        recipe = _as_scored(entries[name].recipe, name, layout.reports / FINDINGS_FILE)
    elif re.fullmatch("[0-9a-f]{32}", name):
        params, recipe = _row(name, params, layout.root)
    else:
        raise InputError(unknown(f"entry, sweep point or MLflow run {name!r:.80}", name, entries))
    if not recipe.model_class.has_file:
        raise InputError(f"{name} is of the kind {recipe.kind}, which has no model file")
    # Folds pool the test documents with the rest, also where the source sets them apart.
    corpus = layout.without_outputs(params.corpus.model_copy(update={"folds": 2}))
    with TemporaryDirectory(prefix=".draft-", dir=layout.root) as scratch:
        dataset = replace(prepare(corpus, params.vocabulary, scratch), folds=None)
        return TextModel.fit_dataset(dataset, recipe, runtime=params.compute.runtime(recipe))


def _as_scored(recipe: Recipe, name: str, findings: Path) -> Recipe:
    """With the choices of the last run, if that was of these settings."""
    try:
        for result in json.loads(findings.read_bytes())["results"] if findings.exists() else ():
            if result["name"] == name and result["params"] == recipe.params() | result["train"]["chosen"]:
                return _chosen(result)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{findings} is damaged: delete it and run `dvc repro`") from error
    return recipe


def _chosen(result: dict[str, Any]) -> Recipe:
    """From a `ModelResult` as JSON, since one of an earlier release has other fields."""
    settings = {
        key: value for key, value in result["params"].items() if key not in ("tune", "tune_documents")
    }
    return Recipe.read(
        settings | {"postprocess": result["classify"]["postprocess"] or settings["postprocess"]}
    )


def _row(run: str, params: Params, root: Path) -> tuple[Params, Recipe]:
    """The row's own corpus and vocabulary, which `params.yaml` may have left behind."""
    from textsmm.workflow.tracking import read_row

    texts, files = read_row(root, run)
    if (logged := files.get("corpus.json")) is None:  # A row of 0.2.0 has its params only as strings.
        newer = "vocabulary.strip_html"  # 0.2.0 counted tags as words, with no setting for it.
        logged, texts = params.data_params() | {newer: False}, texts | {newer: "False"}
        for key in sorted(key for key in texts | logged if key.startswith(("corpus.", "vocabulary."))):
            if str(logged.get(key)) != str(texts.get(key)):
                raise InputError(f"run {run} had `{key}: {texts.get(key, 'null')}`: set that in params.yaml")
    sections: dict[str, dict[str, Any]] = {"corpus": {}, "vocabulary": {}}
    for name, value in logged.items():
        section, _, key = name.partition(".")
        if section in sections:
            sections[section][key] = value
    corpus, vocabulary = CorpusOptions(**sections["corpus"]), VocabularyOptions(**sections["vocabulary"])
    return replace(params, corpus=corpus, vocabulary=vocabulary), _chosen(files["result.json"])
