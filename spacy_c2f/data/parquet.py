"""Parquet files, a batch at a time. Importing this needs the `parquet` extra."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.util import minibatch

from spacy_c2f.data.wording import quote, suggest
from spacy_c2f.errors import C2FError

if TYPE_CHECKING:
    from spacy_c2f.data.documents import Document

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise C2FError("Parquet files need pyarrow. Run: pip install pyarrow") from None

_BATCH_ROWS = 2048
_UNFIT = (pa.ArrowException, OverflowError, UnicodeError)
_ENTITIES = pa.list_(
    pa.struct(
        dict.fromkeys(["start", "end"], pa.int64())
        | dict.fromkeys(["text", "label", "coarse", "fine"], pa.string())
        | {"score": pa.float64(), "kb_id": pa.string()}
    )
)


def read_schema(path: Path) -> pa.Schema:
    try:
        return pq.read_schema(path)
    except (OSError, pa.ArrowException) as error:
        raise _unreadable(path, error) from None


def iter_batches(path: Path, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
            yield from file.iter_batches(_BATCH_ROWS, columns=columns)
    except (OSError, pa.ArrowException) as error:
        raise _unreadable(path, error) from None


def iter_rows(path: Path, text_field: str, only_text: bool) -> Iterator[dict[str, Any]]:
    names = read_schema(path).names
    if text_field not in names:
        raise C2FError(
            f"{path} has no column {quote(text_field)}.{suggest(text_field, names)} "
            f"Give --text-field one of: {', '.join(names)}."
        )
    for batch in iter_batches(path, [text_field] if only_text else None):
        try:
            yield from batch.to_pylist()
        except (ValueError, OverflowError) as error:
            raise C2FError(
                f"{path} has a value that Python cannot hold ({error}). Write .parquet, which "
                "keeps the other columns as they are."
            ) from None


def _unreadable(path: Path, error: Exception) -> C2FError:
    return C2FError(f"{path} is not a whole Parquet file ({error}). Copy or export it again.")


def infer_schema(path: Path, read: Callable[[], Iterable[Document]]) -> pa.Schema:
    """The columns that hold every record of `read()` unchanged. `path` is for messages."""
    schema = pa.schema([])
    for batch in minibatch(_records(read()), _BATCH_ROWS):
        schema = _widened(schema, batch, path)
    # A later float can turn a column into one that an earlier, large integer does not fit.
    for batch in minibatch(_records(read()), _BATCH_ROWS):
        _widened(schema, batch, path)
    try:
        pq.write_table(schema.empty_table(), pa.BufferOutputStream())
    except pa.ArrowException as error:
        raise C2FError(f"{path} does not fit Parquet ({error}). Write .jsonl instead.") from None
    return schema


def _records(documents: Iterable[Document]) -> Iterator[Document]:
    return (document for document in documents if document.fields is not None)


def _widened(schema: pa.Schema, batch: Sequence[Document], path: Path) -> pa.Schema:
    rows = [document.fields for document in batch]
    try:
        own = pa.schema(pa.array(rows).type)
        wider = pa.unify_schemas([schema, own], promote_options="permissive")
        pa.RecordBatch.from_pylist(rows, wider)
    except _UNFIT as error:
        if len(batch) == 1:
            raise C2FError(
                f"{path}, {batch[0].place} does not fit the Parquet columns of the other records "
                f"({error}). Give each field one type, or write .jsonl instead."
            ) from None
        for document in batch:
            schema = _widened(schema, [document], path)
        return schema
    return wider


def as_batches(documents: Iterable[Document], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    for batch in minibatch(_records(documents), _BATCH_ROWS):
        yield pa.RecordBatch.from_pylist([document.fields for document in batch], schema)


def write_with_entities(
    path: Path,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    field: str,
    entities: Iterator[Any],
) -> None:
    """Write `batches` with one more column, which takes an item of `entities` for each row."""
    schema = schema.append(pa.field(field, _ENTITIES))
    with pq.ParquetWriter(path, schema) as writer:
        for batch in batches:
            column = pa.array(list(islice(entities, len(batch))), _ENTITIES)
            writer.write_batch(pa.RecordBatch.from_arrays([*batch.columns, column], schema=schema))
