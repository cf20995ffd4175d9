"""Argilla's records: version 2's (nested or flat), and version 1's (feedback or tokens)."""

from collections.abc import Mapping
from typing import Any

from ..reading import Reading
from ..spans import BadRecord
from ..wording import quote
from .marked_text import to_record
from .marks import has_offsets, objects

_UNFINISHED = ("discarded", "draft")
_OWN_KEYS = ("id", "_server_id", "status", "external_id", "metadata")
_SUGGESTION = (".suggestion", "-suggestion")


def is_record(value: Mapping[str, Any]) -> bool:
    return (
        isinstance(value.get("fields"), Mapping)
        or any(key.endswith((".responses", "-suggestion-metadata")) for key in value)
        or any(map(_is_feedback, value.values()))
        or value.keys() >= {"annotation", "annotation_agent"}
    )


def add_record(value: Mapping[str, Any], place: str, reading: Reading) -> None:
    """Add each annotator's answer to the span question. A model's suggestions are left out."""
    suggested = [value[key] for key in value if key == "prediction" or key.endswith(_SUGGESTION)]
    reading.leave_out("stored prediction", any([value.get("suggestions"), *suggested]))
    given = [(_to_spans(answer), str(status).lower()) for answer, status in _answers(value)]
    answers = [(answer, status) for answer, status in given if _is_spans(answer)]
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
        found = [response for question in responses for response in objects(responses, question)]
        return [(response.get("value"), response.get("status")) for response in found]
    answers = [(value.get("annotation"), value.get("status"))]
    for response in responses if isinstance(responses, list) else ():
        if isinstance(response, Mapping) and isinstance(values := response.get("values"), Mapping):
            found = [answer for answer in values.values() if isinstance(answer, Mapping)]
            answers += [(answer.get("value"), response.get("status")) for answer in found]
    for key, entries in value.items():
        if _is_feedback(entries):
            answers += [(response["value"], response["status"]) for response in entries]
        if key.endswith(".responses") and isinstance(entries, list):
            statuses = value.get(f"{key}.status")
            statuses = dict(enumerate(statuses)) if isinstance(statuses, list) else {}
            answers += [(answer, statuses.get(number)) for number, answer in enumerate(entries)]
    return answers


def _is_feedback(responses: object) -> bool:
    """Whether these are the responses to a question, as a FeedbackDataset exports them."""
    keys = {"user_id", "value", "status"}
    return (
        isinstance(responses, list)
        and bool(responses)
        and all(isinstance(response, Mapping) and response.keys() >= keys for response in responses)
    )


def _to_spans(answer: Any) -> Any:
    """A FeedbackDataset keeps a list of starts, a list of ends and so on, not a list of spans."""
    if not isinstance(answer, Mapping) or "start" not in answer:
        return answer
    lists = {key: column for key, column in answer.items() if column is not None}
    try:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    except (TypeError, ValueError):
        raise BadRecord(
            f"the response {quote(answer)} does not have lists of one length. Export the dataset "
            "from Argilla again."
        ) from None


def _is_spans(answer: object) -> bool:
    return isinstance(answer, list) and (
        not answer or all(has_offsets(s) or (isinstance(s, list) and len(s) == 3) for s in answer)
    )


def _find_text(value: Mapping[str, Any]) -> str:
    fields = value["fields"] if isinstance(value.get("fields"), Mapping) else value
    texts = {
        key: text
        for key, text in fields.items()
        if isinstance(text, str) and "." not in key and not key.endswith(_SUGGESTION)
        if key not in _OWN_KEYS
    }
    if "text" not in texts and len(texts) != 1:
        raise BadRecord(
            f"has the fields {quote(list(texts))}, and does not say which one was annotated. "
            'Rename that one to "text".'
        )
    return texts.get("text", next(iter(texts.values())))
