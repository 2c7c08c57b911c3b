"""Keeping the experiment that people open: one finished, unchanging row for each result.

DVC skips stages that are up to date, and those log nothing. So the rows are made here, from the
stages' files, and are known by a hash of the params and scores: a repeat adds none, and a deleted
database is filled again.
"""

import json
import os
import re
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from textsmm.corpus import Dataset
from textsmm.evaluation.records import ModelResult
from textsmm.textmodel.alignment import are_numbered
from textsmm.workflow import store
from textsmm.workflow.layout import MODEL_FILE, Layout, report_files, report_key
from textsmm.workflow.params import Entry, Params, digest
from textsmm.workflow.searching import read_search_facts
from textsmm.workflow.stage_log import send_stage_runs, stage_log, unsent

Found = list[tuple[Entry, ModelResult]]
_DESCRIPTION, _FINISHED = "mlflow.note.content", "attributes.status = 'FINISHED'"


def publish(found: Found, params: Params, layout: Layout) -> None:
    receipt, added = layout.root / ".dvc" / "tmp" / "mlflow-receipt", 0
    if unsent(layout.root) or not (receipt.exists() and receipt.read_text() == _state(found, params, layout)):
        from textsmm.workflow.tracking import lock, optional_tracking

        added = -1
        # Queued experiments finish side by side, with most of their rows in common.
        with optional_tracking(), lock(layout.root, "rows"):
            added = Publisher(params, layout).publish(found)
            receipt.write_text(_state(found, params, layout) or "")
    if added >= 0:
        print(
            f"MLflow experiment {store.experiment_name()}: {added} added, {len(found) - added} logged before."
        )


def _state(found: Found, params: Params, layout: Layout) -> str | None:
    """While this stays the same the embedded store is up to date, and MLflow need not even be imported."""
    database = layout.root / "mlflow.db"
    if store.server_uri() or not database.exists():
        return None
    place = [str(database), database.stat().st_mtime_ns, store.experiment_name()]
    results = [result.model_dump_json() for _, result in found]
    return digest([place, params.data_params(), results, report_key(layout.reports)])


class Publisher:
    def __init__(self, params: Params, layout: Layout) -> None:
        from textsmm.workflow.tracking import Experiment

        self.models, self.stages = Experiment(layout.root), Experiment(layout.root, stages=True)
        self.params, self.layout, self.dataset = params, layout, Dataset.load(layout.processed)
        self.corpus = (layout.fingerprints / "corpus").read_text()
        options = params.corpus.model_dump(mode="json", exclude_defaults=True)
        # Accuracies compare on the same documents and splits. Perplexities need the same words too.
        self.keys = {
            "corpus.key": digest([self.corpus, options])[:8],
            "vocabulary.key": digest(self.dataset.vocabulary)[:8],
        }

    def publish(self, found: Found) -> int:
        """Add the rows that are missing, and return their number. One that was deleted stays so."""
        send_stage_runs(self.layout.root)
        client, added = self.models.client, 0
        keys = [self._key(result) for _, result in found]
        for half in list(self.models.runs("attributes.status != 'FINISHED' AND tags.`result.key` LIKE '%'")):
            # A kill left it. On a team's server, a row that is not ours may still be in the making.
            if not store.server_uri() or half.data.tags["result.key"] in keys:
                client.delete_run(half.info.run_id)
        rows = {row.data.tags.get("result.key"): row for row in self.models.runs(_FINISHED)}
        for key, (entry, result) in zip(keys, found, strict=True):
            if (row := rows.get(key)) is None:
                self._add_row(key, entry, result)
                added += 1
            elif result.sweep and not row.data.tags.get("sweep") and row.info.lifecycle_stage == "active":
                client.set_tag(row.info.run_id, "sweep", result.sweep)
                if perplexity := result.train.validation_perplexity:
                    client.log_metric(row.info.run_id, "validation_perplexity", perplexity)
        if (bm25 := read_search_facts(self.layout.processed).bm25) and self._key(bm25) not in rows:
            self._add_bm25(bm25)

        note = client.get_experiment(self.models.id).tags.get(_DESCRIPTION)
        table, report = store.table_link(self.models.id), f"[the latest report]({self.report_link})"
        if note is None:
            note = f"One row for each model: [the scores side by side]({table}), {report}."
        # The rest of the description is the user's to change.
        client.set_experiment_tag(
            self.models.id, _DESCRIPTION, re.sub(r"\[the latest report\]\(#[^)]*\)", report, note)
        )
        labelled = any(result.classify.accuracy is not None for _, result in found)
        shared = ["corpus.key"] if labelled or bm25 else self.keys
        search = " AND ".join(f"tags.`{tag}` = '{self.keys[tag]}'" for tag in shared)
        view = store.scores_view(
            search, labelled=labelled, several=self.dataset.label_matrix is not None, judged=bool(bm25)
        )
        client.set_experiment_tag(self.models.id, *view)
        return added

    def _key(self, result: ModelResult) -> str:
        # Times differ on every run, validation perplexity comes and goes with a sweep, and stored rows of
        # the same result may have no calibration error.
        passing = ("_seconds", "validation_perplexity", "calibration_error")
        scores = {name: f"{v:.6g}" for name, v in result.metrics().items() if not name.endswith(passing)}
        scores |= {f"at {p.labels_per_class}": f"{p.accuracy:.6g}" for p in result.classify.learning_curve}
        return digest([result.name, self.keys, self.params.data_params() | result.params, scores])

    def _add_bm25(self, result: ModelResult) -> None:
        """The rival in search, which is no entry and has no model file."""
        row = store.RunRecord(
            result.name, self.keys | {"result.key": self._key(result), "model": result.name}
        )
        row.params = {name: str(value) for name, value in (self.params.data_params() | result.params).items()}
        row.points = [(name, value, row.started, 0) for name, value in result.metrics().items()]
        row.status, row.ended = "FINISHED", row.started
        self.models.write(row)

    def _add_row(self, key: str, entry: Entry, result: ModelResult) -> None:
        from textsmm.report.confusion import confusion_png

        row, folder = self._row(key, entry, result), self.layout.model(entry.key)
        run, model_file, uri = self.models.write(row), folder / MODEL_FILE, None
        with TemporaryDirectory() as scratch:
            Path(scratch, "result.json").write_text(result.model_dump_json(indent=2), encoding="utf-8")
            Path(scratch, "corpus.json").write_text(json.dumps(self.params.data_params(), indent=2))
            if picture := confusion_png(result.classify, self.dataset.classes):
                Path(scratch, "confusion.png").write_bytes(picture)
            files = [*Path(scratch).iterdir(), *folder.glob("*.csv")]
            if model_file.exists():
                if self.dataset.tokenizer is not None or not are_numbered(self.dataset.vocabulary):
                    uri = self.models.log_model(run, entry.key, model_file, row.params)
                else:  # Trained on counts without words, it cannot be sent texts.
                    files.append(model_file)
                    uri = f"{self.models.client.get_run(run).info.artifact_uri}/{MODEL_FILE}"
                # The row's own copy never changes. In the project's store it is a path from the project.
                row.tags["model_file"] = uri.removeprefix(f"{self.layout.root.as_uri()}/")
            row.status = "FINISHED"
            self.models.write(row, files, skip=len(row.points))

    def _row(self, key: str, entry: Entry, result: ModelResult) -> store.RunRecord:
        """A run that lasts as long as the fit did, with the curve spread over that time."""
        newest_first = list(
            self.stages.runs(f"tags.`entry.key` = '{self.params.entry_key(entry)}' AND {_FINISHED}")
        )
        stage_runs = {run.data.tags["stage"]: run.info.run_id for run in reversed(newest_first)}
        links = [f"[{stage}]({self._link(run)})" for stage, run in stage_runs.items()]
        tags = {
            "result.key": key,
            "model": result.name,
            "sweep": result.sweep,
            "supervised": str(result.supervised),
            "pretrained": str(result.pretrained),
            "dvc.experiment": os.environ.get("DVC_EXP_NAME"),
            _DESCRIPTION: f"[The report]({self.report_link})."
            + f" Stage runs: {', '.join(links)}" * bool(links),
            **{f"stage_run.{stage}": run for stage, run in stage_runs.items()},
        }
        used = {
            "classify.postprocess": result.classify.postprocess,
            "cluster.postprocess": result.cluster.postprocess,
            "gamma_used": result.train.gamma and f"{result.train.gamma:.4g}",
        }
        params = self.params.data_params() | result.params | {name: v for name, v in used.items() if v}
        row = store.RunRecord(result.name, self.keys | {name: v for name, v in tags.items() if v})
        row.params = {name: str(value) for name, value in params.items()}
        seconds, curve = result.metrics().get("fit_seconds", 0), result.train.curve
        row.ended = row.started + seconds
        row.points = [(name, value, row.ended, 0) for name, value in result.metrics().items()]
        for number, (step, value) in enumerate(curve, 1):
            row.points.append(("objective", value, row.started + seconds * number / len(curve), step))
        for point in result.classify.learning_curve:
            row.points.append(
                ("accuracy_by_labels_per_class", point.accuracy, row.ended, point.labels_per_class)
            )
        return row

    @cached_property
    def report_link(self) -> str:
        """The report is logged here if its own stage's run is not in this store."""
        key = report_key(self.layout.reports)
        query = f"tags.`report.key` = '{key}' AND {_FINISHED}"
        if not any(self.stages.runs(query)):
            with stage_log(self.layout.root, "report", {"stage": "report", "report.key": key}) as log:
                log.artifacts(*report_files(self.layout.reports))
            send_stage_runs(self.layout.root)
        return self._link(next(self.stages.runs(query)).info.run_id, "/artifacts/report.html")

    def _link(self, stage_run: str, page: str = "") -> str:
        return f"#/experiments/{self.stages.id}/runs/{stage_run}{page}?workflowType=machine_learning"
