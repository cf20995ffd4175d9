"""A spreadsheet of names and their labels. Each name is an example with no words around it."""

from collections.abc import Sequence

from ...errors import C2FError
from ..reading import Reading
from ..records import Entity, Record
from ..spans import BadRecord
from ..wording import quote
from .table import Table, find_columns


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    return find_columns(row).keys() >= {"entity", "label"}


def add_rows(table: Table, reading: Reading) -> None:
    columns, rows = find_columns(table.header), list(table.iter_filled())
    for number, heading in enumerate(table.header):
        pairs = ((row[columns["entity"]].strip(), row[number].strip()) for _, row in rows)
        if 2 * sum(bool(name) and name in cell and name != cell for name, cell in pairs) > len(
            rows
        ):
            raise C2FError(
                f"{table.name}: the column {quote(heading)} seems to hold the sentences. Rename "
                "it to text, or delete it if it does not."
            )
    reading.notes.append(f"{table.name} has no column text, so each name is a text of its own.")
    for place, row in rows:
        with reading.at(place):
            table.check_width(row)
            name, label = row[columns["entity"]].strip(), row[columns["label"]]
            if not name or not label.strip():
                raise BadRecord(f"has only {quote(name or label)}. Give a name and its label.", 0)
            reading.add(Record(name, (Entity(0, len(name), label),), source=place))
