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
        raise InputError(f"{name}: {error}; set encoding, for example to cp1252") from error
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


def _is_wide(sample: bytes) -> bool:
    """UTF-16 and UTF-32 have a mark or many zero bytes, and may be valid UTF-8 as well."""
    return sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or sample.count(0) > len(sample) / 20


def _guess_encoding(sample: bytes) -> str:
    if not _is_wide(sample) and sample.decode(errors="ignore").encode() == sample:
        return "utf-8"
    from charset_normalizer import from_bytes

    # Rare code pages win by chance on mostly ASCII text, so only those that people save in compete.
    common = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253", "cp1255"]
    common += ["cp1256", "cp874", "gb18030", "big5", "cp932", "euc_jp", "cp949"]
    matches = from_bytes(sample, cp_isolation=common, threshold=0.5)
    best = matches.best()
    if best is None or "\0" in str(best):
        raise InputError("it does not look like text; if it is, set encoding")
    western = [m for m in matches if "cp1252" in m.could_be_from_charset and m.chaos <= best.chaos + 0.02]
    return "cp1252" if western and not best.multi_byte_usage else codecs.lookup(best.encoding).name


def _without_mark(encoding: str) -> str:
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


@contextmanager
def open_text(path: Path, encoding: str | None, notes: list[str]) -> Iterator[IO[str]]:
    """A seekable stream of lines that all end in a newline character, whatever the file uses."""
    with open_bytes(path) as raw:
        if encoding is None:
            sample = raw.read(SAMPLE_BYTES)
            if len(sample) == SAMPLE_BYTES and not _is_wide(sample):
                # Bytes below "0" are never part of a longer character, so this cuts between two.
                sample = sample.rstrip(bytes(range(ord("0"), 256))) or sample
            encoding = _guess_encoding(sample)
            raw.seek(0)
            if encoding != "utf-8":
                notes.append(f"Not UTF-8, and read as {encoding}; set encoding to overrule.")
        yield io.TextIOWrapper(raw, _without_mark(encoding))


def read_document(path: Path, encoding: str | None, guesses: set[str]) -> str:
    with open_bytes(path) as raw:
        content = raw.read()
    if encoding is None:
        encoding = _guess_encoding(content)
        guesses |= {encoding} - {"utf-8"}
    return io.TextIOWrapper(io.BytesIO(content), _without_mark(encoding)).read()
