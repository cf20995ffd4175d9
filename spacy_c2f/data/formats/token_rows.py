"""A spreadsheet with a token a row, with or without a header."""

from collections.abc import Sequence
from itertools import groupby

from ..reading import Reading
from . import token_table
from .table import Table
from .tags import is_sure_tag
from .token_table import Row


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    header = [cell.strip() for cell in row]
    if "name" in map(str.lower, header) and not any("O" in cells for cells in below):
        return False  # a list of names, whose labels may look like tags, as B-cell does
    is_plain = header[0].lower() in ("token", "word") and " " not in "".join(header)
    return token_table.is_header(header) and (is_plain or _has_tokens(header, below))


def has_no_header(rows: Sequence[Sequence[str]]) -> bool:
    return any(is_sure_tag(cell.strip()) for row in rows for cell in row) and _has_tokens([], rows)


def add_rows(table: Table, reading: Reading) -> None:
    header = [cell.strip() for cell in table.header]
    width = len(header) or _width([row for _, row in table.rows])
    rows = (Row(n, _fitted(row, width) if row != table.header else []) for n, row in table.rows)
    blocks = [list(block) for filled, block in groupby(rows, lambda r: any(r.cells)) if filled]
    token_table.add_token_rows(f"{table.name}, row", header, blocks, width, reading)


def _has_tokens(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    width = len(header) or _width(rows)
    rows = [cells for row in rows if any(cells := _fitted(row, width))]
    columns = list(zip(*(row for row in rows if len(row) == width), strict=True))
    if len(columns) < 2 or len(columns[0]) < 0.9 * len(rows):
        return False
    words = token_table.find_words(columns, header)
    is_tokens = 10 * sum(" " in word for word in columns[words]) < len(rows)
    return is_tokens and bool(token_table.find_layers(columns, words, header))


def _width(rows: Sequence[Sequence[str]]) -> int:
    return token_table.commonest_width(row for row in rows if any(row))


def _fitted(row: Sequence[str], width: int) -> list[str]:
    """The cells, without the empty ones past the table's edge. A comment has none."""
    cells = [cell.strip() for cell in row]
    if cells and cells[0].startswith(("# ", "#\t")) and not any(map(is_sure_tag, cells)):
        return []
    return cells if any(cells[width:]) else cells[:width]
