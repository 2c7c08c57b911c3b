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
    """Lines of a query, a document and a grade, under any header. TREC's fourth column may be there."""
    grades: dict[str, dict[str, float]] = defaultdict(dict)
    lines = ((n, line.strip()) for n, line in enumerate(read_lines(path, None, []), 1) if line.strip())
    for place, (number, line) in enumerate(lines):
        cells = [cell.strip('" ') for cell in re.split("\t" if "\t" in line else r"[\s,;]+", line)]
        try:
            grade = float(cells[-1])
        except ValueError:
            if not place:
                continue
            grade = math.nan
        if len(cells) not in (3, 4) or not math.isfinite(grade):
            raise InputError(f"line {number} is not a query's id, a document's id and a score")
        if grade > 0:
            grades[cells[0]][cells[-2]] = grade
    return grades
