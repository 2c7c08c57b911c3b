"""Regenerate the study sections of a Markdown page, and their figures, from finished studies.

    python -m benchmarks.results_page paper=../paper rivals=../rivals rivals-r8=../r8

Each STUDY=FOLDER rewrites what lies between `<!-- begin STUDY -->` and `<!-- end STUDY -->`, or adds that
block at the end of the page. Everything else on the page stays. A suffix after a hyphen tells apart runs of
one study on other corpora.
"""

import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from textsmm.errors import InputError
from textsmm.evaluation.records import Findings
from textsmm.files import atomic_path
from textsmm.report import charts
from textsmm.report.drawing import as_png, house_style
from textsmm.report.leaderboard import FURTHER_SCORES, lead_sentence, leaderboard, scores_table
from textsmm.report.outputs import FINDINGS_FILE
from textsmm.report.paper import CAPTIONS, PaperStudy
from textsmm.report.ranking import standings, sweeps
from textsmm.report.tables import Cell, Table


def update_page(page: Path, studies: Mapping[str, Path]) -> None:
    """Nothing is written unless every study can be read and every block is whole."""
    text = page.read_text(encoding="utf-8") if page.exists() else "# Results\n"
    files: dict[Path, bytes] = {}
    for study, folder in studies.items():
        with house_style():
            section, pictures = study_section(study, read_findings(folder))
        text = replace_block(text, study, section)
        files |= {page.parent / name: picture for name, picture in pictures.items()}
    for path, content in {**files, page: text.encode()}.items():
        with atomic_path(path) as draft:
            draft.write_bytes(content)


def read_findings(folder: Path) -> Findings:
    path = folder / "reports" / FINDINGS_FILE
    try:
        return Findings.model_validate_json(path.read_bytes())
    except (OSError, ValidationError) as error:
        raise InputError(f"{path} is missing or out of date: run `dvc repro` in {folder}") from error


def replace_block(text: str, study: str, section: str) -> str:
    begin, end = f"<!-- begin {study} -->", f"<!-- end {study} -->"
    block = f"{begin}\n{section}\n{end}"
    if begin not in text and end not in text:
        return f"{text.rstrip()}\n\n{block}\n"
    before, _, rest = text.partition(begin)
    if text.count(begin) != 1 or text.count(end) != 1 or end not in rest:
        raise InputError(f"the page must have one {begin} followed by one {end}")
    return before + block + rest.partition(end)[2]


def study_section(study: str, findings: Findings) -> tuple[str, dict[str, bytes]]:
    """A study's Markdown, and its figures by their paths from the page."""
    corpus = findings.corpus
    scored = f"{corpus.folds} folds" if corpus.folds else f"{corpus.test:,} test documents"
    name, suffix, _ = study.partition("-")
    edit = " (with `corpus` in its `params.yaml` set to this corpus)" if suffix else ""
    blocks = [
        f"Made by `textsmm init DIR --study {name}`, then `dvc repro` in `DIR`{edit}, on "
        f"{escape_markdown(findings.hardware)}. The corpus is {escape_markdown(corpus.title)}: "
        f"{corpus.train:,} training documents, {scored}, "
        f"{len(corpus.classes)} classes and {corpus.words:,} words."
    ]
    rows = [row for row in standings(findings.results) if row.headline]
    models = [row.result for row in rows]
    if findings.quoted == "paper":
        paper = PaperStudy(findings)
        parts = [part if isinstance(part, Table) else (part, paper.figures[part]()) for part in paper.parts()]
        captions = CAPTIONS
        closing = scores_table(models, ("accuracy", "nmi", "ari", "purity"))
    else:
        blocks.append(escape_markdown(lead_sentence(rows)))
        parts = [leaderboard(rows, corpus), ("time", charts.quality_against_time(models))]
        captions = {"time": f"Quality against time.{charts.marks_caption(models)}"}
        closing = scores_table(models, FURTHER_SCORES)
    closing.title = "Further scores"
    pictures = {}
    for part in [*parts, closing]:
        if isinstance(part, Table):
            blocks.append(markdown(part))
        elif part[1] is not None:
            name, figure = part
            path = f"figures/{study}-{name.removeprefix('paper-')}.png"
            pictures[path] = as_png(figure)
            blocks.append(f"![{captions[name].partition('.')[0]}]({path})\n\n{captions[name]}")
    blocks += [escape_markdown(sweep.verdict) for sweep in sweeps(findings.results)]
    return "\n\n".join(filter(None, blocks)), pictures


def markdown(table: Table) -> str:
    rule = ["---" if i < table.text_columns else "--:" for i in range(len(table.header))]
    body = [[markdown_cell(cell) for cell in row] for row in table.rows]
    lines = [f"| {' | '.join(row)} |" for row in [[*map(escape_markdown, table.header)], rule, *body]]
    title = table.title and f"**{escape_markdown(table.title)}**"
    return "\n\n".join(filter(None, [title, "\n".join(lines), escape_markdown(table.note)]))


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def markdown_cell(cell: Cell) -> str:
    mark = {"best": "**", "quoted": "*"}.get(cell.style, "")
    return Cell(mark + escape_markdown(cell.text) + mark, escape_markdown(cell.detail)).plain


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", nargs="+", metavar="STUDY=FOLDER")
    parser.add_argument("--page", type=Path, default=Path("docs/results.md"))
    options = parser.parse_args(arguments)
    studies = {}
    for argument in options.studies:
        if not (match := re.fullmatch(r"([\w-]+)=(.+)", argument)):
            parser.error(f"{argument!r} is not of the form STUDY=FOLDER")
        studies[match[1]] = Path(match[2]).expanduser()
    try:
        update_page(options.page, studies)
    except (InputError, OSError) as error:
        parser.exit(1, f"error: {error}\n")
    print(f"Updated {options.page}")


if __name__ == "__main__":
    main()
