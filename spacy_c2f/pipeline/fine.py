"""c2f_refine with the finetune method: finds entities and gives them fine labels in one step."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from spacy.tokens import Doc

from ..data.hierarchy import LabelTree
from ..errors import C2FError
from ..model.tagger import EntityTagger, Found
from ..saved import schema
from .answers import Answer
from .extensions import relabel
from .roles import Recognizer


class FineRecognizer(Recognizer):
    REMEDY = (
        'Train it with configs/finetune.cfg, or call spacy_c2f.refine with method="finetune" on '
        "a pipeline that has c2f_coarse."
    )
    parents: Mapping[str, tuple[str, ...]] = {}
    """Each label's parents, the main one first. A label that stays coarse has itself as parent."""

    @property
    def tree(self) -> LabelTree:
        return LabelTree.from_parents(self.parents)

    @property
    def scored_labels(self) -> tuple[str, ...]:
        return self.labels

    def adopt(self, tagger: EntityTagger, parents: Mapping[str, Sequence[str]]) -> None:
        self.model, self.training = tagger, None
        self.parents = {label: tuple(coarse) for label, coarse in parents.items()}
        self.keep_strings([*parents, *self.tree.children])
        if self.name in self.nlp.component_names:
            # spaCy keeps one description for each factory, and this method needs no entities.
            meta = replace(self.nlp.get_pipe_meta(self.name), requires=[])
            self.nlp._pipe_meta[self.name] = meta

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[list[Found]]) -> None:
        threshold = self.cfg["threshold"]
        for doc, entities in zip(docs, found, strict=True):
            # Below the threshold an entity gets its parent's label, or is dropped if it has none.
            kept = [e for e in entities if e.score >= threshold or self.parents[e.label]]
            for span, entity in zip(self._set_entities(doc, kept), kept, strict=True):
                coarse = next(iter(self.parents[entity.label]), None)
                fine, score = None if entity.label == coarse else entity.label, entity.score
                if fine and score < threshold:
                    fine, score = None, 1 - score
                if coarse and (self.cfg["keep_labels"] or not fine):
                    relabel(span, coarse)
                Answer(coarse, fine, score).write_to(span)

    def dump(self) -> schema.Files:
        return schema.dump_tagger(self.model) | schema.dump_parents(self.parents)

    def restore(self, files: schema.Files) -> None:
        if (parents := schema.restore_parents(files)) is None:
            raise C2FError(f"'{self.name}' was saved by the fast method. Set `method` to that.")
        schema.restore_tagger(self.model, files)
        self.adopt(self.model, parents)
