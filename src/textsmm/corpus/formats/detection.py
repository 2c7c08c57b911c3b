"""Which format a file has, by its name or else by its first bytes."""

import json
import re
from contextlib import suppress
from pathlib import Path

from textsmm.corpus.formats.documents import KINDS
from textsmm.corpus.formats.streams import naming_errors, open_bytes, plain_name
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError, option

_SUFFIXES = {
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "json": ".json",
    "jsonl": ".jsonl .ndjson",
    "parquet": ".parquet .pq",
    "xlsx": ".xlsx .xlsm .xlsb .xls .ods",
    "mm": ".mm .mtx",
    "uci": ".uci",
    "ldac": ".ldac .lda-c .blei",
    "svmlight": ".svmlight .svm .libsvm",
    "npz": ".npz",
}
# The format of each suffix whose files hold many documents.
DATA_SUFFIXES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
NOT_TEXT = re.compile(
    r"\.(doc|odt|msg|mbox|pptx?|rtf|epub|css|js|svg|ico|png|jpe?g|gif|webp|mp[34]|wav"
    r"|tar|tgz|7z|rar|zst|zip|pk[lz]|npy|db)"
)
# How each format begins, for a file whose name does not say.
_OPENINGS = {
    "mm": r"(?i)%%MatrixMarket",
    "jsonl": r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:',
    "fasttext": r"\s*+(.*\s)?__label__\S",
    "uci": r"( *[\d.e+]+ *\n){3}\s*[\d.e+]+ +[\d.e+]+ +[\d.e+]+",
    "svmlight": r"(#.*\n| *+[^\s#]*+ *\n)*+ *\S+( +(qid|[\d.e+]+):[\d.eE+-]+)+ *(#.*)?(\n|\Z)",
}
# How the files that we write begin. A table's header is matched without its quotes.
_OUR_FILES = re.compile(
    rb'(?s)PK\x03\x04.{26}model\.json|\x93NUMPY|textsmm index\n\0|.*<meta name="generator" content="textsmm'
)
_OUR_HEADERS = re.compile(
    rb"(id,(w0|label,probability,words|cluster,words|similarity,text|group,similarity,exact)"
    rb"|query,id,similarity|.*,cluster,name,documents,share)\b"
)


def suffix_of(folder: Path, name: str) -> str:
    """That of the file itself, inside any compression."""
    if name.lower().endswith(".zip"):
        with suppress(InputError), open_bytes(folder / name) as member:
            return Path(member.name).suffix.lower() or plain_name(Path(name)).suffix.lower()
        return ".zip"
    return ".txt" if name.endswith(".txt") else plain_name(Path(name)).suffix.lower()


def file_format(path: Path, options: CorpusOptions) -> str:
    if options.format == "folder":
        raise InputError(f"{option('format')} is folder, but this is a file")
    suffix = suffix_of(path.parent, path.name)
    with open_bytes(path) as stream:
        start = stream.read(1 << 16)
    if options.format:
        return options.format
    # fastText's files are often called .csv.
    if suffix in DATA_SUFFIXES and not re.match(rb"__label__[^\s,]+[ \t]", start):
        return DATA_SUFFIXES[suffix]
    if NOT_TEXT.fullmatch(suffix):
        raise InputError(f"{suffix} files are not read: unpack it, or save it as text, CSV or xlsx")
    if binary := {b"PAR1\x15": "parquet", b"PK\x03\x04\x14": "xlsx"}.get(start[:5]):
        return binary
    text = start.decode(options.encoding or json.detect_encoding(start), "replace").lstrip("\ufeff")
    head = re.sub("\r\n?", "\n", text).replace("\t", " ")
    found = next((name for name, opening in _OPENINGS.items() if re.match(opening, head)), "text")
    # An LDA-C line starts with its number of entries, and an svmlight line with a label.
    lines = filter(None, map(str.split, head.split("\n")[:-1] or [head]))
    return "ldac" if found == "svmlight" and all(line[0] == str(len(line) - 1) for line in lines) else found


def is_document(folder: Path, name: str, suffix: str, encoding: str | None) -> bool:
    """By its suffix, or else unless it starts as no text does: with a NUL, and bytes that do not decode."""
    if NOT_TEXT.fullmatch(suffix) or suffix in DATA_SUFFIXES:
        return False
    if suffix == ".txt" or suffix in KINDS:
        return True
    with naming_errors(name), open_bytes(folder / name) as stream:
        start = stream.read(4096)
    text = start.decode(encoding or json.detect_encoding(start), "replace")
    return not ("\0" in text and "\ufffd" in text[:-1])  # The last character may be cut in two.


def is_our_output(folder: Path, name: str, suffix: str) -> bool:
    """A model, vectors, a page or a table of results that was saved among the documents."""
    if suffix == ".txt":
        return False
    with (folder / name).open("rb") as file:
        opening = file.read(400 if suffix in (".html", ".csv") else 64)
    if suffix == ".parquet":
        from pyarrow.parquet import read_schema

        with suppress(OSError, ValueError):  # Reading it says what is wrong.
            opening = ",".join(read_schema(folder / name).names).encode()
    return bool(_OUR_FILES.match(opening) or _OUR_HEADERS.match(opening.replace(b'"', b"")))
