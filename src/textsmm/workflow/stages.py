"""The stages of `dvc.yaml`. Each imports what it needs late, since every stage is a new process.

A stage writes only to `out`, an empty draft of its output folder.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from textsmm.corpus import Dataset, prepare
from textsmm.evaluation.records import ClassifyResult, ClusterResult, ModelResult, TrainResult
from textsmm.models.recipe import Recipe
from textsmm.workflow.fingerprints import point_stamp, write_fingerprints
from textsmm.workflow.layout import SCORES_FILE, Layout, report_files, report_key
from textsmm.workflow.outputs import gather, write_record
from textsmm.workflow.params import Entry, Params, in_params
from textsmm.workflow.project import upgrade_project
from textsmm.workflow.searching import read_search_facts, write_search_facts
from textsmm.workflow.stage_log import StageLog, stage_log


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
            searched = write_search_facts(dataset, self.params.corpus, out)
            sizes |= {} if searched.near_duplicates is None else {"near_duplicates": searched.near_duplicates}
            print(
                *dataset.notes,
                *searched.notes,
                ", ".join(f"{name}: {size:,}" for name, size in sizes.items()),
                sep="\n",
            )
            log.metrics(sizes)
            log.artifacts(out / "dataset.json")
            with in_params():
                for entry in self.params.models.values():
                    entry.recipe.check(dataset, f"models.{entry.name}")

    def train(self, key: str, out: Path) -> None:
        entry = self.params.models[key]
        with self._tracked("train", entry) as log:
            _keep(self._train(entry, self._dataset(), out, log), out, log)

    def classify(self, key: str, out: Path) -> None:
        entry = self.params.models[key]
        with self._tracked("classify", entry) as log:
            from textsmm.workflow.training import classify

            _keep(classify(self._running(entry), self._dataset(), self.layout.trained(key), out), out, log)
            log.artifacts(*out.glob("*.csv"))

    def cluster(self, key: str, out: Path) -> None:
        entry = self.params.models[key]
        with self._tracked("cluster", entry) as log:
            from textsmm.workflow.training import cluster

            result = cluster(entry.recipe, self._dataset(), self.layout.trained(key))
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
        from textsmm.workflow.training import classify, cluster, validate_only

        dataset = self._dataset()
        with self._tracked("sweep", point) as log, TemporaryDirectory(dir=out) as scratch:
            if same := self.params.same_entry(point):
                print(f"This point is the entry {same.name}, so it only needs its validation score.")
                _keep(validate_only(self._running(point), dataset), out, log)
                return
            _keep(self._train(point, dataset, Path(scratch), log), out, log)
            _keep(classify(self._running(point), dataset, Path(scratch), out), out, log)
            _keep(cluster(point.recipe, dataset, Path(scratch)), out, log)

    def report(self, out: Path) -> None:
        with self._tracked("report") as log:
            from textsmm.evaluation.description import corpus_facts
            from textsmm.report import write_report
            from textsmm.workflow.exploring import write_explorer

            found, dataset = gather(self.params, self.layout), self._dataset()
            results, facts = [result for _, result in found], corpus_facts(dataset, self.params.corpus.source)
            searched = read_search_facts(self.layout.processed)
            facts.near_duplicates, facts.bm25 = searched.near_duplicates, searched.bm25
            facts.notes += searched.notes
            # It holds the documents' text, so it stays out of MLflow, which may be a team's server.
            explored = write_explorer(found, dataset, facts.title, self.layout, out)
            write_report(results, facts, out, quoted=self.params.report.quoted, explored=explored)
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
        bm25 = read_search_facts(self.layout.processed).bm25
        print_summary([result for _, result in found], Path(self.layout.reports.name), bm25)

    def _dataset(self) -> Dataset:
        return Dataset.load(self.layout.processed)

    def _running(self, entry: Entry) -> Recipe:
        compute = self.params.compute
        checkpoint = self.layout.checkpoint(entry.key) if compute.checkpoints else None
        return entry.recipe.running(compute.runtime(entry.recipe) | {"checkpoint": checkpoint})

    def _train(self, entry: Entry, dataset: Dataset, out: Path, log: StageLog) -> TrainResult:
        from textsmm.workflow.training import train

        judgements = read_search_facts(self.layout.processed).judgements
        result = train(self._running(entry), dataset, out, log, judgements, swept=entry.sweep is not None)
        log.params({f"chosen.{key}": value for key, value in result.chosen.items()})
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
    tested = "micro_f1" if "micro_f1" in scores else name
    if name == "perplexity" and "validation_ndcg_at_10" in scores:
        name, tested = "ndcg_at_10", "combined_ndcg_at_10"
    shown = {"validation": f"validation_{name}", tested: tested}
    return {column: round(scores[score], 4) for column, score in shown.items() if score in scores}


def _keep(record: TrainResult | ClassifyResult | ClusterResult, folder: Path, log: StageLog) -> None:
    """Write a result, and log it with its scores."""
    part = {TrainResult: "train", ClassifyResult: "classify", ClusterResult: "cluster"}[type(record)]
    metrics = ModelResult.model_validate({"name": "", "kind": "", part: record}).metrics()
    log.artifacts(write_record(record, folder))
    log.metrics(metrics)
    shown = ("micro_f1", "accuracy", "nmi", "fit_seconds", "embed_seconds")
    if line := ", ".join(f"{name} {metrics[name]:.4g}" for name in shown if name in metrics):
        print(line)
