"""Writes rows to a Parquet file with their entities, in row groups of a bounded size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .reading import BATCH_BYTES

_HELD_BATCHES = 128
_ENTITIES = pa.list_(
    pa.struct(
        dict.fromkeys(["start", "end"], pa.int64())
        | dict.fromkeys(["text", "label", "coarse", "fine"], pa.string())
        | {"score": pa.float64(), "kb_id": pa.string()}
    )
)


@dataclass(frozen=True)
class Columns:
    """The input's columns, and the name of the column to add for the entities."""

    schema: pa.Schema
    entities_field: str
    int96_times: bool = False


def write_with_entities(
    path: Path,
    columns: Columns,
    groups: Iterable[Iterable[pa.RecordBatch]],
    entities: Iterator[Any],
) -> None:
    """Each row takes an item of `entities`. Groups stay apart, as their dictionaries may differ."""
    schema = columns.schema.append(pa.field(columns.entities_field, _ENTITIES))

    def extended(batch: pa.RecordBatch) -> pa.Table:
        column = pa.array(list(islice(entities, len(batch))), _ENTITIES)
        return pa.Table.from_arrays([*batch.columns, column], schema=schema)

    with pq.ParquetWriter(
        path, schema, use_deprecated_int96_timestamps=columns.int96_times
    ) as writer:
        for batches in groups:
            for table in _gathered(map(extended, batches)):
                writer.write_table(table)


def _gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The tables, joined into larger ones of a few times `BATCH_BYTES`."""
    held, size = [], 0
    for table in tables:
        held.append(table)
        size += table.get_total_buffer_size()
        if size >= 4 * BATCH_BYTES or len(held) >= _HELD_BATCHES:
            # Each small table has its own copy of a column's dictionary, which this drops.
            joined = pa.concat_tables(held).combine_chunks()
            held, size = [joined], joined.get_total_buffer_size()
            if size >= 2 * BATCH_BYTES:
                yield joined
                held, size = [], 0
    if held:
        yield pa.concat_tables(held).combine_chunks()
