"""The commands and their arguments. Each command runs from the module of its name."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from textsmm.cli.terminal import plain

_CORPUS = "a file, a folder, or api-docs, 20newsgroups-paper or 20newsgroups-full"
_SWITCH = argparse.BooleanOptionalAction


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"textsmm: error: {plain(message)} (see `{self.prog} --help`)\n")


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 2**31):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to {2**31 - 1:,}, not {text!r}")
    return int(text)


def _seed(text: str) -> int:
    return 0 if text == "0" else _count(text)


def _column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _group(parser: argparse.ArgumentParser, title: str) -> Any:
    """Options that are absent unless given, so that the library's defaults are the only ones."""
    return parser.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = _group(parser, "reading the corpus (worked out when left out)")
    add(
        "--format", help="folder, lines, csv, tsv, jsonl, json, parquet, xlsx, mm, uci, ldac, svmlight or npz"
    )
    add("--encoding", help="such as utf-8 or cp1252")
    add("--separator", metavar="CHAR", help="between columns: one character, or tab")
    add("--header", action=_SWITCH, help="whether the first row names the columns")
    add("--quoting", action=_SWITCH, help="whether double quotes enclose fields")
    add("--sheet", metavar="NAME", help="of a workbook")
    column = {"type": _column, "metavar": "COLUMN"}
    add("--text-column", action="append", help="a name, or a number from 1; repeat to join several", **column)
    add("--label-column", help="likewise, or none", **column)
    add("--id-column", help="likewise, or none", **column)
    add("--split-column", help="says train, validation or test; or none", **column)
    add("--vocabulary-file", metavar="FILE", help="for ready counts: one word a line")
    add("--labels-file", metavar="FILE", help="one label a line")
    add("--first-index", type=int, choices=(0, 1), help="for ready counts: the first word's number")


def _add_preparing(parser: argparse.ArgumentParser) -> None:
    add = _group(parser, "test documents (never trained on)")
    add("--test-source", metavar="CORPUS", help="a second file or folder, of test documents")
    add("--test-size", type=float, metavar="SHARE", help="to hold out if the corpus marks none (default: 0)")
    add("--group-column", type=_column, metavar="COLUMN", help="documents that share it stay on one side")
    add("--seed", type=_seed, help="of the split and of the model (default: 0)")
    add = _group(parser, "vocabulary")
    add("--lowercase", action=_SWITCH, help="fold case (default: yes)")
    add("--strip-accents", action="store_true", help="read é as e")
    add("--ascii-only", action="store_true", help="drop characters that have no ASCII form")
    add("--pattern", metavar="REGEX", help="what a word is (default: a rule for any script)")
    add("--stop-words", metavar="LIST", help="english, or a UTF-8 file of words to leave out")
    add("--ngrams", type=_count, metavar="N", help="also count phrases of up to N words (default: 1)")
    add("--min-df", type=_count, metavar="N", help="keep words in N documents or more (default: 2)")
    add(
        "--max-df", type=float, metavar="SHARE", help="drop words in a larger share of documents (default: 1)"
    )
    add("--max-words", type=_count, metavar="N", help="keep the N commonest (default: 100000)")


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = _group(parser, "model")
    add("--kind", choices=("smm", "bayesian_smm", "supervised_smm"), default="smm", help="(default: smm)")
    add("-k", "--n-components", type=_count, metavar="K", help="dimensions of a vector (default: 100)")
    add("--penalty", choices=("l1", "l2", "none"), help="on the basis T (default: l2)")
    add("--gamma", help="the strength of that penalty (default: auto)")
    add("--lam", help="the strength of the penalty on vectors (default: auto)")
    add("--weighting", choices=("tfidf", "counts"), help="counts is the paper's model")
    add(
        "--solver", choices=("fast", "newton"), help="newton is the paper's, for the kind smm (default: fast)"
    )
    add("--max-iter", metavar="N", help="the most passes over the corpus (default: auto)")
    add("--tol", help="stop when a pass gains less than this share")
    add("--sample-size", metavar="N", help="words sampled for the softmax's normaliser (default: auto)")
    add("--batch-size", metavar="N", help="documents for each update of T (default: auto)")
    add("--label-weight", metavar="WEIGHT", help="how hard labels pull, for the kind supervised_smm")


def _add_machines(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where it runs (default: here, on all cores)")
    group.add_argument("--jobs", type=_count, metavar="N", help="threads for the model")
    add = group.add_mutually_exclusive_group().add_argument
    add("--workers", dest="cluster", type=_count, metavar="N", help="start N local Dask workers")
    add("--scheduler", dest="cluster", metavar="ADDRESS", help="use a Dask cluster that sees OUTPUT's folder")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="textsmm", description="Document vectors from the Subspace Multinomial Model.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, usage: str, *, takes_model: bool = False) -> argparse.ArgumentParser:
        shown = f"textsmm {name} {usage} [options]"
        sub = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.", usage=shown)
        if takes_model:
            sub.add_argument(
                "model", metavar="MODEL", type=Path, help="a model file, as made by `textsmm fit`"
            )
        return sub

    def output(sub: argparse.ArgumentParser, purpose: str, *, required: bool = False) -> None:
        sub.add_argument("-o", "--output", type=Path, required=required, help=purpose)

    sub = command("inspect", "say how a corpus is read", "CORPUS")
    sub.add_argument("source", metavar="CORPUS", help=_CORPUS)
    sub.add_argument("--json", action="store_true", help="print one JSON object")
    _add_reading(sub)
    _add_preparing(sub)

    sub = command("fit", "train a model, with a classifier if there are labels", "CORPUS -o OUTPUT")
    sub.add_argument("source", metavar="CORPUS", help=_CORPUS)
    output(sub, "the model file to write, such as model.smm", required=True)
    _add_model(sub)
    _add_reading(sub)
    _add_preparing(sub)
    _add_machines(sub)

    sub = command("embed", "write one vector for each document", "MODEL CORPUS -o OUTPUT", takes_model=True)
    sub.add_argument("source", metavar="CORPUS", help=_CORPUS)
    output(sub, "a .npy file, or a .csv or .parquet table with ids", required=True)
    _add_reading(sub)
    _add_machines(sub)

    usage = "MODEL (CORPUS | --word WORD)"
    sub = command("topics", "cluster a corpus, or list a word's nearest words", usage, takes_model=True)
    sub.add_argument("source", metavar="CORPUS", nargs="?", help=_CORPUS)
    sub.add_argument("--word", help="list the words nearest to this one")
    sub.add_argument("-n", "--clusters", type=_count, metavar="N", help="(default: chosen from the corpus)")
    sub.add_argument("--words", type=_count, metavar="N", default=10, help="to show (default: 10)")
    sub.add_argument("--documents", type=_count, metavar="N", default=3, help="to show (default: 3)")
    sub.add_argument("--seed", type=_seed, default=0, help="of k-means (default: 0)")
    output(sub, "a .csv or .parquet table of each document's cluster")
    _add_reading(sub)

    sub = command("search", "find the documents nearest to a query", "MODEL CORPUS QUERY", takes_model=True)
    sub.add_argument("source", metavar="CORPUS", help=_CORPUS)
    sub.add_argument("query", metavar="QUERY", help="some words, or a whole text")
    sub.add_argument("-n", "--top", type=_count, metavar="N", default=10, help="to find (default: 10)")
    sub.add_argument("--vectors", type=Path, metavar="FILE", help="the corpus's .npy from `textsmm embed`")
    output(sub, "a .csv or .parquet table, instead of printing")
    _add_reading(sub)

    usage = "MODEL (CORPUS | --text TEXT)"
    sub = command("classify", "label documents, with the words that drove each", usage, takes_model=True)
    sub.add_argument("source", metavar="CORPUS", nargs="?", help=_CORPUS)
    sub.add_argument("--text", action="append", help="a document to label; repeat for more")
    sub.add_argument("--words", type=_count, metavar="N", default=5, help="to show (default: 5)")
    output(sub, "a .csv or .parquet table with every class's probability, instead of printing")
    _add_reading(sub)

    sub = command("init", "make a folder in which `dvc repro` runs the pipeline", "DIR")
    sub.add_argument("folder", metavar="DIR", type=Path, help="made if need be; nothing is overwritten")
    sub.add_argument("--study", metavar="NAME", help="start from a study's params, such as paper")

    sub = command("ui", "show this project's runs in the MLflow UI", "[--port PORT]")
    sub.description = "Show this project's runs in the MLflow UI, on 127.0.0.1."
    sub.add_argument("--port", type=_count, default=5000, help="(default: 5000)")
    return parser
