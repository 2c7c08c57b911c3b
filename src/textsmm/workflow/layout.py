"""Where a project keeps its files. `dvc.yaml` names the same paths."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from textsmm.corpus import CorpusOptions
from textsmm.errors import InputError
from textsmm.report.outputs import COMPARISON_FILE, PAGE_FILE, SUMMARY_FILE

MODEL_FILE, SCORES_FILE = "model.smm", "scores.json"
_IN_DATA = ("checkpoints", "clusters", "fingerprints", "models", "processed", "trained")
_OUTPUT_FOLDERS = (*(f"data/{name}" for name in _IN_DATA), "reports", "mlartifacts")
_OWN_FILES = ("dvc.lock", "dvc.yaml", "mlflow.db", "params.yaml", "stage.sh")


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

    def without_outputs(self, corpus: CorpusOptions) -> CorpusOptions:
        """The corpus, less the project's own files where they lie in its folder."""
        for key in ("source", "test_source", "vocabulary_file", "labels_file"):
            written = getattr(corpus, key) or ""
            path = Path(os.path.realpath(self.root / os.path.expanduser(written)))  # noqa: PTH111
            for name in _OUTPUT_FOLDERS:
                if path.is_relative_to((self.root / name).resolve()):
                    problem = f"{written} is in {name}/, an output folder: move it to data/raw/"
                    raise InputError(f"params.yaml: corpus.{key}: {problem}")
        return corpus.skipping(self.root / name for name in (*_OUTPUT_FOLDERS, *_OWN_FILES))

    def checkpoint(self, key: str) -> Path:
        return self.workspace / "data" / "checkpoints" / f"{key}.npz"

    def trained(self, key: str) -> Path:
        return self.workspace / "data" / "trained" / key

    def model(self, key: str) -> Path:
        return self.workspace / "data" / "models" / key

    def clusters(self, key: str) -> Path:
        return self.workspace / "data" / "clusters" / key


def report_files(folder: Path) -> list[Path]:
    return [folder / name for name in (PAGE_FILE, SUMMARY_FILE, COMPARISON_FILE)]


def report_key(folder: Path) -> str:
    return hashlib.sha256((folder / PAGE_FILE).read_bytes()).hexdigest()
