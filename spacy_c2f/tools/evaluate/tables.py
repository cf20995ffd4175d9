"""An evaluation as rows of text, for the terminal and the page alike. The first is the header."""

from ...data.wording import count
from .chance import LEVEL
from .error_sources import ErrorSources, GivenUpstream
from .judgement import Judgement
from .outcomes import Audit, Estimate
from .scoring import Evaluation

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


def source_rows(errors: ErrorSources) -> Rows:
    counts = {
        "Missed upstream": errors.missed_upstream,
        "Wrong span": errors.wrong_span,
        "Wrong coarse label": errors.wrong_coarse_label,
        "Wrong fine label": errors.wrong_fine_label,
        "Right": errors.right,
    }
    total = sum(counts.values()) or 1
    return [["Marked entities", "Number", "%"]] + [
        [name, str(number), *_percent(number / total)] for name, number in counts.items()
    ]


def upstream_right_rows(scores: GivenUpstream) -> Rows:
    title = f"Where upstream was right ({count(scores.entities, 'entity', 'entities')})"
    rivals = {
        "This pipeline": scores.pipeline,
        "Always the commonest label": scores.commonest_label,
    }
    return [[title, "Accuracy", "Macro F1"]] + [
        [name, *_percent(rival.accuracy, rival.macro_f1)] for name, rival in rivals.items()
    ]


def source_tables(errors: ErrorSources) -> list[Rows]:
    scores = errors.where_upstream_right
    return [source_rows(errors), *([upstream_right_rows(scores)] if scores else [])]


def source_notes(errors: ErrorSources) -> list[str]:
    notes = [
        f"{gap.entities:,} of the {gap.total:,} entities marked {gap.label} come as {gap.parent}, "
        f"which is not its parent. To recover them, refine with this line under `labels:` in the "
        f"label file: {gap.line}"
        for gap in errors.missing_parents
    ]
    if errors.left_out:
        listed = ", ".join(f"{label} ({n})" for label, n in errors.left_out.items())
        notes.append(f"Left out of these counts, since no upstream label holds them: {listed}.")
    return notes


def audit_rows(audit: Audit) -> Rows:
    rows = [["Rows drawn at random", "Precision (95% interval)", "Recall among those found"]]
    for label in sorted({*audit.precision, *audit.recall}):
        rows.append(
            [
                label,
                *(_interval(estimates.get(label)) for estimates in (audit.precision, audit.recall)),
            ]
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


def rival_rows(judgement: Judgement) -> Rows:
    sides = {"Old": judgement.old, "New": judgement.new}
    if judgement.measure == "micro_f1":
        totals = {name: total_rows(evaluation) for name, evaluation in sides.items()}
        return [totals["Old"][0], *([name, *rows[1][1:]] for name, rows in totals.items())]
    scores = _percent(judgement.old_score, judgement.new_score)
    return [["", "Accuracy", "On the random rows (95% interval)"]] + [
        [name, score, _interval(evaluation.audit.accuracy if evaluation.audit else None)]
        for (name, evaluation), score in zip(sides.items(), scores, strict=True)
    ]


def turn_rows(judgement: Judgement) -> Rows:
    """For each label, both pipelines' F1, and how many mentions were fixed and broken."""
    old, new = judgement.old.fine.per_label, judgement.new.fine.per_label
    turns = judgement.fixed, judgement.broken
    rows = [["Label", "Old F1", "New F1", "Fixed", "Broken"]]
    for label in sorted({*old, *new, *turns[0], *turns[1]}):
        scores = (
            _percent(per_label[label].f1)[0] if label in per_label else "-"
            for per_label in (old, new)
        )
        sizes = (f"{by_label[label].size if label in by_label else 0:,}" for by_label in turns)
        rows.append([label, *scores, *sizes])
    return rows


def verdict_sentences(judgement: Judgement) -> str:
    measure = "micro F1" if judgement.measure == "micro_f1" else "accuracy"
    old, new = _percent(judgement.old_score, judgement.new_score)
    if judgement.verdict == "same":
        return f"Neither pipeline is better: the {measure} of both is {new}."
    step = f"its {measure} {'fell' if judgement.is_loss else 'rose'} from {old} to {new}"
    p = "p < 0.001" if judgement.p_value < 0.001 else f"p = {judgement.p_value:.3f}"
    if judgement.verdict == "unclear":
        return (
            f"The new pipeline may be {'worse' if judgement.is_loss else 'better'}: {step}, but "
            f"that could be chance ({p}, not below {LEVEL}). More marked texts would tell."
        )
    return f"The new pipeline is {judgement.verdict}: {step}, which is beyond chance ({p})."


def _interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "-"
    value, low, high = _percent(estimate.value, estimate.low, estimate.high)
    return f"{value} ({low} to {high}) of {estimate.rows}"


def _percent(*values: float) -> list[str]:
    return [f"{100 * value:.1f}" for value in values]
