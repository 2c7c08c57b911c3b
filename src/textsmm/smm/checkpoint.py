"""Saving a fit's progress, so that a killed fit resumes to the same model."""

import os
import time
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from textsmm.errors import InputError
from textsmm.files import atomic_path
from textsmm.smm.fast import Progress

SECONDS_BETWEEN_SAVES = 20.0


class Checkpoint:
    """The file at `path`, for the fit whose data and settings have this `fingerprint`."""

    def __init__(self, path: str | os.PathLike[str], fingerprint: str) -> None:
        self.path, self.fingerprint, self.saved_at = Path(path), fingerprint, time.monotonic()

    def load(self) -> Progress | None:
        """The saved progress, unless there is none or it is that of another fit."""
        if not self.path.exists():
            return None
        try:
            with np.load(self.path, allow_pickle=False) as saved:
                if saved["fingerprint"] != self.fingerprint:
                    return None
                arrays = {name: saved[name] for name in saved.files if name != "fingerprint"}
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{self.path} is not a checkpoint: move it, or name another file") from error
        return Progress(**{**arrays, "step": int(arrays["step"])})

    def save_if_due(self, progress: Progress) -> None:
        if time.monotonic() - self.saved_at >= SECONDS_BETWEEN_SAVES:
            with atomic_path(self.path) as draft, draft.open("wb") as file:
                np.savez(file, fingerprint=self.fingerprint, **vars(progress))
            self.saved_at = time.monotonic()

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
