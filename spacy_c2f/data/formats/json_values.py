"""The records of a JSON Lines file or of a JSON array, as plain values."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ...errors import C2FError
from .. import limits
from ..spans import BadRecord
from ..wording import locate, quote
from .marked_text import is_pair

_TOO_DEEP = f"is nested over the limit of {limits.MAX_NESTING} levels. Remove the nested data."


def iter_values(
    path: Path, lines: Iterable[str], *, strict: bool = True
) -> Iterator[tuple[str, Any]]:
    """Each record with its place. A line that cannot be read comes as a `BadRecord`.

    `strict` also looks for repeated keys and deep nesting, which doubles the time.
    """
    name = str(path)
    number = 0
    for line_number, value in _iter_documents(path, lines, strict):
        if isinstance(value, BadRecord):
            number += 1
            yield f"{name}, line {line_number}", value
            continue
        is_array = isinstance(value, list) and not is_pair(value) and _holds_records(value, path)
        for item in value if is_array else [value]:
            number += 1
            line = "" if is_array or line_number == number else f" (line {line_number})"
            yield f"{name}, record {number}{line}", item


def parse_json(text: str, *, strict: bool = True, first_line: int = 1) -> Any:
    """Parse one JSON document, raising `BadRecord` if it is broken or over the limits."""
    try:
        value = json.loads(text, object_pairs_hook=_unique_keys if strict else None)
    except json.JSONDecodeError as error:
        line = f"line {first_line + error.lineno - 1}, " if "\n" in text.strip() else ""
        near = text[max(0, error.pos - 20) : error.pos + 20].strip()
        raise BadRecord(
            f"is not JSON ({error.msg.removesuffix(' at')} at {line}column {error.colno}, near "
            f"{quote(near)}). Correct it, or export the file again if it was cut off."
        ) from None
    except RecursionError:
        raise BadRecord(_TOO_DEEP) from None
    except BadRecord:
        raise
    except ValueError:
        raise BadRecord("has a number too long to read. Remove it.") from None
    if strict and text.count("[") + text.count("{") > limits.MAX_NESTING:
        _check_nesting(value)
    return value


def _holds_records(array: list[Any], path: Path) -> bool:
    # On a line of JSON Lines, a list of strings is more likely one text's tokens than many texts.
    return path.suffix.lower() == ".json" or not any(isinstance(item, str) for item in array)


def _iter_documents(path: Path, lines: Iterable[str], strict: bool) -> Iterator[tuple[int, Any]]:
    numbered = enumerate(lines, 1)
    is_first = True
    for number, line in numbered:
        if not line.strip():
            continue
        try:
            value = parse_json(line.strip(), strict=strict)
        except BadRecord as fault:
            if is_first and _opens_document(path, line):
                rest = chain([line], (later for _, later in numbered))
                yield 1, _parse_whole(path, rest, number, strict)
                return
            value = fault
        is_first = False
        yield number, value


def _opens_document(path: Path, line: str) -> bool:
    line = line.strip()
    starts = ("[[", "[{", '{"PubTator3"')
    return path.suffix.lower() == ".json" or line in ("[", "{") or line.startswith(starts)


def _parse_whole(path: Path, lines: Iterable[str], first_line: int, strict: bool) -> Any:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        size += len(line)
        if size > limits.MAX_DOCUMENT_SIZE:
            raise C2FError(
                f"{path} is over the limit of {limits.MAX_DOCUMENT_SIZE:,} characters for one "
                "JSON document. Export it as JSON Lines."
            )
    try:
        return parse_json("".join(kept), strict=strict, first_line=first_line)
    except BadRecord as fault:
        raise C2FError(locate(str(path), fault)) from None


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping and mapping[key] != value:
            raise BadRecord(f"has two values for the key {quote(key)}. Keep one.")
        mapping[key] = value
    return mapping


def _check_nesting(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_NESTING):
        groups = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        level = [child for group in groups for child in group if isinstance(child, dict | list)]
    if level:
        raise BadRecord(_TOO_DEEP)
