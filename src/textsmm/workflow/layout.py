"""Where a project keeps its files. `dvc.yaml` names the same paths."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from textsmm.report.outputs import COMPARISON_FILE, PAGE_FILE, SUMMARY_FILE

MODEL_FILE = "model.smm"


@dataclass(frozen=True)
class Layout:
    """A project's folders.

    `dvc exp run --temp` and `--queue` work in a copy, the `workspace`, which is then thrown away.
    The user's corpus and the MLflow store stay in the `root`. Otherwise the two are the same.
    """

    workspace: Path
    root: Path

    @classmethod
    def here(cls) -> "Layout":
        return cls(Path.cwd(), Path(os.environ.get("DVC_ROOT", ".")).resolve())

    @property
    def params(self) -> Path:
        return self.workspace / "params.yaml"

    @property
    def fingerprints(self) -> Path:
        return self.workspace / "data" / "fingerprints"

    @property
    def processed(self) -> Path:
        return self.workspace / "data" / "processed"

    @property
    def reports(self) -> Path:
        return self.workspace / "reports"

    def report_files(self) -> list[Path]:
        return [self.reports / name for name in (PAGE_FILE, SUMMARY_FILE, COMPARISON_FILE)]

    def report_key(self) -> str:
        return hashlib.sha256(self.report_files()[0].read_bytes()).hexdigest()

    def checkpoint(self, key: str) -> Path:
        return self.workspace / "data" / "checkpoints" / f"{key}.npz"

    def trained(self, key: str) -> Path:
        return self.workspace / "data" / "trained" / key

    def model(self, key: str) -> Path:
        return self.workspace / "data" / "models" / key

    def clusters(self, key: str) -> Path:
        return self.workspace / "data" / "clusters" / key
