"""Spreadsheets with a row for each mention: its text, the entity and the label."""

import csv
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from spacy_c2f.data import limits
from spacy_c2f.data.files import unreadable
from spacy_c2f.data.formats.exports import whole_number
from spacy_c2f.data.formats.suggestion_rows import (
    CHOSEN,
    NOT_AN_ENTITY,
    RANDOM,
    is_suggestion_sheet,
    is_ticked,
    read_answer,
    unguard,
)
from spacy_c2f.data.labels import clean_label
from spacy_c2f.data.reading import Reading
from spacy_c2f.data.records import Entity, Record
from spacy_c2f.data.spans import BadRecord, check_text
from spacy_c2f.data.wording import count, quote, suggest
from spacy_c2f.data.words import is_inside_word
from spacy_c2f.errors import C2FError

# Each column's names, the best first.
_NAMES = {
    "text": ("text", "sentence", "context", "example"),
    "entity": ("entity", "mention", "entitytext", "span"),
    "label": ("label", "entitylabel", "entitytype", "type", "tag", "category", "class"),
    "start": ("start", "startoffset", "startchar"),
    **{name: (name,) for name in ("checked", "guess", "parent", "drawn")},
}
_REQUIRED = {"text", "entity", "label"}
_DELIMITERS = ",;\t|"
_HEADER_ROWS = 50


def find_delimiter(lines: Sequence[str]) -> str | None:
    """The delimiter under which one of the first lines is a header."""
    for line in lines[:_HEADER_ROWS]:
        for delimiter in _DELIMITERS:
            if _find_columns(line.split(delimiter)):
                return delimiter
    return None


def read_delimited(path: Path, lines: Sequence[str], reading: Reading) -> None:
    delimiter = find_delimiter(lines)
    rows = _parse(path, lines, delimiter) if delimiter else []
    if not _add_table(str(path), rows, reading) and "".join(lines).strip():
        raise _no_header(path, next(line.strip() for line in lines if line.strip()))


def read_workbook(path: Path, reading: Reading) -> None:
    """Read every visible sheet that has the header."""
    sheets = _load_sheets(path)
    others = [
        title
        for title, rows in sheets.items()
        if not _add_table(f"{path}, sheet {quote(title)}", rows, reading)
    ]
    if sheets and len(others) == len(sheets):
        raise _no_header(path, next(row for row in sheets[others[0]] if any(row)))
    reading.notes += [f"{path}: left out the sheet {quote(t)}, with no header." for t in others]


def _no_header(path: Path, first: object) -> C2FError:
    return C2FError(
        f"{path} has no header in its first {_HEADER_ROWS} rows, which start with {quote(first)}. "
        "Add a row that names the columns text, entity and label. For a token a row, put the "
        "token first, then a tab, and the tag last."
    )


def _parse(path: Path, lines: Sequence[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    rows: list[list[str]] = []
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            rows.append(row)
    except csv.Error as error:
        if delimiter == "\t":  # typed by hand, where quotes are part of the text
            return [line.split("\t") for line in lines]
        raise C2FError(
            f"{path}, row {len(rows) + 1} has a stray or unclosed quote ({error}). Put the whole "
            "cell in double quotes, and double each quote inside it."
        ) from None
    return rows


def _load_sheets(path: Path) -> dict[str, list[list[str]]]:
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
                if sheet.sheet_state == "visible" and any(map(any, rows)):
                    sheets[sheet.title] = rows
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


def _header_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _find_columns(row: Iterable[str]) -> dict[str, int] | None:
    cells = [_header_name(cell) for cell in row]
    columns = {}
    for column, names in _NAMES.items():
        if name := next((name for name in names if name in cells), None):
            columns[column] = cells.index(name)
    return columns if columns.keys() >= _REQUIRED else None


def _add_table(name: str, rows: Sequence[list[str]], reading: Reading) -> bool:
    """Add the rows below the header, and return whether there is one."""
    numbered = enumerate(rows, 1)
    for number, header in islice(numbered, _HEADER_ROWS):
        if columns := _find_columns(header):
            _check_header(f"{name}, row {number}", header, columns)
            break
    else:
        return False
    body = [
        (
            f"{name}, row {number}",
            row,
            {k: row[at] if at < len(row) else "" for k, at in columns.items()},
        )
        for number, row in numbered
        if any(cell.strip() for cell in row) and _find_columns(row) != columns
    ]
    # Corrections alone are no fair sample, whichever way their rows were drawn.
    is_sample = any(is_ticked(cells) for *_, cells in body)
    for place, row, cells in body:
        with reading.at(place):
            if any(cell.strip() for cell in row[len(header) :]):
                raise BadRecord(
                    f"has {len(row)} cells under {len(header)} headings: {quote(row)}. Name "
                    "every column, and put quotes around a text that holds the delimiter."
                )
            if not is_suggestion_sheet(columns):
                reading.add(_to_record(cells, place))
            elif record := _checked_record(cells, place, is_sample):
                reading.add(record)
            else:
                reading.leave_out("unchecked row")
    if is_suggestion_sheet(columns) and not is_sample:
        reading.notes.append(
            f"{name}: no row is ticked. Put x under checked where a label is right."
        )
    return True


def _check_header(place: str, header: list[str], columns: dict[str, int]) -> None:
    names = [_header_name(cell) for cell in header]
    for column, index in columns.items():
        is_read = column in (*_REQUIRED, "start") or is_suggestion_sheet(columns)
        if is_read and names.count(names[index]) > 1:
            raise C2FError(
                f"{place}: two columns are named {quote(header[index])}. Keep one, and give each "
                "mention a row of its own."
            )


def _to_record(cells: dict[str, str], place: str) -> Record:
    text, mention, label = cells["text"].strip(), cells["entity"].strip(), cells["label"]
    if not text:
        raise BadRecord("has no text. Repeat the text on each of its rows, without merging cells.")
    check_text(text)
    if not mention and not label.strip():
        return Record(text, source=place)
    if not mention:
        raise BadRecord(f"has the label {quote(label)} but no entity. Fill in the entity.")
    if not label.strip():
        raise BadRecord(f"has the entity {quote(mention)} but no label. Fill in the label.")
    start, end = _locate(text, mention, cells.get("start", "").strip())
    return Record(text, (Entity(start, end, label),), source=place)


def _checked_record(cells: dict[str, str], place: str, is_sample: bool) -> Record | None:
    """For a sheet from `suggest`. Its user may move a mention's edges without moving its start."""
    cells = {column: unguard(cell) for column, cell in cells.items()}
    if (label := read_answer(cells)) is None:
        return None
    text, mention, start = cells["text"], cells["entity"].strip(), cells.get("start", "")
    if mention and (near := whole_number(start)) is not None:
        starts = (first for first, _ in _iter_occurrences(text.strip(), mention))
        cells["start"] = str(min(starts, key=lambda first: abs(first - near), default=near))
    record = _to_record(cells | {"label": label or NOT_AN_ENTITY}, place)
    mark = record.entities[0]._replace(label=clean_label(label))
    entities = (mark,) * bool(label)
    how = cells.get("drawn", "").strip().casefold() if is_sample else ""
    drawn, sampled = (mark,) * (how == RANDOM), entities * (how in (RANDOM, CHOSEN))
    return replace(record, entities=entities, complete=False, drawn=drawn, sampled=sampled)


def _locate(text: str, mention: str, start: str) -> tuple[int, int]:
    found = sorted(set(_iter_occurrences(text, mention)))
    if not found:
        size, words = len(mention.split()), text.split()[:2000]
        phrases = (" ".join(words[i : i + size]) for i in range(len(words)))
        raise BadRecord(
            f"{quote(mention)} is not in the text {quote(text)}. Spell it as the text does."
            + suggest(mention, phrases)
        )
    whole = [span for span in found if not any(is_inside_word(text, edge) for edge in span)]
    starts = quote([first for first, _ in whole or found])
    if start:
        chosen = next((span for span in found if span[0] == whole_number(start)), None)
        if chosen is None:
            raise BadRecord(
                f"the start is {quote(start)}, but {quote(mention)} starts at {starts}, counting "
                "characters from 0. Correct the start."
            )
        return chosen
    if len(whole) > 1:
        raise BadRecord(
            f"{quote(mention)} occurs {count(len(whole), 'time')} in the text, starting at "
            f"{starts}. Add a column named start that says which is meant, with a row for each."
        )
    return (whole or found)[0]


def _iter_occurrences(text: str, mention: str) -> Iterator[tuple[int, int]]:
    """Find the mention whatever kind of space parts its words, and however accents are stored."""
    forms = {mention, unicodedata.normalize("NFC", mention), unicodedata.normalize("NFD", mention)}
    for form in forms:
        pattern = r"\s+".join(map(re.escape, form.split()))
        yield from (match.span(1) for match in re.finditer(f"(?=({pattern}))", text))
