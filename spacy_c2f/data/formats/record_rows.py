"""A spreadsheet with a record a row and lists in its cells, as Label Studio and pandas write."""

import ast
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..reading import Reading
from ..spans import BadRecord
from ..wording import quote
from .json_records import add_value
from .json_values import parse_json
from .table import Table
from .token_lists import is_tag_line

_TEXT_HEADINGS = {"text", "sentence", "tokens", "words", "content"}


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    names = _names(row)
    has_text = not _TEXT_HEADINGS.isdisjoint(names)
    return "annotation_id" in names or (has_text and bool(_find_lists(below)))


def add_rows(table: Table, reading: Reading) -> None:
    names = _names(table.header)
    listed = _find_lists([row for _, row in table.rows])
    for place, row in table.iter_filled():
        with reading.at(place):
            table.check_width(row)
            cells = enumerate(row[: len(names)])
            record = {names[n]: _parse(cell) if n in listed else cell for n, cell in cells}
            add_value(record, place, reading)


def _names(header: Sequence[str]) -> list[str]:
    return ["_".join(cell.lower().split()) for cell in header]


def _find_lists(rows: Sequence[Sequence[str]]) -> set[int]:
    """The columns in which most filled cells hold a list, or a sentence's tags."""
    votes = Counter[int]()
    for row in rows:
        for number, cell in enumerate(map(str.strip, row)):
            is_list = cell[:1] + cell[-1:] == "[]" or (" " in cell and is_tag_line(cell))
            votes[number] += 1 if is_list else -(cell != "" and not is_tag_line(cell))
    return set(+votes)


def _parse(cell: str) -> Any:
    """Read a list as JSON or Python writes it."""
    cell = cell.strip()
    if not cell or is_tag_line(cell):
        return cell.split()
    try:
        return parse_json(cell)
    except BadRecord:
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(cell)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        value = None
    # numpy writes ['a' 'b'], which Python would read as ['ab'].
    if not isinstance(value, list) or repr(value).replace(" ", "") != cell.replace(" ", ""):
        raise BadRecord(f"{quote(cell)} is not a whole list. Write it as JSON, with commas.")
    return value
