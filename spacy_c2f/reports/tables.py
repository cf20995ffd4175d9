"""An evaluation as rows of text, for the terminal and the page alike. The first is the header."""

from ..evaluation.outcomes import Audit, Estimate
from ..evaluation.scoring import Evaluation

Rows = list[list[str]]


def label_rows(evaluation: Evaluation) -> Rows:
    return [["Label", "Precision", "Recall", "F1", "Entities"]] + [
        [label, *_percent(score.precision, score.recall, score.f1), str(score.support)]
        for label, score in evaluation.fine.per_label.items()
    ]


def total_rows(evaluation: Evaluation) -> Rows:
    return [["", "Precision", "Recall", "Micro F1", "Macro F1"]] + [
        [name, *_percent(scores.precision, scores.recall, scores.micro_f1, scores.macro_f1)]
        for name, scores in (("Fine", evaluation.fine), ("Coarse", evaluation.coarse))
    ]


def audit_rows(audit: Audit) -> Rows:
    rows = [["Rows drawn at random", "Precision (95% interval)", "Recall among those found"]]
    for label in sorted({*audit.precision, *audit.recall}):
        rows.append(
            [label, *(_interval(own.get(label)) for own in (audit.precision, audit.recall))]
        )
    return [*rows, ["All", _interval(audit.accuracy), ""]]


def evaluation_notes(evaluation: Evaluation) -> list[str]:
    notes = list(evaluation.notes)
    if evaluation.calibration_error is not None:
        notes.append(f"Expected calibration error: {evaluation.calibration_error:.3f}.")
    if evaluation.unscored:
        listed = ", ".join(f"{label} ({n})" for label, n in evaluation.unscored.items())
        notes.append(f"Predictions not scored, since the data never uses their label: {listed}.")
    return notes


def _interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    value, low, high = _percent(estimate.value, estimate.low, estimate.high)
    return f"{value} ({low} to {high}) of {estimate.rows}"


def _percent(*values: float) -> list[str]:
    return [f"{100 * value:.1f}" for value in values]
