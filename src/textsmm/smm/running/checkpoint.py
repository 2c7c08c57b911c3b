"""Saving a fit's progress, so that a killed fit resumes to the same model."""

import time
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import joblib
import numpy as np

from textsmm.errors import InputError
from textsmm.files import atomic_path
from textsmm.smm.arrays import Counts
from textsmm.smm.running.shards import in_parts

SECONDS_BETWEEN_SAVES = 20.0


class Checkpoint:
    """The file at `path`, for the fit that has these counts and settings."""

    def __init__(self, path: str, counts: Counts, *settings: Any) -> None:
        contents = [joblib.hash((part.indptr, part.indices, part.data)) for part in in_parts(counts)]
        self.path, self.fingerprint = Path(path), joblib.hash((contents, settings))
        self.saved_at = time.monotonic()

    def load(self) -> dict[str, Any] | None:
        """The saved arrays and numbers, unless there are none or they are those of another fit."""
        if not self.path.exists():
            return None
        try:
            with np.load(self.path, allow_pickle=False) as saved:
                if saved["fingerprint"] != self.fingerprint:
                    return None
                arrays = {name: saved[name] for name in saved.files if name != "fingerprint"}
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self.path} is not a checkpoint: move it, or name another file") from error
        return {name: array if array.ndim else array.item() for name, array in arrays.items()}

    def save_if_due(self, progress: dict[str, Any]) -> None:
        if time.monotonic() - self.saved_at >= SECONDS_BETWEEN_SAVES:
            with atomic_path(self.path) as draft, draft.open("wb") as file:
                np.savez(file, fingerprint=self.fingerprint, **progress)
            self.saved_at = time.monotonic()
