"""Finds the Parquet columns that hold JSON records unchanged, or the record that fits none."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import C2FError
from ..documents import Document
from ..spans import BadRecord
from ..wording import quote
from .reading import BATCH_BYTES

_BATCH_ROWS = 2048
# Where keys are data, such as words with their counts, every record would add columns to all rows.
MAX_FIELDS = 10_000
_TYPES = {
    "null": pa.null(),
    "a boolean": pa.bool_(),
    "a string": pa.string(),
    "an integer": pa.int64(),
    "an integer too large for a float": pa.int64(),
    "a float": pa.float64(),
}


class _Float(str):
    """A JSON number with a point or an exponent, as it was written."""


@dataclass
class _Column:
    name: str
    kind: str = "null"
    inner: dict[str, "_Column"] = field(default_factory=dict)
    """An object's fields, or under "" a list's items."""

    def add(self, value: Any) -> int:
        """Widen the column to hold `value`. Returns the number of fields that this adds."""
        if value is None:
            return 0
        kind = _kind(value, self.name)
        if self.kind in ("null", kind) or (self.kind == "an integer" and kind.endswith("float")):
            self.kind = kind
        elif not (kind == "an integer" and self.kind.endswith("float")):
            raise BadRecord(
                f"has {kind} in {quote(self.name)}, where an earlier value is {self.kind}. Give "
                "each field one type"
            )
        if isinstance(value, list):
            items = self.inner.setdefault("", _Column(self.name))
            return sum(map(items.add, value))
        added = 0
        for key, item in value if isinstance(value, tuple) else ():
            if key not in self.inner:
                _check_string(key, key)
                self.inner[key] = _Column(f"{self.name}.{key}" if self.name else key)
                added += 1
            added += self.inner[key].add(item)
        return added

    def type(self) -> pa.DataType:
        if self.kind == "a list":
            return pa.list_(self.inner[""].type())
        if self.kind == "an object":
            return pa.struct({key: column.type() for key, column in self.inner.items()})
        return _TYPES[self.kind]


def infer_schema(path: Path, documents: Iterable[Document]) -> pa.Schema:
    """`path` is for messages."""
    records, fields = _Column(""), 0
    for document in documents:
        if document.fields is None:
            continue
        try:
            fields += records.add(
                json.loads(document.line, parse_float=_Float, object_pairs_hook=tuple)
                if document.line
                else tuple(document.fields.items())
            )
            if fields > MAX_FIELDS:
                raise BadRecord(
                    f"has more new keys than the limit of {MAX_FIELDS:,} columns allows. Turn "
                    "objects whose keys vary into lists"
                )
        except BadRecord as fault:
            raise C2FError(f"{path}, {document.place} {fault}, or write .jsonl instead.") from None
    schema = pa.schema({key: column.type() for key, column in records.inner.items()})
    try:
        pq.write_table(schema.empty_table(), trial := pa.BufferOutputStream())
        pq.read_schema(trial.getvalue())
    except (OSError, pa.ArrowException) as error:
        raise C2FError(f"{path} does not fit Parquet ({error}). Write .jsonl instead.") from None
    return schema


def as_batches(documents: Iterable[Document], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    rows, size = [], 0
    # A field takes room in the rows that lack it too.
    empty_row = pa.nulls(64, pa.struct(schema)).nbytes // 64
    for document in documents:
        if document.fields is None:
            continue
        rows.append(document.fields)
        size += empty_row + sum(map(len, [document.line] if document.line else rows[-1].values()))
        if len(rows) >= _BATCH_ROWS or size >= BATCH_BYTES:
            yield pa.RecordBatch.from_pylist(rows, schema)
            rows, size = [], 0
    if rows:
        yield pa.RecordBatch.from_pylist(rows, schema)


def _kind(value: Any, name: str) -> str:
    match value:
        case _Float() if not _survives_as_float(value):
            raise BadRecord(
                f"has {quote(str(value))} in {quote(name)}, which a 64-bit float would turn into "
                f"{float(value)}. Make it a string"
            )
        case _Float() | float():
            return "a float"
        case str():
            _check_string(value, name)
            return "a string"
        case bool():
            return "a boolean"
        case int() if not -(2**63) <= value < 2**63:
            raise BadRecord(
                f"has {quote(value)} in {quote(name)}, which is too large for a signed 64-bit "
                "integer. Make it a string"
            )
        case int():
            return "an integer" if abs(value) <= 2**53 else "an integer too large for a float"
    return "a list" if isinstance(value, list) else "an object"


def _survives_as_float(written: str) -> bool:
    """Whether the float gives the same digits back. C writes 0.1 as 0.10000000000000001."""
    number = float(written)
    if repr(number) == written:
        return True
    try:
        exact = Decimal(written)
    except InvalidOperation:
        return False
    digits = len(exact.as_tuple().digits)
    return exact in (Decimal(repr(number)), Decimal(f"{number:.{digits - 1}e}"))


def _check_string(value: str, name: str) -> None:
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise BadRecord(
            f"has {value[error.start]!r} in {quote(name)}, which is half of a character such as "
            "an emoji. Restore or remove it"
        ) from None
