"""Opening a file, compressed or not, as bytes or as lines of text."""

import bz2
import codecs
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from textsmm.errors import InputError, remedy
from textsmm.memory import require_memory

# The detector gives the web's names, which stand for Windows's larger code pages.
_PYTHON_NAMES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950"}
_GUESSED = "Not UTF-8, and read as {}; {} to overrule."


def is_hidden(name: str) -> bool:
    """Files that systems and editors leave behind."""
    litter = ("thumbs.db", "desktop.ini", "__macosx", "icon\r", "_success", "__pycache__")
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in litter


def _open_zip(path: Path) -> IO[bytes]:
    with parsing_as("zip"), ZipFile(path) as archive:
        files = [f for f in archive.infolist() if not f.is_dir() and not is_hidden(Path(f.filename).name)]
        if len(files) != 1 or files[0].flag_bits & 1:
            raise InputError("a zip file must hold one file and have no password: unpack it first")
        return archive.open(files[0])


_DECOMPRESSORS: dict[str, Callable[[Path], Any]]
_DECOMPRESSORS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path


def open_bytes(path: Path) -> IO[bytes]:
    decompress = _DECOMPRESSORS.get(path.suffix.lower())
    return decompress(path) if decompress else path.open("rb")


def read_whole(path: Path) -> BytesIO:
    """A file in memory. Workbooks, Word files and `.npz` are zip archives, which must fit when unpacked."""
    with open_bytes(path) as stream:
        content = BytesIO(stream.read())
    if content.getvalue().startswith(b"PK"):
        size = sum(member.file_size for member in ZipFile(content).infolist())
        require_memory(4 * size, "Unpacking it", "save it in parts")
    content.seek(0)
    return content


@contextmanager
def naming_errors(name: Path | str) -> Iterator[None]:
    """Turn whatever goes wrong in reading into one line that starts with the file's name."""
    try:
        yield
    except (InputError, UnicodeError) as error:
        raise InputError(f"{name}: {error}") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error, BadZipFile) as error:
        raise InputError(f"{name}: it cannot be read: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def parsing_as(kind: str, advice: str = "") -> Iterator[None]:
    """Around another library's parser, which may raise anything at a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"it is not valid {kind}: {' '.join(str(error).split()):.200}{advice}") from error


def read_lines(path: Path, encoding: str | None, notes: list[str], start: int = 0) -> Iterator[str]:
    """Lines that end in a newline character, whatever the file uses. Only a code page costs a second pass."""
    with open_bytes(path) as raw:
        found = encoding or json.detect_encoding(raw.read(4))  # Tells UTF-8, UTF-16 and UTF-32 apart.
        is_utf8 = codecs.lookup(found).name in ("utf-8", "utf-8-sig")
        if not (is_utf8 or encoding):
            notes.append(_GUESSED.format(found, remedy("encoding")))
        raw.seek(0)
        done, is_ascii = start, True
        try:
            for line in islice(text := TextIOWrapper(raw, "utf-8-sig" if is_utf8 else found), start, None):
                done, is_ascii = done + 1, is_ascii and line.isascii()
                yield line
            return
        except UnicodeError:
            raw.seek(0)
        if encoding or not (is_utf8 and is_ascii and (encoding := _code_page(raw))):
            raw.seek(0)
            lines = enumerate(TextIOWrapper(raw, text.encoding, "replace"), 1)
            number = next((number for number, line in lines if number > done and "\ufffd" in line), done + 1)
            raise InputError(
                f"line {number} is damaged, or does not look like text in {'UTF-8' if is_utf8 else found}: "
                f"mend it, or {remedy('encoding')}"
            )
    notes.append(_GUESSED.format(encoding, remedy("encoding")))
    yield from read_lines(path, encoding, notes, done)


def _code_page(raw: IO[bytes]) -> str | None:
    """What Firefox's detector makes of the whole file; none if that is binary, or mostly sound UTF-8."""
    from chardetng_py import EncodingDetector

    detector, lead = EncodingDetector(), 0
    while block := raw.read(1 << 20):
        if b"\0" in block:
            return None
        detector.feed(block, last=False)
        text = block.decode(errors="replace")
        lead += len(text) - len(text.encode("ascii", "ignore")) - 2 * text.count("\ufffd")
    name = detector.guess(tld=None, allow_utf8=False)
    return _PYTHON_NAMES.get(name, name) if lead < 0 else None
