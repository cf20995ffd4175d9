"""Label Studio's exports: the full JSON, and the flat records of JSON-MIN and CSV."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from ..reading import Reading
from ..records import Entity, Record
from ..spans import BadRecord
from ..wording import quote
from .hypertext import Page
from .marks import (
    Mark,
    first_of,
    fits,
    has_offsets,
    objects,
    parse_spans,
    place_marks,
    whole_number,
)

_REMEDY = "Export the project from Label Studio as JSON."
_OWN_KEYS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_ADDRESS = re.compile(r"/data/(upload|local-files)/.+|[a-z][a-z0-9-]*://\S+")
_HTML = re.compile(r"\s*<[a-z!].*</\w+>\s*", re.DOTALL | re.IGNORECASE)
_LABEL_KEYS = ("labels", "label", "hypertextlabels", "htmllabels")


def is_task(value: Mapping[str, Any]) -> bool:
    return _is_full(value) or ("annotation_id" in value and "annotator" in value)


def _is_full(value: Mapping[str, Any]) -> bool:
    return isinstance(value.get("data"), Mapping) and "text" not in value


def add_task(task: Mapping[str, Any], place: str, reading: Reading) -> None:
    """Add each annotator's finished annotation, or only the ground truth if there is one."""
    if not _is_full(task):
        _add_flat(task, place, reading)
        return
    predictions = task.get("predictions")
    reading.leave_out("stored prediction", len(predictions) if isinstance(predictions, list) else 0)
    annotations = objects(task, "annotations") or objects(task, "completions")
    finished = [a for a in annotations if not a.get("was_cancelled") and not a.get("skipped")]
    chosen = [annotation for annotation in finished if annotation.get("ground_truth")] or finished
    reading.leave_out("unannotated record", not annotations)
    reading.leave_out("cancelled record", len(annotations) - len(finished))
    reading.leave_out("overruled annotation", len(finished) - len(chosen))
    for annotation in chosen:
        results = [result for result in objects(annotation, "result") if _is_span(result)]
        targets = {str(result.get("to_name")) for result in results}
        if len(targets) > 1:
            raise BadRecord(
                f"has spans in several texts, {quote(sorted(targets))}. Give each text its own "
                "task."
            )
        _add(task["data"], [result.get("value") for result in results], targets, place, reading)


def _add_flat(task: Mapping[str, Any], place: str, reading: Reading) -> None:
    if task.get("annotation_id", 0) in (None, ""):
        reading.leave_out("unannotated record")
    elif str(task.get("was_cancelled")).lower() == "true":
        reading.leave_out("cancelled record")
    else:
        lists = (value for value in task.values() if isinstance(value, list))
        spans = [span for items in lists for span in items if has_offsets(span)]
        # Other controls, such as a comment on a region, repeat its offsets with no label.
        labelled = [s for s in spans if not isinstance(s, Mapping) or s.keys() & _LABEL_KEYS]
        data = {key: value for key, value in task.items() if key not in _OWN_KEYS}
        _add(data, labelled or spans, (), place, reading)


def _is_span(result: Mapping[str, Any]) -> bool:
    kind, value = result.get("type"), result.get("value")
    keys = value if isinstance(value, Mapping) else {}
    if kind in ("paragraphlabels", "taxonomy") and "start" in keys:
        raise BadRecord(
            f"has spans of the type {quote(kind)}, which are not read. Mark them with a Labels "
            "tag on a Text tag."
        )
    return kind in ("labels", "hypertextlabels") or (kind is None and "labels" in keys)


def _add(
    data: Mapping[str, Any],
    spans: Sequence[object],
    targets: Collection[str],
    place: str,
    reading: Reading,
) -> None:
    in_html = [s for s in spans if isinstance(s, Mapping) and _is_path(s.get("start"))]
    marks = parse_spans(reading.sift(_in_node, in_html) if in_html else spans, reading)
    key = _find_field(data, targets, marks)
    text = data[key]
    if _ADDRESS.fullmatch(text) and not any(m.mention and fits(text, m) for m in marks):
        raise BadRecord(
            f"has the address {text[:200]!r} in place of its text, as Label Studio exports a text "
            'that it loaded with valueType="url". Replace the address with that file\'s content.',
            len(marks),
        )
    # If there are no spans, only the field's key or content shows that it is HTML.
    if in_html or (not spans and (key == "html" or _HTML.fullmatch(text))):
        page = Page(text)
        text = page.text
        marks = parse_spans(reading.sift(partial(_in_page, page), spans), reading)
    reading.add(Record(text, place_marks(text, marks, place, reading), source=place))


def _is_path(start: object) -> bool:
    return isinstance(start, str) and start[:1] in ("/", "")


def _in_node(span: Mapping[str, Any]) -> dict[str, Any]:
    """A span in HTML, with offsets that count from the start of a node."""
    start, end = (whole_number(span.get(key)) for key in ("startOffset", "endOffset"))
    labels = first_of(span, _LABEL_KEYS)
    if start is None or end is None or not labels:
        raise BadRecord(
            f"the span {quote(span)} lacks 'startOffset', 'endOffset' or 'hypertextlabels'. "
            + _REMEDY
        )
    return {"start": start, "end": end, "labels": labels, "text": span.get("text")}


def _in_page(page: Page, span: Any) -> dict[str, Any]:
    """A span in HTML, with offsets in the page's text."""
    node_span = _in_node(span if isinstance(span, Mapping) else {})
    start, end = (page.locate(str(span.get(edge)), node_span[edge]) for edge in ("start", "end"))
    words = node_span["text"] if isinstance(node_span["text"], str) else ""
    if start is not None and end is not None:
        found = Mark(Entity(start, end, ""), words)
        if not words or fits(page.text, found):
            return node_span | {"start": start, "end": end}
    # A browser mends faulty HTML, which changes its paths.
    pattern = r"\s+".join(map(re.escape, words.replace("\\n", " ").split()))
    matches = list(re.finditer(pattern, page.text)) if pattern else []
    if len(matches) > 1 and start is not None:
        # The offset may count an emoji once, and not as two UTF-16 units.
        emoji = sum(char > "\uffff" for char in page.text[: start + len(words)])
        matches = [match for match in matches if 0 <= match.start() - start <= emoji]
    if len(matches) != 1:
        raise BadRecord(
            f"the span {quote(words)} is not at {quote(span.get('start'))} in the task's HTML. "
            "Restore the HTML that was annotated, with a closing tag for every element."
        )
    return node_span | {"start": matches[0].start(), "end": matches[0].end()}


def _find_field(data: Mapping[str, Any], targets: Collection[str], marks: Sequence[Mark]) -> str:
    """The annotated field, which the export does not name: only the labelling config does."""
    fields = {key: value for key, value in data.items() if isinstance(value, str)}
    if not fields:
        raise BadRecord(f"has no text among its keys {quote(list(data))}. {_REMEDY}")

    def evidence(key: str) -> tuple[int, bool, bool, bool, int]:
        text = fields[key]
        in_place = sum(text[e.start : e.end] == mention for e, mention in marks)
        present = sum(mention in text for _, mention in marks if mention)
        is_prose = not _ADDRESS.fullmatch(text)
        return in_place + present, key in targets, key == "text", is_prose, len(text)

    return max(fields, key=evidence)
