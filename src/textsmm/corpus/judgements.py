"""Queries and their relevance judgements, in BEIR's layout: queries.jsonl and qrels/ beside the corpus."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel

from textsmm.corpus.formats.streams import naming_errors, plain_name, read_lines
from textsmm.corpus.options import CorpusOptions, Reading
from textsmm.corpus.reader import input_files, read_corpus
from textsmm.corpus.records import SPLIT_NAMES
from textsmm.errors import InputError

_COLUMN_NAMES = (
    r"(q|query|topic)[-_ ]?(id)?",
    r"(d|p|corpus|doc|document)[-_ ]?(id|no)?",
    "score|grade|rel(evance)?|label",
)


class JudgedQuery(BaseModel):
    """`grades` holds those of its relevant documents, by their ids."""

    text: str
    grades: dict[str, float]


def judgement_files(options: CorpusOptions) -> dict[str, Path]:
    """The files "queries", "test" and "validation", as far as the corpus has them.

    Without test judgements, the next best take their place.
    """
    files = input_files(options)
    if len(files) != 1 or not files[0].name.startswith("corpus."):
        return {}
    queries = min(files[0].parent.glob("queries.*"), default=None)
    named = {plain_name(path).stem.lower(): path for path in sorted(files[0].parent.glob("qrels/*"))}
    splits = {SPLIT_NAMES[name]: path for name, path in named.items() if name in SPLIT_NAMES}
    if "test" in splits:
        splits.pop("train", None)
    elif splits:
        splits = {"test": splits.get("validation") or splits["train"]}
    return {"queries": queries, **splits} if queries and splits else {}


def read_judgements(
    options: CorpusOptions, ids: Iterable[str], notes: list[str]
) -> dict[str, list[JudgedQuery]]:
    """The queries of each split that have a relevant document."""
    if not (files := judgement_files(options)):
        return {}
    queries = read_corpus(CorpusOptions(source=str(files.pop("queries"))).for_model(Reading()))
    texts, known, found = dict(zip(queries.ids, queries.texts or (), strict=False)), set(ids), {}
    for split, path in files.items():
        with naming_errors(path):
            grades = _read_grades(path)
            if missing := sorted(grades.keys() - texts.keys()):
                raise InputError(f"it judges the query {missing[0]!r:.40}, which the file of queries lacks")
            judged = {name for documents in grades.values() for name in documents}
            if not judged & known:
                raise InputError("none of the corpus's ids is among its relevant documents")
        found[split] = [JudgedQuery(text=texts[name], grades=grades[name]) for name in grades]
        absent = f" Relevant documents that the corpus lacks: {len(judged - known):,}." * bool(judged - known)
        notes.append(f"Search's {split} queries, from qrels/{path.name}: {len(grades):,}.{absent}")
    return found


def _read_grades(path: Path) -> dict[str, dict[str, float]]:
    """Lines of a query, a document and a grade, in that order or the header's, or TREC's four columns."""
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    places, is_above = None, True
    for number, line in enumerate(read_lines(path, None, []), 1):
        cells = [cell.strip('" ') for cell in re.split("\t" if "\t" in line else r"[\s,;]+", line.strip())]
        if not any(cells):
            continue
        try:
            if places is None and len(cells) not in (3, 4):
                raise ValueError
            query, document, score = (cells[place] for place in places or (0, -2, -1))
            if not (query and document and math.isfinite(grade := float(score))):
                raise ValueError
        except (ValueError, IndexError):
            if is_above:  # A title or a header, after which only judgements come.
                places = _header_places(cells)
                is_above = places is None
                continue
            raise InputError(f"line {number} is not a query's id, a document's id and a score") from None
        is_above = False
        if grade > 0:
            grades[query][document] = grade
    if not grades:
        raise InputError("no line has a query's id, a document's id and a score above 0")
    return grades


def _header_places(cells: list[str]) -> list[int] | None:
    """Where the query, the document and the grade are, if each is named once."""
    found = [[i for i, cell in enumerate(cells) if re.fullmatch(name, cell, re.I)] for name in _COLUMN_NAMES]
    return [places[0] for places in found] if all(len(places) == 1 for places in found) else None
