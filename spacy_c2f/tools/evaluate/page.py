"""The page of `evaluate --report`."""

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup, escape
from spacy.displacy import EntityRenderer

from ...data.wording import count
from ...model.split import Split
from ..reports.page import element, joined, note, page, table
from .outcomes import Outcome, confusions, precision_by_threshold
from .plots import MapPoint, precision_plot, split_map
from .scoring import Evaluation
from .tables import (
    audit_rows,
    evaluation_notes,
    label_rows,
    source_notes,
    source_tables,
    total_rows,
)

_CONFUSIONS, _ERRORS, _CONTEXT = 15, 40, 120
_KINDS = {"Wrong label": "#ffd6a5", "Not marked, or another span": "#ffc9c9", "Missed": "#cfe2ff"}


def evaluation_page(
    evaluation: Evaluation,
    outcomes: Sequence[Outcome],
    maps: Sequence[tuple[Split, Sequence[MapPoint]]],
) -> str:
    """`outcomes` are those that were scored."""
    parts = [table(total_rows(evaluation), 1), *map(note, evaluation_notes(evaluation))]
    if evaluation.audit:
        parts += [element("h2", "Audit"), table(audit_rows(evaluation.audit), 1)]
    elif errors := evaluation.errors:
        cards = (element("div", table(rows, 1), class_="card") for rows in source_tables(errors))
        parts += [element("h2", "Whose errors they are"), _grid(*cards)]
        parts += map(note, source_notes(errors))
    labels = element("div", table(label_rows(evaluation), 1), class_="scroll")
    parts.append(_grid(_card("Scores by label", labels), _threshold_card(outcomes)))
    if maps:
        parts.append(element("h2", "Mentions and prototypes"))
        parts.append(
            note("A dot is a mention, coloured by its marked label. A star is a prototype.")
        )
        parts.append(
            _grid(*(_card(split.parent, split_map(split, points)) for split, points in maps))
        )
    rows = [[*pair, str(n)] for pair, n in confusions(outcomes).most_common(_CONFUSIONS)]
    parts.append(element("h2", "The labels most confused"))
    parts.append(table([["Marked", "Given", "Entities"], *rows], 2) if rows else note("None."))
    return page("Evaluation", *parts, element("h2", "Errors"), _errors(outcomes))


def _card(title: str, *content: Markup) -> Markup:
    return element("div", element("h3", title), *content, class_="card")


def _grid(*cards: Markup) -> Markup:
    return element("div", *cards, class_="grid", style="margin-top: 1em")


def _threshold_card(outcomes: Sequence[Outcome]) -> Markup:
    title = "Precision against coverage"
    if not (curve := precision_by_threshold(outcomes)):
        return _card(title, note("No entity has a score."))
    about = "Of the entities that have a score, as the threshold, written at each point, rises."
    return _card(title, precision_plot(curve), note(about))


def _errors(outcomes: Sequence[Outcome]) -> Markup:
    by_kind: dict[str, list[Outcome]] = defaultdict(list)
    relabelled, spurious, missed = _KINDS
    for outcome in sorted(outcomes, key=lambda outcome: -(outcome.score or 0)):
        if not outcome.is_right:
            kind = missed if not outcome.given else relabelled if outcome.marked else spurious
            by_kind[kind].append(outcome)
    parts = []
    for kind in filter(by_kind.__contains__, _KINDS):
        mistakes = by_kind[kind]
        shown = f", of which the first {_ERRORS}" if len(mistakes) > _ERRORS else ""
        heading = element("summary", f"{kind}: {count(len(mistakes), 'entity', 'entities')}{shown}")
        rendered = (_highlighted(outcome, _KINDS[kind]) for outcome in mistakes[:_ERRORS])
        parts.append(element("details", heading, *rendered, open=""))
    return joined([note("The highest scores come first."), *parts]) if parts else note("None.")


def _highlighted(outcome: Outcome, colour: str) -> Markup:
    text, start = outcome.record.text, max(outcome.start - _CONTEXT, 0)
    before, after = "…" * (start > 0), "…" * (outcome.end + _CONTEXT < len(text))
    shift = len(before) - start
    score = "" if outcome.score is None else f" {outcome.score:.2f}"
    captions = [
        outcome.given and f"given {outcome.given}{score}",
        outcome.marked and f"marked {outcome.marked}",
    ]
    # displaCy escapes the text, but not the label.
    label = str(escape(", ".join(filter(None, captions))))
    span = {"start": outcome.start + shift, "end": outcome.end + shift, "label": label}
    shown = before + text[start : outcome.end + _CONTEXT] + after
    markup = EntityRenderer({"colors": {label: colour}}).render_ents(shown, [span], None)
    return element("div", Markup(markup), class_="card", style="margin: .4em 0; padding: .2em 1em")
