"""A sheet of an Excel or OpenDocument workbook, as its cells are shown."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from textsmm.corpus.formats.cells import cell_text
from textsmm.corpus.formats.headers import grid_table
from textsmm.corpus.formats.streams import parsing_as, read_whole
from textsmm.corpus.formats.tables import Table
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError, remedy

_HIDDEN_FROM_CALAMINE = re.compile(rb'</f><v ?/>|</f><v></v>|</f></c>|formatCode="00+"')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
# A formula calls a function, names a cell or is a string, and has no two bare words in a row.
_FORMULA = re.compile(r'(?!([^"]*"[^"]*")*[^"]*\w +\w)=(.*[A-Z]\(|.*[A-Z]\$?\d|".*"$)', re.DOTALL)


def sheet_table(path: Path, options: CorpusOptions, notes: list[str]) -> Table:
    """Error cells are empty, and a cell merged down several rows belongs to each."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with parsing_as("xlsx, xls or ods"):
        content = read_whole(path)
        members = ZipFile(content).namelist() if content.getvalue().startswith(b"PK") else []
        content.seek(0)
        book, is_ods = CalamineWorkbook.from_filelike(content), "content.xml" in members
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        names = [options.sheet] if options.sheet in book.sheet_names else visible
        sheets = [book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names]
        if not (sheets := [sheet for sheet in sheets if sheet.height]):
            raise InputError("there are no documents in it")
        if len(sheets) > 1 or options.sheet not in (None, sheets[0].name):
            raise InputError(
                f"its sheets are {', '.join(repr(sheet.name) for sheet in sheets)}: {remedy('sheet')}"
            )
        sheet = sheets[0]
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        parts = (ZipFile(content).read(name) for name in members if re.match("xl/(styles|worksheets/)", name))
        if any(map(_HIDDEN_FROM_CALAMINE.search, parts)):
            _restore_typed_cells(content, sheet.name, rows, notes)
        merges = _ods_merges(content, sheet.name) if is_ods else sheet.merged_cell_ranges
        for (top, column), (bottom, _) in merges:
            for row in rows[top + 1 : bottom + 1]:
                row[column : column + 1] = rows[top][column : column + 1]
    notes.append(f"Read the sheet {sheet.name!r}.")
    texts = ([cell_text(cell).replace("\r\n", "\n") for cell in row] for row in rows)
    return grid_table(enumerate((row if any(row) else [] for row in texts), 1), options, notes)


def _ods_merges(content: BytesIO, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The top and the bottom of each cell that is merged downwards, which calamine does not say of .ods."""
    from xml.etree.ElementTree import iterparse

    if b"number-rows-spanned" not in (xml := ZipFile(content).read("content.xml")):
        return
    name, row = None, 0
    for event, element in iterparse(BytesIO(xml), ("start", "end")):
        if (event, element.tag) == ("start", f"{_ODS}table"):
            name, row = element.get(f"{_ODS}name"), 0
        elif (event, element.tag) == ("end", f"{_ODS}table-row"):
            column = 0
            for cell in element if name == sheet else ():
                if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    yield (row, column), (row + height - 1, column)
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            element.clear()


def _restore_typed_cells(content: BytesIO, sheet: str, rows: list[list[Any]], notes: list[str]) -> None:
    """calamine knows no formats, so the label 01 is 1; and pandas saves the text "=) ok" as a formula."""
    from openpyxl import load_workbook

    empty = 0
    with warnings.catch_warnings(action="ignore"), closing(load_workbook(content, read_only=True)) as book:
        book[sheet].reset_dimensions()  # Some programs write wrong ones, which would cut rows off.
        for number, cells in enumerate(book[sheet].iter_rows()):
            rows += [[]] * (number + 1 - len(rows))
            row = rows[number] = rows[number] + [""] * (len(cells) - len(rows[number]))
            for i, cell in enumerate(cells):
                if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
                    row[i] = str(cell.value).zfill(len(cell.number_format))
                elif cell.data_type == "f" and row[i] == "":
                    is_text = isinstance(cell.value, str) and not _FORMULA.match(cell.value)
                    row[i], empty = cell.value if is_text else "", empty + (not is_text)
    if empty:
        notes.append(f"Formulas with no saved result, which are empty cells: {empty:,}.")
