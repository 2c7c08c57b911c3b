"""The file of an index: a JSON header and plain arrays, which are memory-mapped."""

import json
import os
import struct
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from textsmm.corpus.arrays import DiskStore, mapped, view
from textsmm.files import atomic_path
from textsmm.vectors import Array

MAGIC, SUFFIX = b"textsmm index\n\0\0", ".index"
# The magic, the stamp, the time of the seal, the file's size, the header's size, and a CRC of what follows.
_PREFIX = struct.Struct("<16s32sQQII")
_ALIGNMENT, _CHUNK = 64, 1 << 22
# A file up to this size is checked on every opening.
ALWAYS_CHECKED_BYTES = 16_000_000


class IndexFile(NamedTuple):
    """`key` says what it was built from, and `stamp` how those files looked when that was last checked."""

    key: str
    stamp: bytes
    arrays: dict[str, Array]


def may_replace(path: Path) -> bool:
    """Whether nothing is there, or an index, even one that was cut short."""
    if not os.path.lexists(path):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return MAGIC.startswith(file.read(len(MAGIC)))


def write_index(path: Path, store: DiskStore, key: str, stamp: bytes) -> None:
    """Whole or not at all, and private: it holds the texts, which other users may have no right to read."""
    entries, end = {}, 0
    for name, file in store.files.items():
        entries[name] = (*store.forms[name], end)
        end += file.tell() + -file.tell() % _ALIGNMENT
    header = json.dumps({"key": key, "arrays": entries}).encode()
    header += b" " * (-(_PREFIX.size + len(header)) % _ALIGNMENT)
    # Any later write gives the file a later time. Even seconds survive every file system.
    seal, checksum = int(time.time()) // 2 * 2 - 2, zlib.crc32(header)
    with atomic_path(path, private=True) as draft:
        with draft.open("wb") as out:
            out.write(MAGIC.ljust(_PREFIX.size) + header)
            for file in store.files.values():
                file.seek(0)
                while chunk := file.read(_CHUNK):
                    out.write(chunk := chunk + bytes(-len(chunk) % _ALIGNMENT))
                    checksum = zlib.crc32(chunk, checksum)
            size = out.tell()
            out.seek(0)
            out.write(_PREFIX.pack(MAGIC, stamp, seal, size, len(header), checksum))
        os.utime(draft, (seal, seal))


def read_index(path: Path) -> IndexFile | None:
    """None if it is missing or damaged. A large file is read through only if it was written to or copied."""
    try:
        with path.open("rb") as file:
            magic, stamp, seal, size, header_size, checksum = _PREFIX.unpack(file.read(_PREFIX.size))
            status = os.fstat(file.fileno())
            if (magic, size) != (MAGIC, status.st_size):
                return None
            is_sealed, found = status.st_mtime_ns == seal * 10**9, 0
            if size <= ALWAYS_CHECKED_BYTES or not is_sealed:
                while chunk := file.read(_CHUNK):
                    found = zlib.crc32(chunk, found)
                if found != checksum:
                    return None
            content, start = mapped(file), _PREFIX.size + header_size
        header = json.loads(content[_PREFIX.size : start])
        arrays = {
            name: view(content, dtype, shape, start + offset)
            for name, (dtype, shape, offset) in header["arrays"].items()
        }
        # Without its seal it needs stamping again, which is also what seals it.
        return IndexFile(header["key"], stamp if is_sealed else b"", arrays)
    except (OSError, ValueError, KeyError, TypeError, OverflowError, struct.error):
        return None


def restamp(path: Path, stamp: bytes) -> None:
    """Spare the next opening the checks that this one made. A read-only index does without."""
    with suppress(OSError, OverflowError):
        with path.open("rb+") as file:
            seal = _PREFIX.unpack(file.read(_PREFIX.size))[2]
            file.seek(len(MAGIC))
            file.write(stamp)
        os.utime(path, (seal, seal))
