"""Scoring a pipeline on annotated data."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc

from ..data.annotations import ReadOptions, Source, read_annotations
from ..data.docs import make_doc
from ..data.records import Record
from ..errors import C2FError
from ..pipeline.fine import FineRecognizer
from ..pipeline.miner import new_labels
from ..pipeline.refine import Refiner
from ..pipeline.scoring import Evaluation, score_entities
from ..progress import progress_bar


def evaluate(
    nlp: Language,
    examples: Source,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    tag_names: Sequence[str] | None = None,
    skip_bad: bool = False,
) -> Evaluation:
    """Exact-span micro and macro F1: fine, coarse and for each label."""
    children = {"": tuple(new_labels(nlp))}
    for _, pipe in nlp.components:
        if isinstance(pipe, FineRecognizer | Refiner):
            for parent, labels in pipe.children.items():
                children[parent] = children.get(parent, ()) + labels
    with nlp.memory_zone():
        read = read_annotations(examples, nlp, ReadOptions(format, encoding, tag_names, skip_bad))
        if not any(record.entities for record in read.records):
            raise C2FError("The evaluation data has no marked entity. Give annotated examples.")
        scores = score_entities(_tagged(nlp, read.records), children)
    return replace(scores, notes=read.notes)


def _tagged(nlp: Language, records: Sequence[Record]) -> Iterator[tuple[Doc, Record]]:
    # Without the entities, whose edges would otherwise guide the tokenizer.
    docs = (make_doc(nlp, replace(record, entities=())) for record in records)
    with progress_bar("Evaluating", len(records), "text") as bar:
        for pair in zip(nlp.pipe(docs), records, strict=True):
            yield pair
            bar.update()
