"""Joins the input's records with their answers, as JSON Lines or Parquet."""

import base64
import datetime
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...data.documents import Document, Documents, is_parquet
from .tagging import Answer


class Writer:
    def __init__(self, documents: Documents, output: Path, field: str) -> None:
        """Raises now, before any tagging, if the records cannot be written to `output`."""
        self._documents, self._field = documents, field
        self._schema = None
        if is_parquet(output):
            from ...data import parquet

            path = documents.path
            self._schema = (
                parquet.read_schema(path)
                if documents.is_parquet
                else parquet.infer_schema(path, documents.read)
            )

    def write(self, path: Path, answers: Iterable[Answer]) -> None:
        """A record that could not be tagged gets null."""
        documents = self._documents
        records = (
            (document, answer if isinstance(answer, list) else None)
            for document, answer in zip(
                documents.read(only_text=self._schema is not None), answers, strict=True
            )
            if document.fields is not None
        )
        if self._schema is None:
            with path.open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(self._line(*record) for record in records)
            return
        from ...data import parquet

        batches = (
            parquet.iter_batches(documents.path)
            if documents.is_parquet
            else parquet.as_batches(documents.read(), self._schema)
        )
        entities = (found for _, found in records)
        parquet.write_with_entities(path, self._schema, batches, self._field, entities)

    def _line(self, document: Document, entities: Any) -> str:
        # JSON is extended as it was written, so that no number is rounded or spelt anew.
        written = document.line or _dumps(_as_json(document.fields))
        separator = ", " if document.fields else ""
        return f"{written[:-1]}{separator}{_dumps({self._field: entities})[1:]}\n"


def iter_rejections(documents: Documents, answers: Iterable[Answer]) -> Iterator[dict[str, Any]]:
    """Each record that has no entities in the output. A line that is no record comes whole."""
    for document, answer in zip(documents.read(only_text=True), answers, strict=True):
        if not isinstance(answer, list):
            kept = {"line": document.line} if document.fields is None else {}
            yield {"place": document.place, "fault": document.fault or answer, **kept}


def _dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _as_json(value: Any) -> Any:
    """Parquet has types that JSON lacks."""
    match value:
        case dict():
            return {key: _as_json(item) for key, item in value.items()}
        case list() | tuple():
            return [_as_json(item) for item in value]
        case float():
            return value if math.isfinite(value) else None
        case None | str() | int():
            return value
        case bytes():
            return base64.b64encode(value).decode()
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(value)
