"""Where `fit` keeps its counts and its checkpoint, so that a stopped fit can resume."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from textsmm.cli.terminal import note
from textsmm.errors import InputError
from textsmm.files import naming_full_disk


@contextmanager
def work_folder(output: Path) -> Iterator[tuple[Path, Path, Path]]:
    """A folder for counts and paths for a checkpoint and its spare, beside the output, for a cluster to see.

    Only the newest checkpoint outlives the block. What a killed fit left is cleared by the next.
    """
    folder = output.absolute().with_name(f".{output.name[:60]}.fitting")
    checkpoint, spare = folder / "checkpoint", folder / "spare"
    lock = FileLock(folder / "lock", blocking=False)

    def clear() -> None:
        if spare.exists() and not checkpoint.exists():
            spare.replace(checkpoint)
        for path in set(folder.iterdir()) - {checkpoint, Path(lock.lock_file)}:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another `textsmm fit` is writing {output}: wait, or choose another name") from None
    try:
        clear()
        with naming_full_disk(output):
            yield folder / "corpus", checkpoint, spare
    finally:
        clear()
        if checkpoint.exists():
            note("The same command resumes this fit from its last checkpoint.")
        else:
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()
