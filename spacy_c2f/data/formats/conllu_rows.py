"""The lines of CoNLL-U and CoNLL-U Plus: comments, words, multiword tokens and empty nodes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from .columns import split_cells
from .token_table import Row

RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")
EMPTY_NODE = re.compile(r"\d+\.\d+")
ID, FORM = 0, 1
_FIRST_ID = re.compile(r"1|1-\d+|0\.1")
_COMMENT = re.compile(r"#\s*(text|global\.columns|global\.entity)\s*=(.*)", re.IGNORECASE)


class Block(NamedTuple):
    """A sentence's rows, each with its ID and FORM first, and what the comments say of it."""

    rows: list[Row]
    column_names: list[str]
    text: str | None
    entity_fields: str | None

    @property
    def words(self) -> list[Row]:
        return [row for row in self.rows if is_word(row)]


def is_word(row: Row) -> bool:
    return not RANGE.fullmatch(row.cells[ID]) and not EMPTY_NODE.fullmatch(row.cells[ID])


def forms(rows: Iterable[Row]) -> list[str]:
    return [cells[FORM] if len(cells) > FORM else "" for _, cells in rows]


def iter_blocks(lines: Iterable[str]) -> Iterator[Block]:
    """The sentences. One ends at a blank line, or where the word numbers start again."""
    rows, comments, names = list[Row](), dict[str, str](), list[str]()
    has_words, above = False, comments
    for number, line in enumerate(chain(lines, [""]), 1):
        cells = split_cells(line.lstrip(" "), keep_empty=True)
        # Where FORM is the first column, # can be a word.
        is_row = names[:1] == ["FORM"] and "\t" in line.strip()
        if any(cells) and cells[0].startswith("#") and not is_row:
            if match := _COMMENT.match(cells[0] if line[0] == '"' else line.strip()):
                comments[match[1].lower()] = match[2].strip()
                names = comments.get("global.columns", "").upper().split()
            continue
        cells = _in_order(cells, names) if any(cells) else []
        if rows and (not cells or (has_words and _FIRST_ID.fullmatch(cells[ID]))):
            yield Block(rows, names, above.get("text"), above.get("global.entity"))
            rows, has_words = [], False
        if cells:
            if not rows:
                above = comments.copy()
                comments.pop("text", None)
            rows.append(Row(number, cells))
            has_words = has_words or is_word(rows[-1])


def _in_order(cells: list[str], names: Sequence[str]) -> list[str]:
    if not names or len(cells) < len(names):
        return cells
    named = dict(zip(names, cells, strict=False))
    others = [cell for n, cell in enumerate(cells) if names[n : n + 1] not in (["ID"], ["FORM"])]
    return [named.get("ID", "_"), named.get("FORM", ""), *others]
