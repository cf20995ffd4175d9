"""Scoring a pipeline on annotated data."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc

from ...data.annotations import Annotations, ReadOptions, Source, read_annotations
from ...data.docs import make_doc
from ...data.hierarchy import LabelTree
from ...data.labels import labels_of, match_spellings, rename_labels
from ...data.records import Record
from ...errors import C2FError
from ...pipeline.component import Component, find_all, find_last, new_labels
from ...pipeline.refine import Refiner, spans_key_of
from ...progress import progress_bar
from ...training.upstream import Upstream
from ..output import check_output_file, write_text
from .maps import map_points, watching
from .outcomes import Outcome, audit, calibration_error, find_outcomes
from .page import evaluation_page
from .recognition import UpstreamLabels
from .scoring import Evaluation, score_entities

OnText = Callable[[int, Doc, Sequence[Outcome]], None]
"""Takes each text's index, its tagged Doc and its outcomes."""


def evaluate(
    nlp: Language,
    examples: Source,
    *,
    report: str | os.PathLike[str] | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    tag_names: Sequence[str] | None = None,
    skip_bad: bool = False,
    whole_words: bool = False,
) -> Evaluation:
    """Score `nlp` on annotated data: exact-span micro and macro F1, fine, coarse and by label.

    Args:
        nlp: The pipeline.
        examples: The annotated data, in any form that `refine` takes.
        report: A path for an HTML page of the scores, plots and errors.
        format, encoding, tag_names, skip_bad, whole_words: How files are read, as for `refine`.
    """
    if report:
        check_output_file(report)
    options = ReadOptions(format, encoding, tag_names, skip_bad, whole_words)
    return score_on(nlp, read_gold(nlp, examples, options), report)


def read_gold(nlp: Language, examples: Source, options: ReadOptions) -> Annotations:
    """Raises for data that cannot be scored, so a command can call it before a fit."""
    with nlp.memory_zone():
        gold = read_annotations(examples, nlp, options)
    if not any(record.entities or record.drawn for record in gold.records):
        name = examples if isinstance(examples, str | os.PathLike) else "The evaluation data"
        raise C2FError(f"{name} has no marked entity. Give annotated examples.")
    return gold


def score_on(
    nlp: Language,
    gold: Annotations,
    report: str | os.PathLike[str] | None = None,
    on_text: OnText | None = None,
) -> Evaluation:
    tree = LabelTree(pair for pipe in find_all(nlp, Component) for pair in pipe.tree.pairs)
    children = {"": tuple(new_labels(nlp)), **tree.children}
    coarse = Upstream(nlp).declared_labels() if nlp.pipe_names else set()
    gold = _respelt(gold, coarse.union(*children.values()))
    outcomes: list[Outcome] = []
    with nlp.memory_zone(), watching(find_last(nlp, Refiner) if report else None) as seen:
        tagged, upstream = (
            _tagged(nlp, gold.records, outcomes, on_text),
            _upstream_labels(nlp, tree),
        )
        scores = score_entities(tagged, children, None, spans_key_of(nlp), upstream)
    evaluation = replace(
        scores,
        notes=gold.notes,
        calibration_error=calibration_error(outcome for outcome in outcomes if outcome.marked),
        audit=audit(outcomes),
    )
    if report:
        scored = [o for o in outcomes if o.marked or o.given not in scores.unscored]
        write_text(report, evaluation_page(evaluation, scored, map_points(seen, outcomes)))
    return evaluation


def _respelt(gold: Annotations, known: set[str]) -> Annotations:
    """The data with each label spelt as the pipeline spells it."""
    matches = match_spellings(labels_of(gold.records), known)
    renames = {old: new for old, new in matches.items() if old != new}
    notes = [f"Took the label {old!r} for the pipeline's {new!r}." for old, new in renames.items()]
    return Annotations(rename_labels(gold.records, renames), gold.notes + notes)


def _upstream_labels(nlp: Language, tree: LabelTree) -> UpstreamLabels:
    if not nlp.pipe_names:
        return UpstreamLabels()
    upstream = Upstream(nlp)
    ruled = upstream.ruler_labels()
    fitted = {*tree.parents, *new_labels(nlp)}
    return UpstreamLabels(upstream.declared_labels() - ruled - fitted, ruled)


def _tagged(
    nlp: Language, records: Sequence[Record], outcomes: list[Outcome], on_text: OnText | None
) -> Iterator[tuple[Doc, Record]]:
    # Without the entities, whose edges would otherwise guide the tokenizer.
    docs = (make_doc(nlp, replace(record, entities=())) for record in records)
    with progress_bar("Evaluating", len(records), "text") as bar:
        for index, (doc, record) in enumerate(zip(nlp.pipe(docs), records, strict=True)):
            outcomes += (text_outcomes := find_outcomes(doc, record, spans_key_of(nlp)))
            if on_text:
                on_text(index, doc, text_outcomes)
            yield doc, record
            bar.update()
