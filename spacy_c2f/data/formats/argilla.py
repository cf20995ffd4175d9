"""Argilla's records: nested or flattened from version 2, and token classification from 1."""

from collections.abc import Mapping
from typing import Any

from spacy_c2f.data.formats.marked_text import to_record
from spacy_c2f.data.formats.marks import has_offsets, objects
from spacy_c2f.data.reading import Reading
from spacy_c2f.data.spans import BadRecord
from spacy_c2f.data.wording import quote

_UNFINISHED = ("discarded", "draft")


def is_record(value: Mapping[str, Any]) -> bool:
    return (
        isinstance(value.get("fields"), Mapping)
        or any(key.endswith(".responses") for key in value)
        or value.keys() >= {"annotation", "annotation_agent"}
    )


def add_record(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    """Add each annotator's answer to the span question. A model's suggestions are left out."""
    suggested = [value[key] for key in value if key == "prediction" or key.endswith(".suggestion")]
    reading.leave_out("stored prediction", any([value.get("suggestions"), *suggested]))
    answers = [(a, str(status).lower()) for a, status in _answers(value) if _is_spans(a)]
    finished = [spans for spans, status in answers if status not in _UNFINISHED]
    reading.leave_out("unannotated record", not answers)
    reading.leave_out("unsubmitted response", len(answers) - len(finished))
    for spans in finished:
        # Version 1 also writes a span as [label, start, end].
        spans = [[*span[1:], span[0]] if isinstance(span, list) else span for span in spans]
        reading.add(to_record({"text": _find_text(value)}, spans, place, reading), nested=True)


def _answers(value: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """Every answer to any question, with its status."""
    responses = value.get("responses")
    if isinstance(responses, Mapping):
        found = [response for name in responses for response in objects(responses, name)]
        return [(response.get("value"), response.get("status")) for response in found]
    answers = [(value.get("annotation"), value.get("status"))]
    for key, own in value.items():
        if key.endswith(".responses") and isinstance(own, list):
            statuses = value.get(f"{key}.status")
            statuses = dict(enumerate(statuses)) if isinstance(statuses, list) else {}
            answers += [(answer, statuses.get(number)) for number, answer in enumerate(own)]
    return answers


def _is_spans(answer: object) -> bool:
    return isinstance(answer, list) and (
        not answer or all(has_offsets(s) or (isinstance(s, list) and len(s) == 3) for s in answer)
    )


def _find_text(value: Mapping[str, Any]) -> str:
    fields = value["fields"] if isinstance(value.get("fields"), Mapping) else value
    texts = {
        key: text
        for key, text in fields.items()
        if isinstance(text, str) and key not in ("id", "_server_id", "status") and "." not in key
    }
    if "text" not in texts and len(texts) != 1:
        raise BadRecord(
            f"has the fields {quote(list(texts))}, and does not say which one was annotated. "
            'Rename that one to "text".'
        )
    return texts.get("text", next(iter(texts.values())))
