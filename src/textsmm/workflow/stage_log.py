"""A stage's own MLflow run, written by a second process.

MLflow takes seconds to import and a server may stall. A process of its own keeps both away from the
stage's clock and memory, and outlives a stage that is killed long enough to say so.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from textsmm.errors import interruption


class StageLog:
    """Sends one JSON line for each event. Nothing that goes wrong in tracking reaches the stage."""

    def __init__(self, events: IO[bytes], ready: IO[bytes]) -> None:
        self._events, self._ready = events, ready

    def params(self, params: Mapping[str, Any]) -> None:
        self.send(params=params)

    def tags(self, tags: Mapping[str, str]) -> None:
        self.send(tags=tags)

    def metrics(self, metrics: Mapping[str, float | None], step: int = 0) -> None:
        self.send(metrics=metrics, step=step, time=time.time())

    def artifacts(self, *paths: Path) -> None:
        self.send(artifacts=[str(path) for path in paths])

    def wait_until_idle(self) -> None:
        """Let the tracker finish importing, so that it takes no core from work that is timed."""
        self._ready.read()

    def send(self, **event: Any) -> None:
        with suppress(BrokenPipeError):
            self._events.write(json.dumps(event, default=float).encode() + b"\n")


@contextmanager
def stage_log(root: Path, stage: str, tags: Mapping[str, str]) -> Iterator[StageLog]:
    """Track the block as a run named `stage`, which ends FINISHED, FAILED or KILLED."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "textsmm.workflow.tracking", str(root)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        process_group=0,  # Ctrl-C is for the stage; the tracker stays to record it.
    ) as tracker:
        assert tracker.stdin and tracker.stdout
        log = StageLog(tracker.stdin, tracker.stdout)
        log.send(name=stage, tags=tags)
        try:
            yield log
        except BaseException as error:
            log.send(status="KILLED" if interruption(error) else "FAILED")
            raise
        log.send(status="FINISHED")
