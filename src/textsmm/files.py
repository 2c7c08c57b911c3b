"""Writing files so that a kill or a full disk never leaves half of one."""

import errno
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any
from uuid import uuid4


@contextmanager
def atomic_path(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[Path]:
    """Yield a draft path with the same suffix, which replaces `path` if the block ends well.

    A `private` file is readable by its owner alone, from its first byte.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".draft-{zlib.crc32(os.fsencode(target.name)):08x}-"
    _remove_abandoned(target.parent, prefix)
    draft = target.with_name(f"{prefix}{os.getpid()}-{uuid4().hex[:8]}{target.suffix}")
    try:
        if private:
            draft.touch(0o600)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if not private:
            with suppress(OSError):  # The permissions that the user gave it stay.
                shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename) == str(draft)):
            raise OSError(error.errno, error.strerror, str(target)) from error
        raise
    finally:
        if draft.exists():
            draft.unlink()


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """Those drafts of one file whose writers were killed."""
    for draft in folder.glob(f"{prefix}*"):
        from psutil import pid_exists

        with suppress(OSError, ValueError):
            if not pid_exists(int(draft.name.split("-")[2])):
                draft.unlink()


@contextmanager
def naming_full_disk(place: str | os.PathLike[str]) -> Iterator[None]:
    """A write to a full disk fails without a name, and the user must know which disk to clear."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = os.fspath(place)
        raise


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary one, on a disk that the user never named and that may be small."""
    with naming_full_disk(gettempdir()), TemporaryDirectory(prefix="textsmm-") as folder:
        yield Path(folder)


def write_npy(path: str | os.PathLike[str], blocks: Iterable[Any]) -> None:
    """Save blocks of rows as they come, in the first one's type. They need not fit in memory together."""
    from numpy.lib.format import write_array_header_1_0

    n_rows, dtype = 0, None
    with atomic_path(path) as draft, draft.open("wb") as file:
        for block in blocks:
            n_rows, dtype = n_rows + len(block), block.dtype if dtype is None else dtype
            # NumPy pads its header so that the number of rows can grow in place.
            file.seek(0)
            shape = (n_rows, *block.shape[1:])
            write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
            file.seek(0, os.SEEK_END)
            file.write(block.astype(dtype, copy=False).tobytes())
