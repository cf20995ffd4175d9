"""CoNLL-style columns: a token a line, with tabs or spaces between the columns."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ..reading import Reading
from .tags import NUMBER, is_sure_tag
from .token_table import Row, add_token_rows, commonest_width, find_layers, find_words, is_header

_SUFFIXES = (".conll", ".conll03", ".iob", ".iob2", ".bio", ".bmes")
_SPACES = re.compile(" +")
_QUOTED = re.compile(r'"(?:""|[^"])+"')
_METADATA = re.compile(r"# \S+ = ")
_SAMPLE_LINES = 2000


@dataclass(frozen=True)
class Layout:
    """How a file's lines are split, as its first lines show."""

    width: int
    header: list[str]
    last_cells: frozenset[str]
    has_tabs: bool
    has_empty_cells: bool

    def split(self, line: str) -> list[str]:
        """The cells, with or without the empty ones, whichever gives the row its width."""
        cells = _trimmed(split_cells(line, self.has_empty_cells), self.width)
        if self.has_tabs and len(cells) != self.width:
            others = _trimmed(split_cells(line, not self.has_empty_cells), self.width)
            cells = others if len(others) == self.width else cells
        if self.width == 2 and line[:1] == " " and len(cells) == 1 and is_sure_tag(cells[0]):
            return ["", *cells]  # the token is a space
        # Among lines with tabs, words with spaces between them are a title or a comment.
        if self.has_tabs and "\t" not in line.strip() and " " in line.strip():
            is_row = len(cells) == self.width and self.has_tag(cells)
            return cells if is_row or "-DOCSTART-" in cells else [line.strip()]
        return cells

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
    return is_tokens and (is_parted or bool(find_layers(columns, words, layout.header)))


def read_columns(path: Path, lines: Iterable[str], reading: Reading) -> None:
    lines = _with_last_tabs(list(lines))
    # The first lines may leave a last column empty that a later line fills.
    later = (line for line in lines[_SAMPLE_LINES:] if not line.startswith("#"))
    widest = max(later, key=lambda line: line.rstrip().count("\t"), default="")
    layout = _find_layout([*lines[:_SAMPLE_LINES], widest])
    if layout.header:
        # What stands above the header is a title.
        above = (n for n, line in enumerate(lines) if layout.split(line) == layout.header)
        title = next(above, 0)
        lines[:title] = [""] * title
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


def _with_last_tabs(lines: list[str]) -> list[str]:
    """Restore the tab before an empty remark, which editors strip from the end of a line."""
    most = max((line.count("\t") for line in lines if not line.startswith("#")), default=0)
    widest = (line.rstrip("\n").split("\t") for line in lines if line.count("\t") == most)
    if most < 2 or not any(is_sure_tag(c[-2]) and not is_sure_tag(c[-1]) for c in widest):
        return lines
    return [
        line.rstrip("\n") + "\t\n"
        if line.count("\t") == most - 1 and is_sure_tag(line.rpartition("\t")[2].strip())
        else line
        for line in lines
    ]


def _find_layout(lines: Sequence[str]) -> Layout:
    body = [line for line in lines if line.strip() and not line.startswith("#")]
    # A tab can also stand between a lone token and its empty tag.
    tabbed = [line for line in body if "\t" in (line.strip() if " " in line.strip() else line)]
    has_tabs = 2 * len(tabbed) > len(body) and any("\t" in line.strip() for line in tabbed)
    # Two tabs in a row are either an empty cell or a way to line the columns up.
    rows, kept = _token_rows(tabbed if has_tabs else body), _token_rows(tabbed, keep_empty=True)
    has_empty_cells = has_tabs and _count_uneven(kept) < _count_uneven(rows)
    rows = kept if has_empty_cells else rows
    width = commonest_width(cells for cells in rows if len(cells) > 1)
    rows = [cells for cells in rows if len(cells) == width]
    header = rows.pop(0) if rows and is_header(rows[0]) else []
    return Layout(width, header, frozenset(cells[-1] for cells in rows), has_tabs, has_empty_cells)


def _iter_blocks(lines: Iterable[str], layout: Layout) -> Iterator[list[Row]]:
    """The rows between blank lines, without comments, headers and document marks."""
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        cells = layout.split(line)
        if not any(cells) or "-DOCSTART-" in cells or cells == layout.header:
            if rows:
                yield rows
            rows = []
            continue
        if not _is_comment(cells, layout, bool(rows)):
            rows.append(Row(number, cells))
    if rows:
        yield rows


def _is_comment(cells: list[str], layout: Layout, in_sentence: bool) -> bool:
    """Tell "# id 7" from the tokens "#" and "#hashtag"."""
    first = cells[0]
    if not first.startswith("#"):
        return False
    if not in_sentence and _METADATA.match(" ".join(cells)):
        return True
    if first.strip("#") and len(cells) > 1 and is_sure_tag(cells[-1]):
        return False
    if len(cells) != layout.width or " " in first:
        return not in_sentence or " ".join(cells).startswith("# ")
    return not layout.has_tag(cells) and not in_sentence and not first.strip("#")


def _has_sentence_breaks(lines: Sequence[str]) -> bool:
    return any(line.isspace() and not after.isspace() for line, after in pairwise(lines[1:]))


def split_cells(line: str, keep_empty: bool = False) -> list[str]:
    """The cells between tabs, or else between plain spaces. A no-break space can be a token."""
    body = line.rstrip()
    if "\t" not in (line if keep_empty else body):
        return [cell for cell in _SPACES.split(body) if cell]
    cells = [cell.strip(" ") for cell in body.split("\t")] + [""] * line.count("\t", len(body))
    if '"' in line:
        # A spreadsheet quotes either every cell, or the cells that hold a quote.
        quotes_all = all(cell in ("", '""') or _QUOTED.fullmatch(cell) for cell in cells)
        cells = [
            cell[1:-1].replace('""', '"')
            if quotes_all or ('""' in cell and _QUOTED.fullmatch(cell))
            else cell
            for cell in cells
        ]
    return cells if keep_empty else [cell for cell in cells if cell]


def _trimmed(cells: list[str], width: int) -> list[str]:
    """The cells, without the trailing empty ones past this width."""
    end = len(cells)
    while end > width and not cells[end - 1]:
        end -= 1
    return cells[:end]


def _token_rows(lines: Iterable[str], keep_empty: bool = False) -> list[list[str]]:
    """The rows of tokens, without any last columns that are empty in all of them."""
    split = (split_cells(line, keep_empty) for line in lines)
    rows = [row for row in split if any(row) and row[0] != "-DOCSTART-" and row[0][:1] != "#"]
    filled = max((len(_trimmed(row, 0)) for row in rows), default=0)
    return [_trimmed(row, filled) for row in rows]


def _count_uneven(rows: Sequence[list[str]]) -> int:
    width = commonest_width(row for row in rows if len(row) > 1)
    return sum(len(row) != width for row in rows)
