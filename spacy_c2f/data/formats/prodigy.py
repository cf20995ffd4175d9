"""Prodigy's tasks: marked spans, yes/no answers, choices of a label, and reviews of those."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..labels import spelling_key
from ..reading import Reading
from ..spans import BadRecord
from ..wording import count, quote
from .marked_text import find_spans, to_record
from .marks import objects

_ANSWERS = ("accept", "reject", "ignore")
# The other interfaces ask about the spans that they show, and say nothing of the rest of the text.
_MANUAL_VIEWS = ("nermanual", "spansmanual", "relations", "blocks")


def is_task(value: Mapping[str, Any]) -> bool:
    return "answer" in value and (value["answer"] in _ANSWERS or "_task_hash" in value)


def add_task(task: Mapping[str, Any], place: str, reading: Reading) -> None:
    answer = task.get("answer", "accept")
    if answer not in _ANSWERS:
        raise BadRecord(f"the answer is {quote(answer)}. Use one of {', '.join(_ANSWERS)}.")
    if answer != "accept":
        reading.leave_out("rejected record" if answer == "reject" else "ignored record")
        return
    view, spans = _find_view(task), find_spans(task)
    # Merging yes/no answers on one text moves each answer onto its span.
    answers = [span.get("answer") if isinstance(span, Mapping) else None for span in spans]
    accepted = [s for s, verdict in zip(spans, answers, strict=True) if verdict in (None, "accept")]
    reading.leave_out("rejected span", len(spans) - len(accepted))
    if view == "choice":
        if not task.get("accept"):
            reading.leave_out("unanswered record")
            return
        accepted = [_with_chosen_label(task, accepted)]
    elif task.get("accept"):
        reading.leave_out("whole-text choice")
    record = to_record(task, accepted, place, reading)
    if view not in _MANUAL_VIEWS and (view or any(answers)):
        record = replace(record, complete=False)
    reading.add(record)


def _find_view(task: Mapping[str, Any]) -> str:
    """The interface in which the question was asked. For a review, that of the original task."""
    view = spelling_key(str(task.get("_view_id") or ""))
    if view == "review":
        versions = objects(task, "versions") or [{}]
        return spelling_key(str(task.get("view_id") or versions[0].get("_view_id") or ""))
    return view or ("choice" if "options" in task and "accept" in task else "")


def _with_chosen_label(task: Mapping[str, Any], spans: Sequence[Any]) -> dict[str, Any]:
    """The span that was shown, with the chosen option in place of the label that it had."""
    chosen = task["accept"] if isinstance(task["accept"], list) else [task["accept"]]
    if len(chosen) != 1 or len(spans) != 1 or not isinstance(spans[0], Mapping):
        raise BadRecord(
            f"has {count(len(spans), 'span')} and the choice {quote(chosen)}. Give each task one "
            "span, and choose one label for it.",
            0,
        )
    [label] = chosen
    if not isinstance(label, str):
        label = next(
            (o.get("text") for o in objects(task, "options") if o.get("id") == label), label
        )
    return {**spans[0], "label": label}
