"""Summaries and scores as plain-text tables."""

import re
from collections.abc import Sequence

from ...data.wording import count
from ...training.summary import Summary
from ..evaluate.compare import Comparison
from ..evaluate.judgement import Judgement
from ..evaluate.scoring import Evaluation
from ..evaluate.tables import (
    audit_rows,
    evaluation_notes,
    label_rows,
    rival_rows,
    source_notes,
    source_tables,
    total_rows,
    turn_rows,
    verdict_sentences,
)
from ..groups import Explanation, Group, Quote

_CONTEXT, _QUOTES = 40, 3


def format_summary(summary: Summary) -> str:
    if not summary.labels:
        return _paragraphs(*summary.notes)
    rows = [["Label", "Parent", "Found by", "Examples", "Lost", "Share", "Right if left out"]]
    for label, about in sorted(summary.labels.items(), key=lambda item: item[1].parents):
        used = about.examples_used
        rows.append(
            [
                label,
                ", ".join(about.parents) or "none",
                about.found_by,
                "name only" if about.name_only else str(used),
                str(about.examples_lost),
                ", ".join(f"{share:.0%}" for share in about.shares.values()),
                f"{about.right_when_left_out} of {used}" if used else "-",
            ]
        )
    if all(about.right_when_left_out is None for about in summary.labels.values()):
        rows = [row[:4] for row in rows]
    if any(about.known_names for about in summary.labels.values()):
        names = ["Known names", *(f"{summary.labels[row[0]].known_names:,}" for row in rows[1:])]
        rows = [[*row, cell] for row, cell in zip(rows, names, strict=True)]
    urgent = bool(summary.dropped)
    return _paragraphs(
        *summary.notes[:urgent], format_table(rows, text_columns=3), *summary.notes[urgent:]
    )


def format_evaluation(evaluation: Evaluation) -> str:
    tables, notes = [label_rows(evaluation), total_rows(evaluation)], evaluation_notes(evaluation)
    if evaluation.audit:
        tables = [audit_rows(evaluation.audit)]
    elif evaluation.errors:
        tables += source_tables(evaluation.errors)
        notes = source_notes(evaluation.errors) + notes
    shown = (format_table(rows, text_columns=1) for rows in tables)
    return _paragraphs(*shown, *notes)


def format_comparison(comparison: Comparison) -> str:
    if comparison.judgement:
        return _format_judgement(comparison.judgement, comparison)
    changed = sum(change.size for change in comparison.changes)
    blocks = [
        f"In {count(comparison.texts, 'text')}, {count(changed, 'entity', 'entities')} changed "
        f"and {comparison.unchanged:,} did not."
    ]
    for change in comparison.changes:
        heading = f"{change.old or 'no entity'} -> {change.new or 'no entity'}: {change.size:,}"
        blocks.append("\n".join([heading, *map(_centred, change.typical)]))
    unjudged = "This was read as unlabelled text. To see which is better, give marked examples."
    return _paragraphs(*blocks, *comparison.notes, unjudged)


def _format_judgement(judgement: Judgement, comparison: Comparison) -> str:
    kinds = {"Fixed": judgement.fixed, "Broken": judgement.broken}
    fixed, broken = (sum(group.size for group in kind.values()) for kind in kinds.values())
    blocks = [
        f"In {count(comparison.texts, 'marked text')}, the new pipeline fixed "
        f"{count(fixed, 'mention')} and broke {broken:,}."
    ]
    for heading, kind in kinds.items():
        for label, turns in kind.items():
            lines = (
                f"{_centred(turn.quote)}  ({turn.old or 'no entity'} -> {turn.new or 'no entity'})"
                for turn in turns.typical
            )
            blocks.append("\n".join([f"{heading}, {label}: {turns.size:,}", *lines]))
    tables = (format_table(rows(judgement), text_columns=1) for rows in (turn_rows, rival_rows))
    return _paragraphs(*blocks, *tables, *comparison.notes, verdict_sentences(judgement))


_DECIDERS = {
    "ruler": "the label that an earlier component gave another mention of it",
    "example": "an example with this name",
    "table": "the name table",
    "sentence": "the sentence",
}


def format_explanation(mention: str, explanation: Explanation) -> str:
    score = "" if explanation.score is None else f" {explanation.score:.2f}"
    rivals = ", ".join(f"{label} {p:.2f}" for label, p in explanation.runners_up.items())
    lines = [f"{_shown(mention)}: {explanation.label}{score}", f"  Runners-up: {rivals or 'none'}"]
    if explanation.types:
        lines.append(f"  Types: {', '.join(explanation.types)}")
    if explanation.known_name:
        lines.append(f"  Decided by the known name {_shown(explanation.known_name)}.")
    elif explanation.decided_by:
        sense = f", which has it as: {', '.join(explanation.sense)}" if explanation.sense else ""
        lines.append(f"  Decided by {_DECIDERS[explanation.decided_by]}{sense}.")
        if explanation.mentions > 1:
            lines.append(f"  Its {explanation.mentions} mentions in this text share the answer.")
    for near in explanation.nearest:
        lines.append(f"  Like {near.label} ({near.similarity:.2f}): {_centred(near.quote).strip()}")
    return "\n".join(lines)


def format_groups(groups: Sequence[Group]) -> str:
    blocks = []
    for group in groups:
        common = ", ".join(f"{_shown(text)} ({n})" for text, n in group.common.items())
        quotes = map(_centred, group.typical[:_QUOTES])
        blocks.append(
            "\n".join([f"{group.title}: {count(group.size, 'mention')}", f"  {common}", *quotes])
        )
    return _paragraphs(*blocks)


def _centred(quote: Quote) -> str:
    before, text, after = map(_shown, quote)
    return f"  {before[-_CONTEXT:]:>{_CONTEXT}}[{text}]{after[:_CONTEXT]}"


def _shown(text: str) -> str:
    """On one line, and with no control character for the terminal to obey."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(parts)


def format_table(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Text is aligned left and figures right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
