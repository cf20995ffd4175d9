"""The spreadsheet of `suggest`, in which no text can become a formula."""

import csv
from collections.abc import Sequence
from pathlib import Path

from ...data.formats.suggestion_rows import COLUMNS, guard
from .rows import Suggestion


def write_sheet(path: Path, suggestions: Sequence[Suggestion], labels: Sequence[str]) -> None:
    """A workbook offers the `labels` in a list."""
    is_workbook = path.suffix.lower() == ".xlsx"
    rows = [
        [guard(cell, is_workbook) if isinstance(cell, str) else cell for cell in row]
        for row in (("", suggestion.guess, *suggestion) for suggestion in suggestions)
    ]
    if is_workbook:
        from .workbook import write_workbook  # openpyxl is slow to import

        write_workbook(path, rows, suggestions, labels)
    else:
        # Excel reads UTF-8 only after a byte order mark. Quoted text stays whole in any locale.
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerow(COLUMNS)
            csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
