"""INT96 times, which Spark, Hive and Impala write, and which Arrow reads into 64 bits.

As nanoseconds, a time outside the years 1677 to 2262 silently becomes another. As microseconds, it
silently loses its last three digits.
"""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from ...errors import C2FError
from ..wording import quote
from .reading import ParquetRows


def open_exactly(path: Path) -> ParquetRows:
    """The rows, with INT96 times in a unit that changes none of them."""
    readers = [ParquetRows(path, unit) for unit in ("ns", "us", "ms")]
    misfits: dict[str, str] = {}
    for column in readers[0].columns():
        if column.physical_type != "INT96":
            continue
        times = (_times(reader, column.path) for reader in readers)
        for (number, ns), (_, us), (_, ms) in zip(*times, strict=True):
            # Milliseconds never overflow, and nanoseconds are exact modulo 2**64.
            exact = ms * 10**6 + (ns - ms * 10**6) % 2**64
            for unit, read in (("ns", ns), ("us", us * 1000)):
                if read != exact and unit not in misfits:
                    misfits[unit] = f"row {number} of {quote(column.path)}"
    if len(misfits) == 2:
        raise C2FError(
            f"{path} has INT96 times that no 64-bit unit holds: {misfits['ns']} does not fit "
            f"nanoseconds, and {misfits['us']} does not fit microseconds. Export the times as "
            "microseconds or as text."
        )
    return readers[1] if "ns" in misfits else readers[0]


def has_only_int96_times(rows: ParquetRows) -> bool:
    """Arrow writes either all of a file's times as INT96, or none."""
    columns = rows.columns()
    has_others = any(column.logical_type.type == "TIMESTAMP" for column in columns)
    return not has_others and any(column.physical_type == "INT96" for column in columns)


def _times(rows: ParquetRows, column: str) -> Iterator[tuple[int, int]]:
    """Each time in one innermost column: its row's number, and its count of units."""
    values = (row for batch in rows.batches([column]) for row in batch.to_struct_array())
    return ((number, time) for number, row in enumerate(values, 1) for time in _inside(row))


def _inside(value: pa.Scalar) -> Iterator[int]:
    match value if value.is_valid else None:
        case pa.TimestampScalar():
            yield value.value
        case pa.ExtensionScalar():
            yield from _inside(value.value)
        case pa.ListScalar():
            for item in value.values:
                yield from _inside(item)
        case pa.StructScalar():
            for index in range(len(value)):
                yield from _inside(value[index])
