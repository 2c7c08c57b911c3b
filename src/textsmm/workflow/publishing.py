"""Keeping the experiment that people open: one finished, unchanging row for each result.

DVC skips stages that it has seen before, and those log nothing. So the rows are made here, from the
stages' files, and are known by a hash of the params and scores: a repeat adds none, and a deleted
database is filled again.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from textsmm.corpus import Dataset
from textsmm.evaluation.records import ModelResult
from textsmm.textmodel.columns import are_numbered
from textsmm.workflow import store
from textsmm.workflow.entries import Entry
from textsmm.workflow.layout import MODEL_FILE, Layout
from textsmm.workflow.params import Params, digest

if TYPE_CHECKING:
    from textsmm.workflow.tracking import Experiment


def publish(found: list[tuple[Entry, ModelResult]], params: Params, layout: Layout) -> None:
    receipt, added = layout.root / ".dvc" / "tmp" / "mlflow-receipt", 0
    with store.optional_tracking():
        if not (receipt.exists() and receipt.read_text() == _state(found, params, layout)):
            from textsmm.workflow.tracking import Experiment

            models = Experiment(layout.root, store.MODELS_EXPERIMENT)
            stages = Experiment(layout.root, store.STAGES_EXPERIMENT)
            publisher = Publisher(models, stages, params, layout)
            # Queued experiments finish side by side, with most of their rows in common.
            with models.lock("rows"):
                publisher.close_dead_runs()
                added = publisher.add_rows(found)
                publisher.point_to_logged_models()
                publisher.add_report()
                publisher.set_view(found)
                state = _state(found, params, layout)
                if state and not any(stages.runs("attributes.status = 'RUNNING'")):
                    receipt.write_text(state)
        print(
            f"MLflow experiment {store.MODELS_EXPERIMENT}: {added} added, {len(found) - added} already there."
        )


def _state(found: list[tuple[Entry, ModelResult]], params: Params, layout: Layout) -> str | None:
    """While this stays the same the embedded store is up to date, and MLflow need not even be imported."""
    database = layout.root / "mlflow.db"
    if store.server_uri() or not database.exists():
        return None
    results = [result.model_dump_json() for _, result in found]
    return digest(
        [str(database), database.stat().st_mtime_ns, params.data_params(), results, layout.report_key()]
    )


@dataclass(frozen=True)
class Publisher:
    models: "Experiment"
    stages: "Experiment"
    params: Params
    layout: Layout

    @cached_property
    def reads_texts(self) -> bool:
        dataset = Dataset.load(self.layout.processed)
        return dataset.tokenizer is not None or not are_numbered(dataset.vocabulary)

    @cached_property
    def corpus(self) -> str:
        return (self.layout.fingerprints / "corpus").read_text()

    @cached_property
    def corpus_key(self) -> str:
        """Rows that share this were scored on the same documents and splits."""
        return digest([self.corpus, self.params.corpus.model_dump(mode="json", exclude_defaults=True)])[:8]

    def close_dead_runs(self) -> None:
        """A killed stage stays on record. Half a row is removed, and then made again."""
        for experiment in (self.stages, self.models):
            for run in experiment.dead_runs():
                experiment.client.set_terminated(run, "KILLED")
        for row in self.models.runs("attributes.status != 'FINISHED' AND attributes.status != 'RUNNING'"):
            if "result.key" in row.data.tags:
                self.models.client.delete_run(row.info.run_id)

    def add_rows(self, found: list[tuple[Entry, ModelResult]]) -> int:
        rows = {
            row.data.tags.get("result.key"): row for row in self.models.runs("attributes.status = 'FINISHED'")
        }
        added = 0
        for entry, result in found:
            params = self.params.data_params() | result.params
            # Times differ on every run, and validation perplexity comes and goes with a sweep.
            scores = {
                name: f"{value:.6g}"
                for name, value in result.metrics().items()
                if not name.endswith("_seconds") and name != "validation_perplexity"
            }
            key = digest([result.name, self.corpus, params, scores])
            if key not in rows:
                self._add_row(key, entry, result, params)
                added += 1
                continue
            run, tags = rows[key].info.run_id, rows[key].data.tags
            if "corpus.key" not in tags:
                self.models.client.set_tag(run, "corpus.key", self.corpus_key)
            if result.sweep and tags.get("sweep") != result.sweep:
                self.models.client.set_tag(run, "sweep", result.sweep)
                self.models.log_metrics(run, {"validation_perplexity": result.train.validation_perplexity})
        return added

    def _add_row(self, key: str, entry: Entry, result: ModelResult, params: dict[str, Any]) -> None:
        folder = self.layout.model(entry.key)
        model_file, stage_runs = folder / MODEL_FILE, self._stage_runs(entry)
        links = [f"[{stage}]({self._link(run)})" for stage, run in sorted(stage_runs.items())]
        tags = {
            "result.key": key,
            "model": result.name,
            "sweep": result.sweep,
            "corpus.key": self.corpus_key,
            "supervised": str(result.supervised),
            "pretrained": str(result.pretrained),
            "dvc.experiment": os.environ.get("DVC_EXP_NAME"),
            "mlflow.note.content": f"Stage runs: {', '.join(links)}" if links else None,
            **{f"stage_run.{stage}": run for stage, run in stage_runs.items()},
        }
        run = self.models.start(result.name, {name: value for name, value in tags.items() if value})
        used = {
            "classify.postprocess": result.classify.postprocess,
            "cluster.postprocess": result.cluster.postprocess,
            "gamma_used": result.train.gamma and f"{result.train.gamma:.4g}",
        }
        self.models.log_params(run, params | {name: value for name, value in used.items() if value})
        self.models.log_metrics(run, result.metrics())
        self.models.log_curve(run, "objective", result.train.curve, result.train.fit_seconds or 0)
        self.models.client.log_dict(run, result.model_dump(mode="json"), "result.json")
        self.models.log_files(run, folder.glob("*.csv"))
        if model_file.exists():
            if self.reads_texts:
                self.models.log_model(run, entry.key.replace(".", "_"), model_file, params)
            else:  # Trained on counts without words, it cannot take the texts that a served model is sent.
                self.models.log_files(run, [model_file])
            self._tag_model_file(run)
        self.models.client.set_terminated(run)

    def point_to_logged_models(self) -> None:
        """Rows of version 0.1.0 name a file under `data/`, which later runs replace."""
        for row in list(self.models.runs("tags.model_file LIKE 'data/%'")):
            self._tag_model_file(row.info.run_id)

    def _tag_model_file(self, run: str) -> None:
        """The row's own copy never changes. In the project's store it is a path from the project's folder."""
        uri = f"{self.models.model_folder(run)}/{MODEL_FILE}".removeprefix(f"{self.layout.root.as_uri()}/")
        self.models.client.set_tag(run, "model_file", uri)

    def _stage_runs(self, entry: Entry) -> dict[str, str]:
        """The latest finished run of each of the entry's stages."""
        key = self.params.entry_key(entry)
        newest_first = list(
            self.stages.runs(f"tags.`entry.key` = '{key}' AND attributes.status = 'FINISHED'")
        )
        return {run.data.tags["stage"]: run.info.run_id for run in reversed(newest_first)}

    def add_report(self) -> None:
        """Link the experiment to the report, logging it if its own stage did not."""
        key = self.layout.report_key()
        logged = next(
            self.stages.runs(f"tags.`report.key` = '{key}' AND attributes.status = 'FINISHED'"), None
        )
        if logged:
            run = logged.info.run_id
        else:
            run = self.stages.start("report", {"stage": "report", "report.key": key})
            self.stages.log_files(run, self.layout.report_files())
            self.stages.client.set_terminated(run)
        table, report = store.table_link(self.models.id), self._link(run, "/artifacts/report.html")
        note = f"One row for each model: [the scores side by side]({table}), [the latest report]({report})."
        self.models.client.set_experiment_tag(self.models.id, "mlflow.note.content", note)

    def set_view(self, found: list[tuple[Entry, ModelResult]]) -> None:
        labelled = any(result.classify.accuracy is not None for _, result in found)
        view = store.scores_view(self.corpus_key, labelled=labelled)
        self.models.client.set_experiment_tag(self.models.id, *view)

    def _link(self, stage_run: str, page: str = "") -> str:
        return f"#/experiments/{self.stages.id}/runs/{stage_run}{page}?workflowType=machine_learning"
