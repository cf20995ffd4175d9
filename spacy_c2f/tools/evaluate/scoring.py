"""Exact-span scores of refined entities."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from ...data.docs import doc_to_record
from ...data.hierarchy import LabelTree
from ...data.records import Record
from .error_sources import ErrorSources, find_error_sources
from .outcomes import Audit, finest_label, judged_entities
from .recognition import Labels, Tagged, UpstreamLabels, coarse_labels, match_marks


@dataclass(frozen=True)
class LabelScore:
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Scores:
    """From 0 to 1. The macro F1 is the mean over the labels that the data has."""

    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    per_label: dict[str, LabelScore]


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`: scores on the finest labels, and on the coarse ones."""

    fine: Scores
    coarse: Scores
    unscored: dict[str, int]
    """Predictions with a coarse label that the data never uses, counted by label."""
    notes: list[str]
    calibration_error: float | None = None
    """The expected calibration error, over the entities whose span is right."""
    audit: Audit | None = None
    """Set if the data is a sheet from `suggest`."""
    errors: ErrorSources | None = None


def score_entities(
    pairs: Iterable[tuple[Doc, Record]],
    children: Mapping[str, Collection[str]],
    only: Collection[str] | None = None,
    spans_key: str | None = None,
    upstream: UpstreamLabels = UpstreamLabels(),  # noqa: B008 (frozen)
) -> Evaluation:
    """Score tagged docs against their records.

    `children` lists each split's labels by parent. These labels and the marked ones are scored,
    unless `only` lists which. The parent "" holds the labels outside every coarse one.
    """
    # Offsets and labels only, so that the Docs can be freed one by one.
    answers = [(_answers(doc, record, spans_key), record) for doc, record in pairs]
    fine: dict[str, PRFScore] = defaultdict(PRFScore)
    for found, record in answers:
        truth = {(start, end): label for start, end, label in record.entities}
        _count(fine, {place: labels.finest for place, labels in found.items()}, truth)
    marked = {entity.label for _, record in answers for entity in record.entities}
    scored = marked.union(*children.values()) if only is None else set(only)
    tree = LabelTree.from_children({parent: below for parent, below in children.items() if parent})
    new = {*children.get("", ()), *tree.descendants(*children.get("", ()))}
    # A new label may also have parents, but is not scored as their child.
    tree = LabelTree(pair for pair in tree.pairs if pair[1] not in children.get("", ()))
    recognised = [
        ({place: answer for place, answer in found.items() if answer.coarse not in new}, record)
        for found, record in answers
    ]
    seen = {answer.coarse for found, _ in recognised for answer in found.values()}
    given, matches = {*seen, *upstream.learned, *upstream.ruled}, list(match_marks(recognised))
    coarse = _coarse_scores(recognised, coarse_labels(matches, given, upstream.ruled), upstream)
    return Evaluation(
        fine=_scores(fine, scored),
        coarse=coarse,
        unscored={label: fine[label].fp for label in sorted(fine) if label not in scored},
        notes=[],
        errors=find_error_sources(matches, tree, {*given, *tree.children} - new),
    )


def _coarse_scores(
    answers: Sequence[Tagged], expected: Mapping[str, str], upstream: UpstreamLabels
) -> Scores:
    # A ruler's fine label stands for the coarse one above it.
    above = {label: expected[label] for label in upstream.ruled if label in expected}
    counts: dict[str, PRFScore] = defaultdict(PRFScore)
    for found, record in answers:
        given = {place: above.get(labels.coarse, labels.coarse) for place, labels in found.items()}
        _count(counts, given, {mark[:2]: expected[mark.label] for mark in record.entities})
    return _scores(counts, set(expected.values()))


def score_examples(
    examples: Iterable[Example],
    tree: LabelTree,
    prefix: str = "c2f",
    only: Collection[str] | None = None,
    spans_key: str | None = None,
) -> dict[str, float]:
    """The scores that `spacy train` shows, for all the labels or `only` some."""
    pairs = ((example.predicted, doc_to_record(example.reference)) for example in examples)
    fine = score_entities(pairs, tree.children, only, spans_key).fine
    return {f"{prefix}_micro_f": fine.micro_f1, f"{prefix}_macro_f": fine.macro_f1}


def _answers(doc: Doc, record: Record, spans_key: str | None) -> dict[tuple[int, int], Labels]:
    """Coarse and finest label by offsets."""
    return {
        (ent.start_char, ent.end_char): Labels(ent._.c2f_coarse or ent.label_, finest_label(ent))
        for ent in judged_entities(doc, record, spans_key)
    }


def _count(counts: dict[str, PRFScore], found: Mapping, truth: Mapping) -> None:
    for place, label in found.items():
        if truth.get(place) == label:
            counts[label].tp += 1
        else:
            counts[label].fp += 1
    for place, label in truth.items():
        if found.get(place) != label:
            counts[label].fn += 1


def _scores(counts: Mapping[str, PRFScore], scored: set[str]) -> Scores:
    kept = {label: counts[label] for label in sorted(counts) if label in scored}
    per_label = {
        label: LabelScore(score.precision, score.recall, score.fscore, score.tp + score.fn)
        for label, score in kept.items()
    }
    total = sum(kept.values(), PRFScore())
    macro = fmean([score.f1 for score in per_label.values() if score.support] or [0.0])
    return Scores(total.precision, total.recall, total.fscore, macro, per_label)
