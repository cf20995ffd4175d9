"""Streams the rows of a Parquet file, in memory that does not depend on how many there are."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ...errors import C2FError, option
from ..wording import quote, suggest

BATCH_BYTES = 2**22
# The file gives only its rows' mean size, and counts a repeated value once. So any row may be huge.
_BATCH_ROWS = 16


@dataclass(frozen=True)
class ParquetRows:
    """A file that can be read any number of times."""

    path: Path
    int96_unit: str = "ns"

    def schema(self) -> pa.Schema:
        with self._open() as file:
            # Arrow's schema lacks the metadata that was added after the first rows were written.
            metadata = dict(file.metadata.metadata or {})
            metadata.pop(b"ARROW:schema", None)
            schema = file.schema_arrow
            return schema.with_metadata(metadata | (schema.metadata or {}))

    def columns(self) -> list[pq.ColumnSchema]:
        """The columns as Parquet stores them: one for each innermost field."""
        with self._open() as file:
            return list(file.schema)

    def row_groups(self, columns: list[str] | None = None) -> Iterator[Iterator[pa.RecordBatch]]:
        """The batches of each row group. Use them up before asking for the next group."""
        with self._open() as file:
            for index in range(file.num_row_groups):
                yield self._group(file, index, columns)

    def batches(self, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        return chain.from_iterable(self.row_groups(columns))

    def texts(self, field: str) -> Iterator[Any]:
        """The values of one column. A string that is not UTF-8 comes as its bytes."""
        names = self.schema().names
        if field not in names:
            raise C2FError(
                f"{self.path} has no column {quote(field)}.{suggest(field, names)} "
                f"Give {option('text_field')} one of: {', '.join(names)}."
            )
        if names.count(field) > 1:
            raise C2FError(f"{self.path} has several columns {quote(field)}. Rename all but one.")
        for value in chain.from_iterable(batch[field] for batch in self.batches([field])):
            try:
                yield value.as_py()
            except UnicodeDecodeError as error:
                yield error.object
            except (ValueError, OverflowError):
                raise C2FError(
                    f"{self.path} has {value.type} in its column {quote(field)}. Name the one "
                    f"that holds the text with {option('text_field')}."
                ) from None

    def _group(
        self, file: pq.ParquetFile, index: int, columns: list[str] | None
    ) -> Iterator[pa.RecordBatch]:
        group = file.metadata.row_group(index)
        fitting = BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
        rows = min(max(fitting, 1), _BATCH_ROWS)
        with self._explained():
            yield from file.iter_batches(rows, [index], columns, use_threads=False)

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with (
            self._explained(),
            pq.ParquetFile(
                self.path,
                pre_buffer=False,
                buffer_size=2**16,
                coerce_int96_timestamp_unit=self.int96_unit,
            ) as file,
        ):
            yield file

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            raise C2FError(
                f"{self.path} is not a whole Parquet file ({error}). Copy or export it again."
            ) from None
