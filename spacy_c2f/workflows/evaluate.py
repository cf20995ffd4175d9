"""Scoring a pipeline on annotated data."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc

from ..data.annotations import ReadOptions, Source, read_annotations
from ..data.docs import make_doc
from ..data.records import Record
from ..errors import C2FError
from ..evaluation.outcomes import Outcome, audit, calibration_error, find_outcomes
from ..evaluation.scoring import Evaluation, score_entities
from ..pipeline.fine import FineRecognizer
from ..pipeline.miner import new_labels
from ..pipeline.refine import Refiner
from ..progress import progress_bar
from ..reports.evaluation_page import evaluation_page
from .components import find_refiner
from .maps import map_points, watching
from .output import check_output_file, write_text


def evaluate(
    nlp: Language,
    examples: Source,
    *,
    report: str | os.PathLike[str] | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    tag_names: Sequence[str] | None = None,
    skip_bad: bool = False,
) -> Evaluation:
    """Exact-span micro and macro F1: fine, coarse and for each label. `report` is a page."""
    if report:
        check_output_file(report)
    children = {"": tuple(new_labels(nlp))}
    for _, pipe in nlp.components:
        if isinstance(pipe, FineRecognizer | Refiner):
            for parent, labels in pipe.children.items():
                children[parent] = children.get(parent, ()) + labels
    outcomes: list[Outcome] = []
    with nlp.memory_zone(), watching(find_refiner(nlp) if report else None) as seen:
        read = read_annotations(examples, nlp, ReadOptions(format, encoding, tag_names, skip_bad))
        if not any(record.entities or record.drawn for record in read.records):
            raise C2FError("The evaluation data has no marked entity. Give annotated examples.")
        scores = score_entities(_tagged(nlp, read.records, outcomes), children)
    evaluation = replace(
        scores,
        notes=read.notes,
        calibration_error=calibration_error(outcome for outcome in outcomes if outcome.marked),
        audit=audit(outcomes),
    )
    if report:
        scored = [o for o in outcomes if o.marked or o.given not in scores.unscored]
        write_text(report, evaluation_page(evaluation, scored, map_points(seen, outcomes)))
    return evaluation


def _tagged(
    nlp: Language, records: Sequence[Record], outcomes: list[Outcome]
) -> Iterator[tuple[Doc, Record]]:
    # Without the entities, whose edges would otherwise guide the tokenizer.
    docs = (make_doc(nlp, replace(record, entities=())) for record in records)
    with progress_bar("Evaluating", len(records), "text") as bar:
        for pair in zip(nlp.pipe(docs), records, strict=True):
            outcomes += find_outcomes(*pair)
            yield pair
            bar.update()
