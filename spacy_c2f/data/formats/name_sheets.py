"""The rows of a file of known names: a sheet with headings, or a plain list."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import C2FError
from ..spans import BadRecord
from ..wording import quote
from .sheets import DELIMITERS, HEADER_ROWS, load_sheets, parse_rows

# Each column's headings, the best first.
_NAME = ("name", "names", "entity", "entityname", "mention", "pattern", "term")
_LABEL = ("label", "entitylabel", "entitytype", "type", "tag", "category", "class")


class NameRow(NamedTuple):
    name: str
    label: str | None
    """None if the file has no such column."""


Rows = Iterator[tuple[str, NameRow | BadRecord]]


def text_name_rows(path: Path, lines: Sequence[str]) -> Rows:
    """Each row with its place. Outside a sheet, a comma is part of the name."""
    for delimiter in DELIMITERS:
        head = [line.split(delimiter) for line in lines[:HEADER_ROWS]]
        if any(_column(row, _NAME) is not None and len(row) > 1 for row in head):
            return _table_rows(str(path), parse_rows(path, lines, delimiter))
    if path.suffix.lower() == ".csv":
        return _table_rows(str(path), parse_rows(path, lines, ","))
    return _table_rows(str(path), [line.rstrip().split("\t") for line in lines])


def workbook_name_rows(path: Path) -> Rows:
    for title, rows in load_sheets(path).items():
        yield from _table_rows(f"{path}, sheet {quote(title)}", rows)


def _table_rows(source: str, rows: Sequence[list[str]]) -> Rows:
    filled = [(number, row) for number, row in enumerate(rows, 1) if "".join(row).strip()]
    # In a plain list, only the first line can be a heading.
    start = next(
        (
            index
            for index, (_, row) in enumerate(filled[:HEADER_ROWS])
            if _column(row, _NAME) is not None and (len(row) > 1 or index == 0)
        ),
        -1,
    )
    header = filled[start][1] if start >= 0 else ["name"]
    name_column, label_column = _column(header, _NAME) or 0, _column(header, _LABEL)
    for number, row in filled[start + 1 :]:
        place, cells = f"{source}, row {number}", row + [""] * len(header)
        is_too_wide = "".join(row[len(header) :]).strip()
        if is_too_wide and start < 0:
            raise C2FError(
                f"{place} has several cells, {quote(row)}, and the file has no headings. Start "
                "it with the headings name and label, or put quotes around a name with a comma."
            )
        if is_too_wide:
            fault = f"has more cells than headings: {quote(row)}."
            yield place, BadRecord(f"{fault} Put quotes around a name that holds the delimiter.")
        elif row != header:
            yield (
                place,
                NameRow(cells[name_column], None if label_column is None else cells[label_column]),
            )


def _column(row: Sequence[str], headings: Sequence[str]) -> int | None:
    cells = [re.sub(r"[\W_]", "", cell.casefold()) for cell in row]
    return next((cells.index(heading) for heading in headings if heading in cells), None)
