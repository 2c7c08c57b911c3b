"""A stage's own MLflow run.

Importing MLflow takes longer than most stages do. So a stage keeps its run in a folder, and `publish` sends
them all at once. Only a long stage sends its own as it goes, so that its curve can be watched.
"""

import json
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

from filelock import FileLock, Timeout

from textsmm.errors import interruption
from textsmm.files import atomic_path
from textsmm.workflow import store

LIVE_AFTER_SECONDS, SECONDS_BETWEEN_SENDS = 15.0, 5.0


@dataclass
class StageLog:
    root: Path
    folder: Path
    run: store.RunRecord
    _due: float = field(default_factory=lambda: perf_counter() + LIVE_AFTER_SECONDS)
    points_sent: int = 0

    def params(self, params: Mapping[str, Any]) -> None:
        self.run.params |= {name: str(value) for name, value in params.items()}

    def tags(self, tags: Mapping[str, str]) -> None:
        self.run.tags |= tags

    def artifacts(self, *paths: Path) -> None:
        (self.folder / "artifacts").mkdir(exist_ok=True)
        for path in paths:
            shutil.copy(path, self.folder / "artifacts")

    def metrics(self, metrics: Mapping[str, float | None], step: int = 0) -> None:
        self.run.points += [
            (name, float(v), time.time(), step) for name, v in metrics.items() if v is not None
        ]
        if perf_counter() >= self._due:
            self._due = float("inf")  # A store that fails is not tried again.
            self.save()
            from textsmm.workflow.tracking import Experiment, optional_tracking

            with optional_tracking():
                Experiment(self.root, stages=True).write(self.run, skip=self.points_sent)
                self.points_sent, self._due = len(self.run.points), perf_counter() + SECONDS_BETWEEN_SENDS

    def save(self) -> None:
        self.run.ended = time.time()
        with atomic_path(self.folder / "run.json") as draft:
            draft.write_text(json.dumps(vars(self.run)))


@contextmanager
def stage_log(root: Path, name: str, tags: Mapping[str, str]) -> Iterator[StageLog]:
    """Track the block as a run, which ends FINISHED, FAILED or KILLED."""
    run = store.RunRecord(name, dict(tags))
    log = StageLog(root, _outbox(root) / f"{run.started:.3f}-{run.key}", run)
    try:
        with FileLock(log.folder / "lock"):  # The system frees it when the process ends, however it does.
            log.save()
            try:
                yield log
                run.status = "FINISHED"
            except BaseException as error:
                run.status = "KILLED" if interruption(error) else "FAILED"
                raise
            finally:
                log.save()
    finally:
        if log.points_sent:
            from textsmm.workflow.tracking import optional_tracking

            with optional_tracking():
                send_stage_runs(root)


def unsent(root: Path) -> list[Path]:
    return sorted(_outbox(root).glob("*/run.json"))


def send_stage_runs(root: Path) -> None:
    """Send the runs of the stages that have ended. One that never said how was killed."""
    from textsmm.workflow.tracking import Experiment

    experiment = Experiment(root, stages=True)
    for file in unsent(root):
        with suppress(Timeout), FileLock(file.with_name("lock"), blocking=False):
            if file.exists():  # Another process may just have sent it.
                run = store.RunRecord(**json.loads(file.read_bytes()))
                run.status = run.status.replace("RUNNING", "KILLED")
                experiment.write(run, sorted(file.parent.glob("artifacts/*")))
            shutil.rmtree(file.parent, ignore_errors=True)


def _outbox(root: Path) -> Path:
    return root / ".dvc" / "tmp" / "stage-runs"
