"""Dataturks' export, in which a span's end is its last character."""

from collections.abc import Mapping
from typing import Any

from ..reading import Reading
from .marked_text import to_record
from .marks import objects, whole_number


def is_document(value: Mapping[str, Any]) -> bool:
    return "content" in value and "annotation" in value


def add_document(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    if value.get("annotation") is None:
        reading.leave_out("unannotated record")
        return
    spans = []
    for annotation in objects(value, "annotation"):
        for point in objects(annotation, "points") or [{}]:
            last = whole_number(point.get("end"))
            end = None if last is None else last + 1
            spans.append({**point, "end": end, "label": annotation.get("label")})
    reading.add(to_record(value, spans, place, reading, utf16=True))
