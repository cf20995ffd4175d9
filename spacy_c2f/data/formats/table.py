"""The rows of a spreadsheet below its header, and the headings that the readers know."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..spans import BadRecord
from ..wording import quote

# Each column's headings, the best first.
_HEADINGS = {
    "text": ("text", "sentence", "context", "example"),
    "entity": ("entity", "mention", "entitytext", "span", "entityname", "name", "term"),
    "label": ("label", "entitylabel", "entitytype", "type", "tag", "category", "class"),
    "start": ("start", "startoffset", "startchar"),
    "end": ("end", "endoffset", "endchar"),
    **{name: (name,) for name in ("checked", "guess", "parent", "drawn")},
}
_RULE = re.compile(r"[\s:]*(-{3,}[\s:]*)*")  # as under the header of a Markdown table


@dataclass(frozen=True)
class Table:
    """`name` is the file, and the sheet in a workbook. Each row comes with its number."""

    name: str
    header: list[str]
    rows: list[tuple[int, list[str]]]

    def iter_filled(self) -> Iterator[tuple[str, list[str]]]:
        """Each row's place and cells, at least one for each heading. No blank rows or headers."""
        headings = [plain_heading(cell) for cell in self.header]
        for number, row in self.rows:
            row = row + [""] * (len(headings) - len(row))
            is_header = all(plain_heading(c) == h for c, h in zip(row, headings, strict=False))
            if not is_header and not all(map(_RULE.fullmatch, row)):
                yield f"{self.name}, row {number}", row

    def check_width(self, row: Sequence[str]) -> None:
        if any(cell.strip() for cell in row[len(self.header) :]):
            raise BadRecord(
                f"has {len(row)} cells under {len(self.header)} headings: {quote(row)}. Name "
                "every column, and put quotes around a text that holds the delimiter."
            )


def plain_heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def find_columns(header: Iterable[str]) -> dict[str, int]:
    """The position of each known column."""
    cells = [plain_heading(cell) for cell in header]
    found = {column: [n for n in names if n in cells] for column, names in _HEADINGS.items()}
    return {column: cells.index(names[0]) for column, names in found.items() if names}
