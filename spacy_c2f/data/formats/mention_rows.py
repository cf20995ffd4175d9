"""A spreadsheet with a row for each mention: its text, the entity and the label."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...errors import C2FError
from ..labels import clean_label
from ..reading import Reading
from ..records import Entity, Record
from ..spans import BadRecord, check_text
from ..wording import count, quote, suggest
from ..words import is_inside_word
from .marks import Mark, place_marks, whole_number
from .offsets import iter_rulers
from .suggestion_rows import (
    CHOSEN,
    NOT_AN_ENTITY,
    RANDOM,
    is_suggestion_sheet,
    is_ticked,
    read_answer,
    unguard,
)
from .table import Table, find_columns, plain_heading

_SPACES = re.compile(r"\s+")


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    columns = find_columns(row).keys()
    return columns >= {"text", "label"} and ("entity" in columns or columns >= {"start", "end"})


def add_rows(table: Table, reading: Reading) -> None:
    columns = find_columns(table.header)
    is_suggested = is_suggestion_sheet(columns)
    _check_header(table, columns)
    body = [(p, row, {k: row[at] for k, at in columns.items()}) for p, row in table.iter_filled()]
    # With no row ticked, the sheet holds only corrections, which are not a fair sample.
    is_sample = any(is_ticked(cells) for *_, cells in body)
    first, spoilt = len(reading.records), set()
    for place, row, cells in body:
        kept = len(reading.records)
        with reading.at(place, good_marks=0):
            table.check_width(row)
            mention_cells = cells if "entity" in cells else _with_entity(cells, place, reading)
            if not is_suggested:
                reading.add(_to_record(mention_cells, place))
            elif record := _checked_record(mention_cells, place, is_sample):
                reading.add(record)
            else:
                reading.leave_out("unchecked row")
        if len(reading.records) == kept:
            spoilt.add(cells["text"].strip())
    # The mention of a skipped row must not count as lying outside every entity.
    reading.records[first:] = [
        replace(record, complete=False) if record.text in spoilt else record
        for record in reading.records[first:]
    ]
    if is_suggested:
        reading.needs_entity = False
    if is_suggested and not is_sample:
        reading.notes.append(
            f"{table.name}: no row is ticked. Put x under checked where a label is right."
        )


def _check_header(table: Table, columns: Mapping[str, int]) -> None:
    names = [plain_heading(cell) for cell in table.header]
    for column, index in columns.items():
        is_read = column in ("text", "entity", "label", "start") or is_suggestion_sheet(columns)
        if is_read and names.count(names[index]) > 1:
            raise C2FError(
                f"{table.name}: two columns are named {quote(table.header[index])}. Keep one, and "
                "give each mention a row of its own."
            )


def _to_record(cells: dict[str, str], place: str) -> Record:
    text, mention, label = cells["text"].strip(), cells["entity"].strip(), cells["label"]
    if not text:
        raise BadRecord("has no text. Repeat the text on each of its rows, without merging cells.")
    check_text(text)
    if not mention and not label.strip():
        if not any(map(str.isalnum, text)):
            raise BadRecord(f"has only {quote(text)}, which is no sentence. Delete the row.")
        return Record(text, source=place)
    if not mention:
        raise BadRecord(f"has the label {quote(label)} but no entity. Fill in the entity.")
    if not label.strip():
        raise BadRecord(f"has the entity {quote(mention)} but no label. Fill in the label.")
    start, end = _locate(text, mention, cells.get("start", "").strip())
    return Record(text, (Entity(start, end, label),), source=place)


def _with_entity(cells: dict[str, str], place: str, reading: Reading) -> dict[str, str]:
    """Take the entity from the start and end, which count the spaces before the text too."""
    text, start, end = cells["text"], whole_number(cells["start"]), whole_number(cells["end"])
    if not cells["label"].strip() and start is None:
        return cells | {"entity": ""}
    if start is not None and end is not None:
        [(start, end, _)] = place_marks(text, [Mark(Entity(start, end, ""), None)], place, reading)
    if start is None or end is None or not 0 <= start < end <= len(text):
        raise BadRecord(
            f"has the start {quote(cells['start'])} and the end {quote(cells['end'])} in a text of "
            f"{count(len(text), 'character')}. Correct them, counting characters from 0."
        )
    start = end - len(text[start:end].lstrip())
    return cells | {"entity": text[start:end], "start": str(len(text[:start].lstrip()))}


def _checked_record(cells: dict[str, str], place: str, is_sample: bool) -> Record | None:
    """Read a row from `suggest`. The user may have edited the entity but not its start."""
    cells = {column: unguard(cell) for column, cell in cells.items()}
    if (label := read_answer(cells)) is None:
        return None
    text, mention, start = cells["text"], cells.get("entity", "").strip(), cells.get("start", "")
    if mention and (near := whole_number(start)) is not None:
        starts = (first for first, _ in _iter_occurrences(text.strip(), mention))
        cells["start"] = str(min(starts, key=lambda first: abs(first - near), default=near))
    record = _to_record(cells | {"label": label or NOT_AN_ENTITY}, place)
    mark = record.entities[0]._replace(label=clean_label(label))
    entities = (mark,) * bool(label)
    how = cells.get("drawn", "").strip().casefold() if is_sample else ""
    drawn, sampled = (mark,) * (how == RANDOM), (mark,) * (how in (RANDOM, CHOSEN) or not label)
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
        chosen = _starting_at(text, found, whole_number(start))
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


def _starting_at(
    text: str, spans: Sequence[tuple[int, int]], start: int | None
) -> tuple[int, int] | None:
    """The span with this start, in characters or else as another program may have counted."""
    exact = (span for span in spans if span[0] == start)
    others = (s for ruler in iter_rulers(text) for s in spans if ruler.offsets[s[0]] == start)
    return next(exact, None) or next(others, None)


def _iter_occurrences(text: str, mention: str) -> Iterator[tuple[int, int]]:
    """Find the mention whatever kind of space parts its words, and however accents are stored."""
    forms = {mention, unicodedata.normalize("NFC", mention), unicodedata.normalize("NFD", mention)}
    for first, *others in map(str.split, forms):
        start = -1
        while (start := text.find(first, start + 1)) >= 0:
            end = start + len(first)
            for word in others:
                gap = _SPACES.match(text, end)
                if not gap or not text.startswith(word, gap.end()):
                    break
                end = gap.end() + len(word)
            else:
                yield start, end
