"""Opening a file, compressed or not, as bytes or as lines of text."""

import bz2
import codecs
import gzip
import json
import lzma
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedReader, BytesIO, RawIOBase, TextIOWrapper
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from textsmm.errors import InputError, remedy
from textsmm.memory import require_memory

_BLOCK_BYTES = 1 << 16
# Text shrinks to a third or a tenth. An archive is refused if it grows past both of these.
MAX_RATIO, HARMLESS_BYTES = 500, 32_000_000
_TOO_PACKED = f"it unpacks to over {MAX_RATIO} times its size, which is the limit: unpack it first"
# On the web and in mail, these names stand for Windows's larger code pages.
_WIDER = {"iso8859-1": "cp1252", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950", "gb2312": "gbk"}
_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "icon\r", "_success", "__pycache__")


def is_hidden(name: str) -> bool:
    """Files that systems and editors leave behind."""
    return name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _LITTER


def is_about_the_corpus(name: str) -> bool:
    return name.lower().partition(".")[0] in ("readme", "license", "licence")


def _open_zip(file: IO[bytes]) -> IO[bytes]:
    with parsing_as("zip"), ZipFile(file) as archive:
        names = {f: Path(f.filename).name for f in archive.infolist() if not f.is_dir()}
        files = [f for f, name in names.items() if not (is_hidden(name) or is_about_the_corpus(name))]
        if len(files) != 1 or files[0].flag_bits & 1:
            raise InputError("a zip file must hold one file and have no password: unpack it first")
        _unpacked_size(archive)
        return archive.open(files[0])


_UNPACKERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def _unpacked_size(archive: ZipFile) -> int:
    size = sum(file.file_size for file in archive.infolist())
    packed = sum(file.compress_size for file in archive.infolist())
    if size > max(HARMLESS_BYTES, MAX_RATIO * packed):
        raise InputError(_TOO_PACKED)
    return size


class _Watched(RawIOBase):
    """A stream that is refused as soon as it unpacks too far, or more of it must be held than fits."""

    def __init__(self, stream: IO[bytes], file: IO[bytes], *, whole: bool) -> None:
        self._stream, self._file, self._whole = stream, file, whole
        self._size, self._held = os.fstat(file.fileno()).st_size, 0
        self.name = getattr(stream, "name", "")

    def readinto(self, buffer: Any) -> int:
        block = self._stream.read(min(len(buffer), _BLOCK_BYTES))
        if self._stream.tell() > max(HARMLESS_BYTES, MAX_RATIO * self._file.tell()):
            raise InputError(_TOO_PACKED)
        ends_a_line = not self._whole and (b"\n" in block or b"\r" in block)
        self._held = 0 if ends_a_line else self._held + len(block)
        if self._held > HARMLESS_BYTES:  # So long a line may well run to the end.
            require_room(self._held + self._size - self._file.tell())
        buffer[: len(block)] = block
        return len(block)

    def seek(self, offset: int, whence: int = 0) -> int:
        self._held = 0
        return self._stream.seek(offset, whence)

    def tell(self) -> int:
        return self._stream.tell()

    def readable(self) -> bool:
        return True

    seekable = readable

    def close(self) -> None:
        self._stream.close()
        self._file.close()
        super().close()


def open_bytes(path: Path, *, whole: bool = False) -> IO[bytes]:
    """`whole` says that all of it will be kept, and not only a line at a time."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    if whole:
        require_room(size)
    if suffix not in _UNPACKERS and size <= HARMLESS_BYTES:
        return path.open("rb")
    with ExitStack() as on_error:
        file = on_error.enter_context(path.open("rb"))
        if suffix in _UNPACKERS and suffix != ".zip":  # Only a zip gives its size, so try the others' start.
            with suppress(EOFError):
                start = _UNPACKERS[suffix](BytesIO(file.read(HARMLESS_BYTES // MAX_RATIO)))
                if start.seek(HARMLESS_BYTES) == HARMLESS_BYTES:
                    raise InputError(_TOO_PACKED)
            file.seek(0)
        stream = _UNPACKERS[suffix](file) if suffix in _UNPACKERS else file
        on_error.pop_all()
    return BufferedReader(_Watched(stream, file, whole=whole), _BLOCK_BYTES)


def require_room(size: int) -> None:
    """For what is held whole: as bytes, as text, and as what a parser makes of it."""
    if size > HARMLESS_BYTES:
        require_memory(4 * size, "Reading it whole", "save it in parts, or with one document a line")


def read_whole(path: Path) -> BytesIO:
    """A file in memory. Workbooks, Word files and `.npz` are zip archives, which must fit when unpacked."""
    with open_bytes(path, whole=True) as stream:
        shutil.copyfileobj(stream, content := BytesIO())
    if content.getvalue().startswith(b"PK"):
        require_room(_unpacked_size(ZipFile(content)))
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
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except MemoryError as error:
        raise InputError(f"there is too little memory to read it as {kind}{advice}") from error
    except BaseException as error:  # A panic of a library in Rust is no Exception.
        raise InputError(f"it is not valid {kind}: {' '.join(str(error).split()):.200}{advice}") from error


def read_lines(path: Path, encoding: str | None, notes: list[str], *, whole: bool = False) -> Iterator[str]:
    """Lines that end in a newline character, whatever the file uses. `whole` says that all will be kept.

    Only a code page costs a second pass, which goes on after the ASCII lines that were already given.
    """
    with open_bytes(path, whole=whole) as raw:
        guess: str | None = encoding or json.detect_encoding(raw.read(4))  # Tells UTF-8, -16 and -32 apart.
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
