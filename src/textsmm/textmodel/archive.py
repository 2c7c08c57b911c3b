"""The container of a model file: an uncompressed ZIP of one JSON header and plain NumPy arrays."""

import json
import math
import os
import struct
import tokenize
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from textsmm.errors import InputError
from textsmm.files import atomic_path
from textsmm.memory import require_memory

FORMAT = "textsmm-model"
VERSION = 3
_HEADER = "model.json"
# What zipfile, json and NumPy's header parser raise on bytes that are not what they should be.
_MALFORMED = (
    zipfile.BadZipFile,
    struct.error,
    tokenize.TokenError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)

Arrays = dict[str, NDArray[Any]]


def damaged(path: str | os.PathLike[str], cause: object) -> InputError:
    return InputError(f"{path} is a damaged model file: {' '.join(str(cause).split())[:200]}")


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Our header comes first, so even a file that was cut short, or is newer, is known for ours."""
    opening = f'{_HEADER}{{"format": "{FORMAT}"'.encode()
    with Path(path).open("rb") as file:
        found = file.read(30 + len(opening))[30:]
    return len(found) >= len(_HEADER) and opening.startswith(found)


def write_archive(path: str | os.PathLike[str], header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write the file whole or not at all. It has no time stamps, so equal models give equal bytes."""
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}, allow_nan=False)
    with atomic_path(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, np.asanyarray(array), version=(1, 0), allow_pickle=False)


def read_archive(path: str | os.PathLike[str]) -> tuple[int, dict[str, Any], Arrays]:
    """The version, header and arrays of a model file, after checking every size and checksum in it."""
    with Path(path).open("rb") as file:
        if not zipfile.is_zipfile(file):
            cut = damaged(path, "it is cut short; copy it again")
            raise cut if is_model_file(path) else _foreign(path)
        try:
            with zipfile.ZipFile(file) as archive:
                if _HEADER not in archive.namelist():
                    raise _foreign(path)
                _check_members(archive, os.fstat(file.fileno()).st_size, path)
                version, header = _read_header(archive, path)
                members = [member for member in archive.infolist() if member.filename != _HEADER]
                return (
                    version,
                    header,
                    {m.filename.removesuffix(".npy"): _read_array(archive, m) for m in members},
                )
        except InputError:
            raise
        except _MALFORMED as error:
            raise damaged(path, error) from error


def _foreign(path: str | os.PathLike[str]) -> InputError:
    return InputError(f"{path} is not a textsmm model file; `textsmm fit` makes one")


def _check_members(archive: zipfile.ZipFile, file_size: int, path: str | os.PathLike[str]) -> None:
    members = archive.infolist()
    if any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError("its members are compressed")
    claimed = sum(member.file_size for member in members)
    if claimed > file_size:
        raise ValueError(f"it claims {claimed:,} bytes and has {file_size:,}")
    require_memory(claimed, f"loading {path}", "use a larger machine or a smaller model")


def _read_header(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> tuple[int, dict[str, Any]]:
    header = json.loads(archive.read(_HEADER))
    if not isinstance(header, dict) or header.pop("format", None) != FORMAT:
        raise _foreign(path)
    version = header.pop("version", None)
    if type(version) is not int or version < 1:
        raise ValueError("it has no valid version")
    if version > VERSION:
        raise InputError(
            f"{path} has model format {version}, newer than the {VERSION} that this textsmm reads: "
            "upgrade textsmm"
        )
    return version, header


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        npy.read_magic(file)
        shape, _, dtype = npy.read_array_header_1_0(file)
        if dtype.kind not in "biuf":
            raise ValueError(f"{member.filename} holds {dtype}, not numbers")
        claimed, held = math.prod(shape) * dtype.itemsize, member.file_size - file.tell()
        if claimed != held:
            raise ValueError(
                f"{member.filename} claims the shape {shape}, which needs {claimed / 1e9:,.1f} GB "
                f"({claimed:,} bytes), and holds {held:,} bytes"
            )
        file.seek(0)
        array: NDArray[Any] = npy.read_array(file, allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError(f"{member.filename} holds NaN or infinity")
    return array
