"""Summaries and scores as plain-text tables."""

import re
from collections.abc import Sequence

from ..data.wording import count
from ..pipeline.groups import Group, Quote
from ..pipeline.scoring import Evaluation
from ..pipeline.summary import Summary

_CONTEXT, _QUOTES = 40, 3


def format_summary(summary: Summary) -> str:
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
    return _paragraphs(_table(rows, text_columns=3), *summary.notes)


def format_evaluation(evaluation: Evaluation) -> str:
    labels = [["Label", "Precision", "Recall", "F1", "Entities"]]
    for label, score in evaluation.fine.per_label.items():
        labels.append(
            [label, *_percent(score.precision, score.recall, score.f1), str(score.support)]
        )
    totals = [["", "Precision", "Recall", "Micro F1", "Macro F1"]]
    for name, scores in (("Fine", evaluation.fine), ("Coarse", evaluation.coarse)):
        totals.append(
            [name, *_percent(scores.precision, scores.recall, scores.micro_f1, scores.macro_f1)]
        )
    notes = list(evaluation.notes)
    if evaluation.unscored:
        listed = ", ".join(f"{label} ({n})" for label, n in evaluation.unscored.items())
        notes.append(f"Predictions not scored, since the data never uses their label: {listed}.")
    return _paragraphs(_table(labels, text_columns=1), _table(totals, text_columns=1), *notes)


def format_groups(groups: Sequence[Group]) -> str:
    blocks = []
    for group in groups:
        common = ", ".join(f"{_shown(text)} ({n})" for text, n in group.common.items())
        quotes = map(_centred, group.typical[:_QUOTES])
        blocks.append(
            "\n".join([f"{group.name}: {count(group.size, 'mention')}", f"  {common}", *quotes])
        )
    return _paragraphs(*blocks)


def _centred(quote: Quote) -> str:
    before, text, after = map(_shown, quote)
    return f"  {before[-_CONTEXT:]:>{_CONTEXT}}[{text}]{after[:_CONTEXT]}"


def _shown(text: str) -> str:
    """On one line, and with no control character for the terminal to obey."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def _percent(*values: float) -> list[str]:
    return [f"{100 * value:.1f}" for value in values]


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(parts)


def _table(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """Text is aligned left and figures right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
