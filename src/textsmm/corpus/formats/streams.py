"""Opening a file, compressed or not, as bytes or as text."""

import bz2
import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import chardet

from textsmm.errors import InputError

SAMPLE_BYTES = 1 << 20


def is_hidden(name: str) -> bool:
    """Files that systems and editors leave behind."""
    litter = ("thumbs.db", "desktop.ini", "__macosx", "icon\r", "_success", "__pycache__")
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in litter


def _open_zip(path: Path) -> IO[bytes]:
    with ZipFile(path) as archive:
        files = [f for f in archive.infolist() if not f.is_dir() and not is_hidden(Path(f.filename).name)]
        if len(files) != 1 or files[0].flag_bits & 1:
            raise InputError("a zip file must hold one file and have no password: unpack it first")
        return archive.open(files[0])


_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zip": _open_zip,
}


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path


def open_bytes(path: Path) -> IO[bytes]:
    decompress = _DECOMPRESSORS.get(path.suffix.lower())
    return decompress(path) if decompress else path.open("rb")


@contextmanager
def naming_errors(name: Path | str) -> Iterator[None]:
    """Turn whatever goes wrong in reading into one line that starts with the file's name."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except UnicodeError as error:
        raise InputError(
            f"{name}: it does not look like text ({error}); if it is, set encoding, for example to cp1252"
        ) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error, BadZipFile) as error:
        raise InputError(f"{name}: it cannot be read: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def parsing_as(kind: str) -> Iterator[None]:
    """Around another library's parser, which may raise anything at a damaged file."""
    try:
        yield
    except (InputError, UnicodeError):
        raise
    except Exception as error:
        raise InputError(f"it is not valid {kind}: {' '.join(str(error).split()):.200}") from error


@contextmanager
def open_text(path: Path, encoding: str | None, notes: list[str]) -> Iterator[IO[str]]:
    """A seekable stream of lines that all end in a newline character, whatever the file uses."""
    with open_bytes(path) as raw:
        found = encoding or _detect(raw.read(SAMPLE_BYTES + 1))
        raw.seek(0)
        # ASCII is read as UTF-8, which the rest of a long file may turn out to be.
        if codecs.lookup(found).name in ("ascii", "utf-8", "utf-8-sig"):
            found = "utf-8-sig"
        elif not encoding:
            notes.append(f"Not UTF-8, and read as {found}; set encoding to overrule.")
        yield io.TextIOWrapper(raw, found)


def _detect(sample: bytes) -> str:
    # Old DOS, Mac and ISO code pages would win by chance on text that is mostly ASCII.
    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(sample, encoding_era=era, max_bytes=SAMPLE_BYTES, compat_names=False)
    return guess["encoding"] or "utf-8"
