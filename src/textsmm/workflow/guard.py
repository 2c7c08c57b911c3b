"""Nothing that the pipeline did not write is ever deleted or replaced.

`dvc.yaml` tells DVC to leave the output folders alone, and a stage replaces their files here. A file is
known by its path and its contents, so one that was edited, or that only has the name of ours, is the user's.
"""

import filecmp
import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from ruamel.yaml import YAML

from textsmm.errors import InputError

# What file managers leave, and the index that `textsmm search` keeps beside a model.
_PASSED_OVER = re.compile(r"\.DS_Store|Thumbs\.db|\..+\.[\da-f]{8}\.index")
_MOST_NAMED = 20


@dataclass(frozen=True)
class Guard:
    """Keeps a ledger of what was written: each path with its MD5, and its size and time to spare hashing."""

    workspace: Path

    def own_files(self, *folders: Path) -> list[Path]:
        """The files in output folders. If any is not the pipeline's, they are named in an error."""
        files, written = [file for folder in folders for file in _files(folder)], self._written()
        new = [file for file in files if _size_and_time(file) not in written.get(file, ())]
        sums = {file: md5(file) for file in new if file in written}
        foreign = [file for file in new if sums.get(file) not in written.get(file, ())]
        if foreign := self._unknown_to_dvc(foreign, written):
            names = ", ".join(self._name(file) for file in foreign[:_MOST_NAMED])
            more = f" and {len(foreign) - _MOST_NAMED:,} more" * (len(foreign) > _MOST_NAMED)
            raise InputError(
                f"the pipeline's output folders hold files that it did not write, or that were edited: "
                f"{names}{more}. They are untouched: move them elsewhere, such as to data/raw/, and run again"
            )
        self._record({file: file for file in new})
        return files

    @contextmanager
    def replacing(self, folder: Path) -> Iterator[Path]:
        """Yield an empty draft, whose files replace those of `folder` if the block ends well."""
        self.own_files(folder)
        draft = folder.with_name(f".draft-textsmm-{folder.name}")
        with FileLock(self._ledger.with_name(f"writing-{folder.parent.name}-{folder.name}.lock")):
            shutil.rmtree(draft, ignore_errors=True)  # that of a killed stage
            draft.mkdir(parents=True)
            try:
                yield draft
                self._move_in({folder / file.relative_to(draft): file for file in _files(draft)}, folder)
            finally:
                shutil.rmtree(draft)

    def _move_in(self, drafts: dict[Path, Path], folder: Path) -> None:
        old = set(self.own_files(folder))  # One may have come while the stage worked.
        changed = {
            path: draft
            for path, draft in drafts.items()
            if path not in old or not filecmp.cmp(path, draft, shallow=False)
        }
        self._record(changed)  # First, so that a kill leaves no file unaccounted for.
        for path, draft in changed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
        for path in old - drafts.keys():
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()

    def _unknown_to_dvc(self, files: list[Path], written: Iterable[Path]) -> list[Path]:
        """Outputs also come from DVC's cache, by `dvc pull` or a checkout, and from earlier releases."""
        lock = self.workspace / "dvc.lock"
        if not files or not lock.exists():
            return files
        from dvc.repo import Repo

        cache, paths = Repo(str(self.workspace), uninitialized=True).cache.local, set(written)
        for stage in (YAML(typ="safe").load(lock) or {}).get("stages", {}).values():
            for out in stage.get("outs", ()):
                paths.add(self.workspace / out["path"])
                if out.get("md5", "").endswith(".dir") and cache.exists(out["md5"]):
                    listing = json.loads(Path(cache.oid_to_path(out["md5"])).read_bytes())
                    paths.update(self.workspace / out["path"] / item["relpath"] for item in listing)
        return [file for file in files if not (file in paths and cache.exists(md5(file)))]

    @property
    def _ledger(self) -> Path:
        return self.workspace / ".dvc" / "tmp" / "written"

    def _written(self) -> dict[Path, set[str]]:
        written: dict[Path, set[str]] = {}
        for line in self._ledger.read_text("utf-8", "replace").split("\n") if self._ledger.exists() else ():
            name, *marks = line.split("\t")
            written.setdefault(self.workspace / name, set()).update(marks)
        return written

    def _record(self, files: dict[Path, Path]) -> None:
        """Note that each path has, or is about to get, the contents of a file."""
        if files:
            lines = [f"\n{self._name(path)}\t{md5(f)}\t{_size_and_time(f)}" for path, f in files.items()]
            self._ledger.parent.mkdir(parents=True, exist_ok=True)
            with self._ledger.open("a", encoding="utf-8") as ledger:
                ledger.write("".join(lines))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.workspace).as_posix()


def _files(path: Path) -> Iterator[Path]:
    """All that is not a real folder, at any depth. A link is never followed."""
    if path.is_dir() and not path.is_symlink():
        for child in sorted(path.iterdir()):
            yield from _files(child)
    elif (path.exists() or path.is_symlink()) and not _PASSED_OVER.fullmatch(path.name):
        yield path


def _size_and_time(file: Path) -> str:
    status = file.lstat()
    return f"{status.st_size} {status.st_mtime_ns}"


def md5(file: Path) -> str:
    if not file.is_file():
        return "not a file"
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
