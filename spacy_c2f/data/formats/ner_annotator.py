"""NER Annotator's export: one object with the `classes`, and pairs under `annotations`."""

from collections.abc import Mapping
from typing import Any

from ..reading import Reading
from ..spans import BadRecord
from ..wording import quote
from .marked_text import SHAPE, add_marked_text, is_pair, pair_to_object


def is_export(value: Mapping[str, Any]) -> bool:
    return "classes" in value and "annotations" in value and "text" not in value


def add_export(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    pairs = value.get("annotations")
    if not isinstance(pairs, list):
        raise BadRecord(f'has no list of "annotations". {SHAPE}')
    for number, pair in enumerate(pairs, 1):
        text_place = f"{place}, text {number}"
        with reading.at(text_place):
            if is_pair(pair):
                add_marked_text(pair_to_object(pair), text_place, reading, utf16=True)
            elif pair in (None, [None, {}]):  # a text that the annotator skipped
                reading.leave_out("unannotated record")
            else:
                raise BadRecord(f'{quote(pair)} is not a pair. Write [text, {{"entities": []}}].')
