"""The spreadsheet of `suggest`, in which no text can become a formula."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...data.formats.suggestion_rows import COLUMNS, NONE_OF_THESE, NOT_AN_ENTITY, guard

SUFFIXES = (".xlsx", ".csv")
_WIDTHS = {"checked": 9, "label": 26, "entity": 28, "text": 90, "guess": 26, "parent": 16}


class Suggestion(NamedTuple):
    """A mention to check. `start` is its offset in `text`, and `drawn` is random or chosen."""

    entity: str
    text: str
    guess: str
    score: float
    parent: str
    start: int
    drawn: str


def write_sheet(path: Path, suggestions: Sequence[Suggestion], labels: Sequence[str]) -> None:
    """A workbook offers the `labels` in a list."""
    is_workbook = path.suffix.lower() == ".xlsx"
    rows = [
        [guard(cell, is_workbook) if isinstance(cell, str) else cell for cell in row]
        for row in [COLUMNS, *(("", own.guess, *own) for own in suggestions)]
    ]
    if is_workbook:
        choices = [guard(label, True) for label in (*labels, NONE_OF_THESE, NOT_AN_ENTITY)]
        _write_workbook(path, rows, choices)
    else:
        # Excel reads UTF-8 only after a byte order mark. Quotes hold in any delimiter's locale.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows[:1])
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows[1:])


def _write_workbook(path: Path, rows: Sequence[Sequence[object]], choices: Sequence[str]) -> None:
    from openpyxl import Workbook  # slow to import
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    sheet, hidden = book.active, book.create_sheet("labels")
    sheet.title, sheet.freeze_panes, hidden.sheet_state = "suggestions", "A2", "hidden"
    for target, content in ((sheet, rows), (hidden, [[choice] for choice in choices])):
        for row in content:
            target.append(row)
        for cell in (cell for row in target.iter_rows() for cell in row):
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            if isinstance(cell.value, str):
                cell.data_type, cell.quotePrefix, cell.number_format = "s", True, "@"
    for cell in sheet[1]:
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.column_letter].width = _WIDTHS.get(cell.value, 9)
    # Without an error message, since the user may want a label that does not exist yet.
    offered = DataValidation("list", f"labels!$A$1:$A${len(choices)}", showErrorMessage=False)
    offered.add(f"B2:B{len(rows)}")
    sheet.add_data_validation(offered)
    book.save(path)
