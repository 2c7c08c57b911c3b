"""The stages of `dvc.yaml`. Each imports what it needs late, since every stage is a new process.

A stage writes only to `out`, an empty draft of its output folder.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from textsmm.corpus import Dataset, prepare
from textsmm.evaluation.records import ClassifyResult, ClusterResult, ModelResult, TrainResult
from textsmm.workflow.entries import Entry
from textsmm.workflow.fingerprints import point_stamp, write_fingerprints
from textsmm.workflow.layout import SCORES_FILE, Layout, report_files, report_key
from textsmm.workflow.outputs import Trained, gather, write_record
from textsmm.workflow.params import Params, in_params
from textsmm.workflow.project import upgrade_project
from textsmm.workflow.stage_log import StageLog, stage_log

if TYPE_CHECKING:
    from textsmm.workflow.training import Trainer


@dataclass(frozen=True)
class Stages:
    layout: Layout
    params: Params

    def check(self, out: Path) -> None:
        """Reading the params has already validated them."""
        write_fingerprints(self.params, out)

    def preprocess(self, out: Path) -> None:
        with self._tracked("preprocess") as log:
            dataset = prepare(self.params.corpus, self.params.vocabulary, out)
            sizes = {
                "documents": len(dataset),
                "words": len(dataset.vocabulary),
                "classes": len(dataset.classes),
            }
            sizes |= {part: int(getattr(dataset, part).sum()) for part in ("train", "validation", "test")}
            print(*dataset.notes, ", ".join(f"{name}: {size:,}" for name, size in sizes.items()), sep="\n")
            log.metrics(sizes)
            log.artifacts(out / "dataset.json")
            with in_params():
                for entry in self.params.models.values():
                    entry.recipe.check(dataset, f"models.{entry.name}")

    def train(self, key: str, out: Path) -> None:
        entry = self.params.models[key]
        with self._tracked("train", entry) as log:
            self._train(entry, self._dataset(), Trained(out), log)

    def classify(self, key: str, out: Path) -> None:
        entry = self.params.models[key]
        with self._tracked("classify", entry) as log:
            from textsmm.workflow.assessment import classify

            _keep(classify(entry, self._dataset(), Trained(self.layout.trained(key)), out), out, log)
            log.artifacts(*out.glob("*.csv"))

    def cluster(self, key: str, out: Path) -> None:
        entry = self.params.models[key]
        with self._tracked("cluster", entry) as log:
            from textsmm.workflow.assessment import cluster

            result = cluster(entry, self._dataset(), Trained(self.layout.trained(key)))
            _keep(result, out, log)

    def sweep(self, key: str, out: Path) -> None:
        """The points that differ only in settings that the matrix of `dvc.yaml` lacks. Mostly that is one."""
        stamps = {point.key: point_stamp(self.params, point, self.layout) for point in self.params.grid[key]}
        files = {name: self.layout.model(name) / "point.json" for name in stamps}
        current = {name for name, file in files.items() if file.exists() and file.read_text() == stamps[name]}
        for point in self.params.grid[key]:
            (folder := out / Path(point.key).relative_to(key)).mkdir(exist_ok=True)
            if point.key in current and len(current) < len(stamps):  # With nothing new, the run was forced.
                for file in self.layout.model(point.key).iterdir():
                    if file.is_file():
                        shutil.copy(file, folder)
            else:
                self._point(point, folder)
                (folder / "point.json").write_text(stamps[point.key])

    def _point(self, point: Entry, out: Path) -> None:
        """All three steps in one process, keeping the results and the model but not the vectors."""
        if twin := self.params.twin(point):
            from textsmm.workflow.tuning import has_validation_labels

            print(f"This point is the entry {twin.name}, which is not trained again.")
            dataset, result = self._dataset(), TrainResult()
            if not has_validation_labels(dataset):  # The one score that a point needs and an entry lacks.
                with self._tracked("sweep", point) as log:
                    result.validation_perplexity = self._trainer(point, dataset, log).choose([])[1].perplexity
            write_record(result, out)
            return
        with self._tracked("sweep", point) as log, TemporaryDirectory(dir=out) as scratch:
            from textsmm.workflow.assessment import classify, cluster

            dataset, trained = self._dataset(), Trained(Path(scratch))
            write_record(self._train(point, dataset, trained, log, record_in=out), trained.folder)
            _keep(classify(point, dataset, trained, out), out, log)
            _keep(cluster(point, dataset, trained), out, log)

    def report(self, out: Path) -> None:
        with self._tracked("report") as log:
            from textsmm.evaluation.description import corpus_facts
            from textsmm.report import write_report

            results = [result for _, result in gather(self.params, self.layout)]
            facts = corpus_facts(self._dataset(), self.params.corpus.source)
            write_report(results, facts, out, quoted=self.params.report.quoted)
            (out / SCORES_FILE).write_text(json.dumps({result.name: _headline(result) for result in results}))
            log.metrics({"models": len(results)})
            log.tags({"report.key": report_key(out)})
            log.artifacts(*report_files(out))

    def publish(self) -> None:
        from textsmm.report import print_summary
        from textsmm.workflow.publishing import publish

        found = gather(self.params, self.layout)
        publish(found, self.params, self.layout)
        upgrade_project(self.layout.workspace)
        print_summary([result for _, result in found], Path(self.layout.reports.name))

    def _dataset(self) -> Dataset:
        return Dataset.load(self.layout.processed)

    def _trainer(self, entry: Entry, dataset: Dataset, log: StageLog) -> "Trainer":
        from textsmm.workflow.training import Trainer

        compute = self.params.compute
        runtime = {"cluster": compute.dask, "n_jobs": compute.threads, "verbose": sys.stderr.isatty()}
        return Trainer(entry, dataset, runtime, log)

    def _train(
        self, entry: Entry, dataset: Dataset, trained: Trained, log: StageLog, record_in: Path | None = None
    ) -> TrainResult:
        checkpoint = self.layout.checkpoint(entry.key) if self.params.compute.checkpoints else None
        result = self._trainer(entry, dataset, log).train(trained, checkpoint)
        log.params({f"chosen.{key}": value for key, value in result.chosen.items()})
        _keep(result, record_in or trained.folder, log)
        return result

    @contextmanager
    def _tracked(self, stage: str, entry: Entry | None = None) -> Iterator[StageLog]:
        params, tags = self.params.data_params(), {"stage": stage}
        if entry:
            params |= entry.recipe.params()
            tags |= {"model": entry.name, "entry.key": self.params.entry_key(entry)}
        with stage_log(self.layout.root, f"{stage} {entry.name}" if entry else stage, tags) as log:
            log.params(params)
            yield log


def _headline(result: ModelResult) -> dict[str, float]:
    """The score to choose by and the test score. `dvc exp show` has a column for each of each model."""
    scores = result.metrics()
    name = "accuracy" if "accuracy" in scores else "perplexity"
    shown = {"validation": f"validation_{name}", name: name}
    return {column: round(scores[score], 4) for column, score in shown.items() if score in scores}


def _keep(record: TrainResult | ClassifyResult | ClusterResult, folder: Path, log: StageLog) -> None:
    """Write a result, and log it with its scores."""
    part = {TrainResult: "train", ClassifyResult: "classify", ClusterResult: "cluster"}[type(record)]
    metrics = ModelResult.model_validate({"name": "", "kind": "", part: record}).metrics()
    log.artifacts(write_record(record, folder))
    log.metrics(metrics)
    shown = ("accuracy", "nmi", "fit_seconds", "embed_seconds")
    if line := ", ".join(f"{name} {metrics[name]:.4g}" for name in shown if name in metrics):
        print(line)
