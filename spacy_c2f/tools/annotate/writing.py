"""Joins the input's records with their answers, as JSON Lines or Parquet."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from ...data.documents import Document, Documents, is_parquet
from .tagging import Answer

Writer: TypeAlias = Callable[[Path, Iterable[Answer]], None]
"""Writes the records to a path, with an answer for each. One that was not tagged gets null."""


def writer_for(documents: Documents, output: Path, field: str) -> Writer:
    """Raises now, before any tagging, if a record would not come out of `output` as it went in."""
    if is_parquet(output):
        return _parquet_writer(documents, field)
    if not documents.is_parquet:
        return partial(_write_lines, documents, field)
    from ...data.parquet.int96 import open_exactly
    from ...data.parquet.to_json import iter_json_rows

    rows = open_exactly(documents.path)
    deque(iter_json_rows(rows), maxlen=0)

    def write(path: Path, answers: Iterable[Answer]) -> None:
        pairs = zip(iter_json_rows(rows), answers, strict=True)
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(
                _dumps(row | {field: _entities(answer)}) + "\n" for row, answer in pairs
            )

    return write


def _parquet_writer(documents: Documents, field: str) -> Writer:
    from ...data.parquet.from_json import as_batches, infer_schema
    from ...data.parquet.int96 import has_only_int96_times, open_exactly
    from ...data.parquet.writing import Columns, write_with_entities

    rows = open_exactly(documents.path) if documents.is_parquet else None
    if rows:
        deque(rows.batches(), maxlen=0)
        columns = Columns(rows.schema(), field, has_only_int96_times(rows))
    else:
        columns = Columns(infer_schema(documents.path, documents.read()), field)

    def write(path: Path, answers: Iterable[Answer]) -> None:
        groups = rows.row_groups() if rows else [as_batches(documents.read(), columns.schema)]
        entities = (found for _, found in _records(documents, answers))
        write_with_entities(path, columns, groups, entities)

    return write


def _write_lines(documents: Documents, field: str, path: Path, answers: Iterable[Answer]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for document, entities in _records(documents, answers):
            # JSON is extended as it was written, so that no number is rounded or spelt anew.
            written = document.line or _dumps(document.fields)
            separator = ", " if document.fields else ""
            file.write(f"{written[:-1]}{separator}{_dumps({field: entities})[1:]}\n")


def _records(documents: Documents, answers: Iterable[Answer]) -> Iterator[tuple[Document, Answer]]:
    for document, answer in zip(documents.read(), answers, strict=True):
        if document.fields is not None:
            yield document, _entities(answer)


def _entities(answer: Answer) -> Answer:
    return answer if isinstance(answer, list) else None


def iter_rejections(documents: Documents, answers: Iterable[Answer]) -> Iterator[dict[str, Any]]:
    """Each record that has no entities in the output. A line that is no record comes whole."""
    for document, answer in zip(documents.read(), answers, strict=True):
        if not isinstance(answer, list):
            kept = {"line": document.line} if document.fields is None else {}
            yield {"place": document.place, "fault": document.fault or answer, **kept}


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
