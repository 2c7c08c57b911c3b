"""Opening a file, compressed or not, as bytes or as lines of text."""

import bz2
import codecs
import gzip
import json
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO, TextIOWrapper
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, Any, cast
from zipfile import BadZipFile, ZipFile

from textsmm.errors import InputError, remedy
from textsmm.memory import require_memory

_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": None}
# Text shrinks to a third or a tenth. An archive is refused if it grows past both of these.
MAX_RATIO, HARMLESS_BYTES = 500, 32_000_000
PROBE_BYTES = HARMLESS_BYTES // MAX_RATIO
_TOO_PACKED = f"it unpacks to over {MAX_RATIO} times its size, which is the limit: unpack it first"
# On the web and in mail, these names stand for Windows's larger code pages.
_WIDER = {"iso8859-1": "cp1252", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950", "gb2312": "gbk"}
_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "icon\r", "_success", "__pycache__")


def is_hidden(name: str) -> bool:
    """Files that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _LITTER


def is_about_the_corpus(name: str) -> bool:
    return name.lower().partition(".")[0] in ("readme", "license", "licence")


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def _unpacked_size(archive: ZipFile) -> int:
    size = sum(file.file_size for file in archive.infolist())
    packed = sum(file.compress_size for file in archive.infolist())
    if size > max(HARMLESS_BYTES, MAX_RATIO * packed):
        raise InputError(_TOO_PACKED)
    return size


def open_bytes(path: Path, *, to_the_end: bool = True) -> IO[bytes]:
    if (suffix := path.suffix.lower()) not in _UNPACKERS:
        return path.open("rb")
    if unpack := _UNPACKERS[suffix]:  # These formats do not give their size, so try their start.
        with path.open("rb") as file, suppress(EOFError):
            if to_the_end and unpack(BytesIO(file.read(PROBE_BYTES))).seek(HARMLESS_BYTES) == HARMLESS_BYTES:
                raise InputError(_TOO_PACKED)
        return cast("IO[bytes]", unpack(path))
    with parsing_as("zip"), ZipFile(path) as archive:
        names = {f: Path(f.filename).name for f in archive.infolist() if not f.is_dir()}
        files = [f for f, name in names.items() if not (is_hidden(name) or is_about_the_corpus(name))]
        if len(files) != 1 or files[0].flag_bits & 1:
            raise InputError("a zip file must hold one file and have no password: unpack it first")
        _unpacked_size(archive)
        return archive.open(files[0])


def require_room(size: int) -> None:
    """For what is held whole: as bytes, as text, and as what a parser makes of it."""
    if size > HARMLESS_BYTES:
        require_memory(4 * size, "Reading it whole", "save it in parts, or with one document a line")


def read_whole(path: Path) -> BytesIO:
    """A file in memory. Workbooks, Word files and `.npz` are zip archives, which must fit when unpacked."""
    require_room(path.stat().st_size)
    with open_bytes(path) as stream:
        content = stream.read()
    if content.startswith(b"PK"):
        require_room(_unpacked_size(ZipFile(BytesIO(content))))
    return BytesIO(content)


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
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic of a library in Rust is no Exception.
        raise InputError(f"it is not valid {kind}: {' '.join(str(error).split()):.200}{advice}") from error


def read_lines(path: Path, encoding: str | None, notes: list[str], *, whole: bool = False) -> Iterator[str]:
    """Lines that end in a newline character, whatever the file uses. `whole` says that all will be kept.

    Only a code page costs a second pass, which goes on after the ASCII lines that were already given.
    """
    with open_bytes(path) as raw:
        start = raw.read(4096)
        if len(start) == 4096 and (whole or not re.search(b"[\n\r]", start + raw.read(1 << 16))):
            require_room(path.stat().st_size)  # Without a line end so far, it may be all one line.
        guess: str | None = encoding or json.detect_encoding(start[:4])  # Tells UTF-8, -16 and -32 apart.
        done, is_ascii = 0, True
        while guess:
            name = "utf-8-sig" if encoding and codecs.lookup(guess).name == "utf-8" else guess
            if not encoding and not name.startswith("utf-8"):
                notes.append(f"Not UTF-8, and read as {name}; {remedy('encoding')} to overrule.")
            raw.seek(0)
            try:
                for line in islice(text := TextIOWrapper(raw, name), done, None):
                    done, is_ascii = done + 1, is_ascii and line.isascii()
                    yield line
                return
            except UnicodeError:
                text.detach().seek(0)
            guess = guess_code_page(raw) if not encoding and guess == "utf-8" and is_ascii else None
        raw.seek(0)
        lines = enumerate(TextIOWrapper(raw, name, "replace"), 1)
        number = next((number for number, line in lines if number > done and "\ufffd" in line), done + 1)
    problem = f"is damaged, or does not look like text in {name.removesuffix('-sig').upper()}"
    raise InputError(f"line {number} {problem}: mend it, or {remedy('encoding')}")


def guess_code_page(raw: IO[bytes]) -> str | None:
    """What Firefox's detector makes of the whole stream; none if that is binary, or in part sound UTF-8."""
    from chardetng_py import EncodingDetector

    detector, letters, are_utf8 = EncodingDetector(), set[int](), list[bool]()
    while lines := raw.readlines(1 << 20):
        if b"\0" in (block := b"".join(lines)):
            return None
        detector.feed(block, last=False)
        letters.update(block.translate(None, bytes(range(0x9A)))[:1000])  # Without quotes and dashes.
        are_utf8 += map(_is_mostly_utf8, islice(filterfalse(bytes.isascii, lines), 1000))
    # One or two signs, such as a lone £, fit many code pages, and the Western one is the likeliest.
    name = detector.guess(tld=b"uk" if len(letters) <= 2 else None, allow_utf8=False)
    return None if are_utf8 and 4 * sum(are_utf8) >= len(are_utf8) else widened(name)


def _is_mostly_utf8(line: bytes) -> bool:
    text = line.decode(errors="replace")
    return len(text) - len(text.encode("ascii", "ignore")) >= 2 * text.count("\ufffd")


def widened(encoding: str) -> str:
    return _WIDER.get(codecs.lookup(encoding).name, encoding)
