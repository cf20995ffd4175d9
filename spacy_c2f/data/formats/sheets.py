"""Spreadsheets: reading CSV and xlsx into rows, and telling what a row stands for."""

import csv
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import C2FError
from .. import limits
from ..files import unreadable
from ..reading import Reading
from ..wording import quote
from . import mention_rows, name_rows, record_rows, token_rows
from .suggestion_rows import INSTRUCTIONS_HEADING, refuse_review_page
from .table import Table


class RowFormat(NamedTuple):
    is_header: Callable[[Sequence[str], Sequence[Sequence[str]]], bool]
    """Takes a row, and some of those below it."""
    add: Callable[[Table, Reading], None]


_TOKEN_ROWS = RowFormat(token_rows.is_header, token_rows.add_rows)
# A sheet is read by the first format that finds its header.
_ROW_FORMATS = (
    RowFormat(mention_rows.is_header, mention_rows.add_rows),
    RowFormat(record_rows.is_header, record_rows.add_rows),
    _TOKEN_ROWS,
    RowFormat(name_rows.is_header, name_rows.add_rows),
)
DELIMITERS = ",;\t|"
HEADER_ROWS, _SAMPLE_ROWS = 50, 200


def has_header(path: Path, head: Sequence[str]) -> bool:
    refuse_review_page(path, head)
    return _find_delimiter(head) is not None


def read_delimited(path: Path, lines: Iterable[str], reading: Reading) -> None:
    lines = list(lines)
    refuse_review_page(path, lines[:_SAMPLE_ROWS])
    delimiter = _find_delimiter(lines[:_SAMPLE_ROWS])
    rows = parse_rows(path, lines, delimiter) if delimiter else []
    if not _add_sheet(str(path), rows, reading) and "".join(lines).strip():
        raise _no_header(path, next(line.strip() for line in lines if line.strip()))


def read_workbook(path: Path, reading: Reading) -> None:
    """Read every visible sheet that has a header."""
    sheets = load_sheets(path)
    others = [
        title
        for title, rows in sheets.items()
        if not _add_sheet(f"{path}, sheet {quote(title)}", rows, reading)
    ]
    if sheets and len(others) == len(sheets):
        raise _no_header(path, next(row for row in sheets[others[0]] if any(row)))
    reading.notes += [f"{path}: left out the sheet {quote(t)}, with no header." for t in others]


def _no_header(path: Path, first: object) -> C2FError:
    return C2FError(
        f"{path} has no header that is known in its first {HEADER_ROWS} rows, which start with "
        f"{quote(first)}. Give it a row for each mention under the headings text, entity and "
        "label, or for each token under sentence, token and tag, or for each name under name and "
        "label."
    )


def _add_sheet(name: str, rows: Sequence[list[str]], reading: Reading) -> bool:
    """Add the rows, and return whether their format is known."""
    if not (found := _find_format(rows[:_SAMPLE_ROWS])):
        return False
    format, skipped = found
    header = rows[skipped - 1] if skipped else []
    format.add(Table(name, header, list(enumerate(rows[skipped:], skipped + 1))), reading)
    return True


def _find_format(rows: Sequence[list[str]]) -> tuple[RowFormat, int] | None:
    """The format, and the number of the header's row, which is 0 if there is none."""
    for format in _ROW_FORMATS:
        for number, row in enumerate(rows[:HEADER_ROWS], 1):
            if len(row) > 1 and format.is_header(row, rows[number:]):
                return format, number
    return (_TOKEN_ROWS, 0) if token_rows.has_no_header(rows) else None


def _find_delimiter(head: Sequence[str]) -> str | None:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    for delimiter in DELIMITERS:
        try:
            found = _find_format(list(csv.reader(head, delimiter=delimiter, skipinitialspace=True)))
        except csv.Error:
            continue
        # Leave tab-separated tokens to `columns`, which allows a lone quote as a token.
        if found and (delimiter, found[0]) != ("\t", _TOKEN_ROWS):
            return delimiter
    return None


def parse_rows(path: Path, lines: Sequence[str], delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            rows.append(row)
    except csv.Error as error:
        if delimiter == "\t":  # typed by hand, where quotes are part of the text
            return [line.rstrip("\n").split("\t") for line in lines]
        raise C2FError(
            f"{path}, row {len(rows) + 1} has a stray or unclosed quote ({error}). Put the whole "
            "cell in double quotes, and double each quote inside it."
        ) from None
    return rows


def load_sheets(path: Path) -> dict[str, list[list[str]]]:
    import openpyxl  # slow to import, and most readings never need it

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > limits.MAX_DOCUMENT_SIZE:
            raise C2FError(
                f"{path} unpacks to over the limit of {limits.MAX_DOCUMENT_SIZE:,} bytes. "
                "Save it as CSV."
            )
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and other parts that are not read
            sheets = {}
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record too small a size
                rows = [list(map(_cell_text, row)) for row in sheet.iter_rows(values_only=True)]
                first = next((cell for row in rows for cell in row if cell), None)
                if sheet.sheet_state == "visible" and first not in (None, INSTRUCTIONS_HEADING):
                    width = max(map(len, rows))
                    sheets[sheet.title] = [row + [""] * (width - len(row)) for row in rows]
            return sheets
    except C2FError:
        raise
    except OSError as error:
        raise unreadable(path, error) from None
    except Exception as error:  # openpyxl lets the errors of zip and XML parsers through
        raise C2FError(
            f"{path} is damaged, has a password or is not a workbook ({error}). "
            "Save it again as .xlsx or CSV."
        ) from None


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).replace("_x000D_", "").replace("\r\n", "\n")
