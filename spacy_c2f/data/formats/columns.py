"""CoNLL-style columns: a token a line, with tabs or spaces between the columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from spacy_c2f.data.formats.tags import NUMBER, is_sure_tag
from spacy_c2f.data.formats.token_table import (
    Row,
    add_token_rows,
    commonest_width,
    find_layers,
    find_words,
    is_header,
)
from spacy_c2f.data.reading import Reading

_SUFFIXES = (".conll", ".conll03", ".iob", ".iob2", ".bio", ".bmes")
_SPACES = re.compile(" +")
_QUOTED = re.compile(r'"(?:""|[^"])+"')
_SAMPLE_LINES = 2000


@dataclass(frozen=True)
class Layout:
    """How a file's lines are split, as its first lines show."""

    width: int
    header: list[str]
    last_cells: frozenset[str]
    has_tabs: bool
    has_empty_cells: bool

    def has_tag(self, cells: Sequence[str]) -> bool:
        return cells[-1] in self.last_cells or any(map(is_sure_tag, cells))


def is_columns(path: Path, head: Sequence[str]) -> bool:
    """Whether the lines are surely columns and not prose: even in width, with a column of tags."""
    if path.suffix.lower() in _SUFFIXES:
        return True
    rows = _token_rows(head)
    width = commonest_width(rows)
    has_tabs, has_breaks = any("\t" in line for line in head), _has_sentence_breaks(head)
    if width < 2 or not (has_tabs or has_breaks or width == 2):
        return False
    even = [cells for cells in rows if len(cells) == width and " " not in cells[0]]
    tagged = max((sum(map(is_sure_tag, column)) for column in zip(*even, strict=True)), default=0)
    if has_tabs and has_breaks:
        tagged += sum(bool(NUMBER.fullmatch(cells[-1])) for cells in even)
    return len(even) > 0.6 * len(rows) and tagged > max(1, 0.2 * len(rows))


def could_be_columns(head: Sequence[str]) -> bool:
    """Like `is_columns`, on thinner evidence, for a file that is known to hold annotations."""
    layout = _find_layout(head)
    rows = [row.cells for block in _iter_blocks(head, layout) for row in block]
    even = [cells for cells in rows if len(cells) == layout.width]
    if len(even) <= 0.9 * len(rows):
        return False
    columns = list(zip(*even, strict=True))
    words = find_words(columns, layout.header)
    is_tokens = 2 * sum(" " in word for word in columns[words]) < len(even)
    is_parted = layout.has_tabs and _has_sentence_breaks(head)
    return is_tokens and (is_parted or bool(find_layers(columns, words)))


def read_columns(path: Path, lines: Iterable[str], reading: Reading) -> None:
    lines = list(lines)
    layout = _find_layout(lines[:_SAMPLE_LINES])
    blocks = list(_iter_blocks(lines, layout))
    add_token_rows(f"{path}, line", layout.header, blocks, layout.width, reading)


def iter_words(head: Sequence[str], lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Stream each sentence's line number and words, without its tags."""
    layout = _find_layout(head)
    rows = (row.cells for block in _iter_blocks(head, layout) for row in block)
    columns = list(zip(*(cells for cells in rows if len(cells) == layout.width), strict=True))
    at = find_words(columns, layout.header)
    for block in _iter_blocks(lines, layout):
        yield block[0].number, [c[at if len(c) == layout.width else 0] for _, c in block]


def _find_layout(lines: Sequence[str]) -> Layout:
    body = [line for line in lines if line.strip() and not line.startswith("#")]
    tabbed = [line for line in body if "\t" in line.strip()]
    has_tabs = 2 * len(tabbed) > len(body)
    # Two tabs in a row are either an empty cell or a way to line the columns up.
    choices = [(_token_rows(tabbed if has_tabs else body, keep), keep) for keep in (False, True)]
    rows, has_empty_cells = min(choices, key=lambda choice: len(set(map(len, choice[0]))))
    width = commonest_width(cells for cells in rows if len(cells) > 1)
    rows = [cells for cells in rows if len(cells) == width]
    header = rows.pop(0) if rows and is_header(rows[0]) else []
    return Layout(width, header, frozenset(cells[-1] for cells in rows), has_tabs, has_empty_cells)


def _iter_blocks(lines: Iterable[str], layout: Layout) -> Iterator[list[Row]]:
    """The rows between blank lines, without comments, headers and document marks."""
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        cells = _split(line, layout.has_empty_cells)
        if not cells or "-DOCSTART-" in cells or cells == layout.header:
            if rows:
                yield rows
            rows = []
            continue
        # Among lines with tabs, words with spaces between them are a title or a comment.
        if layout.has_tabs and "\t" not in line.strip():
            is_row = len(cells) == layout.width and layout.has_tag(cells)
            cells = cells if is_row else [line.strip()]
        if not _is_comment(cells, layout, bool(rows)):
            rows.append(Row(number, cells))
    if rows:
        yield rows


def _is_comment(cells: list[str], layout: Layout, in_sentence: bool) -> bool:
    """Tell "# id 7" from the tokens "#" and "#hashtag"."""
    first = cells[0]
    if not first.startswith("#"):
        return False
    if len(cells) != layout.width or " " in first:
        return not in_sentence or " ".join(cells).startswith("# ")
    return not layout.has_tag(cells) and not in_sentence and not first.strip("#")


def _has_sentence_breaks(lines: Sequence[str]) -> bool:
    return any(line.isspace() and not after.isspace() for line, after in pairwise(lines[1:]))


def _split(line: str, keep_empty: bool = False) -> list[str]:
    # Only tabs and plain spaces part columns: a no-break space can be a token.
    line = line.rstrip()
    if "\t" not in line:
        return [cell for cell in _SPACES.split(line) if cell]
    cells = [cell.strip(" ") for cell in line.split("\t") if keep_empty or cell.strip(" ")]
    if '"' not in line:
        return cells
    # A spreadsheet quotes either every cell, or the cells that hold a quote.
    quotes_all = all(cell == '""' or _QUOTED.fullmatch(cell) for cell in cells)
    while quotes_all and cells and cells[-1] == '""':
        cells.pop()
    return [
        cell[1:-1].replace('""', '"')
        if _QUOTED.fullmatch(cell) and (quotes_all or '""' in cell)
        else cell
        for cell in cells
    ]


def _token_rows(lines: Iterable[str], keep_empty: bool = False) -> list[list[str]]:
    rows = (_split(line, keep_empty) for line in lines)
    return [row for row in rows if row and row[0] != "-DOCSTART-" and row[0][:1] != "#"]
