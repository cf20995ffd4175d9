"""Summaries and scores as plain-text tables."""

from collections.abc import Sequence

from ..pipeline.scoring import Evaluation
from ..pipeline.summary import Summary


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
