"""Runs `refine` on the tasks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_c2f import load, refine
from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.names import label_phrases
from spacy_c2f.data.records import Record
from spacy_c2f.model.type_model import find_type_model

from ..caching import encode_once, tag_once
from ..harness import Figures, forget_splits
from .corpora import Corpus
from .tasks import Answer, Task, is_catch_all, score_answers

# What a checkpoint that was trained on CoNLL-2003 calls DWIE's parents.
_IN_CONLL = {"PERSON": "PER", "GPE": "LOC"}


@Language.factory("gold_parents", assigns=["doc.ents"])
class GoldParents:
    """A perfect recogniser of one corpus's coarse labels."""

    def __init__(self, nlp: Language, name: str) -> None:
        self.labels: list[str] = []
        self.entities: dict[str, list[tuple[int, int, str]]] = {}

    def __call__(self, doc: Doc) -> Doc:
        spans = (doc.char_span(*entity) for entity in self.entities[doc.text])
        doc.set_ents([span for span in spans if span])
        return doc


def gold_pipeline(corpus: Corpus) -> Language:
    nlp = spacy.blank("en")
    gold: Any = nlp.add_pipe("gold_parents")
    gold.labels = sorted(set(corpus.parents.values()))
    for record in (*corpus.pool, *corpus.texts, *corpus.test):
        gold.entities[record.text] = [
            (a, b, corpus.parent_of(label)) for a, b, label in record.entities
        ]
    return nlp


def spacy_pipeline(name: str) -> Language:
    """A spaCy pipeline's recogniser alone, or a Hugging Face checkpoint."""
    if "/" in name:
        return load(name)
    nlp = spacy.load(name, exclude=["tok2vec", "tagger", "parser", "attribute_ruler", "lemmatizer"])
    tag_once(nlp)
    return nlp


@cache
def _training_types(source: str | None) -> set[str]:
    model = find_type_model(source) if source else None
    return {type_name.lower() for type_name in model.types.names} if model else set()


class Product:
    """Keeps the encoder's outputs and the memory of the text from one fit to the next."""

    def __init__(self, nlp: Language, corpus: Corpus, **options: Any) -> None:
        self.nlp, self._corpus, self._options = nlp, corpus, options
        self.refiner: Any = nlp.add_pipe("c2f_refine")
        self._memory = None

    def fit(self, task: Task, with_text: bool, with_parents: bool = True, **more: Any) -> None:
        corpus, options = self._corpus, self._options | more
        forget_splits(self.nlp)
        self.refiner.memory = self._memory if with_text else None
        if with_text and not self._memory:
            options["texts"] = corpus.texts
        if with_parents:
            options["labels"] = {
                "labels": {label: {"parents": [corpus.parents[label]]} for label in task.labels}
            }
        refine(self.nlp, task.examples, exhaustive=task.exhaustive, **options)
        self._memory = self.refiner.memory or self._memory
        encode_once(self.nlp)

    def measure(self, task: Task, with_text: bool, with_parents: bool = True) -> Figures:
        self.fit(task, with_text, with_parents)
        return score_answers(
            self.answers(self._corpus.test), self._corpus, task, self._unseen(task)
        )

    def _unseen(self, task: Task) -> set[str]:
        """The labels whose name is none of the type model's training types, catch-alls apart."""
        encoder = self.refiner.encoder
        types = _training_types(encoder.source)

        def is_word(text: str) -> bool:
            return len(encoder.wordpiecer.split_text(text)[0]) == 1

        return {
            label
            for label in task.labels
            if types.isdisjoint(label_phrases(label, self._corpus.parents[label], is_word))
            and not is_catch_all(label)
        }

    def answers(self, records: Sequence[Record]) -> list[Answer]:
        """Answers for marked entities that the recogniser finds with the right span and parent."""
        answers = []
        docs = self.nlp.pipe(make_doc(self.nlp, replace(r, entities=())) for r in records)
        for index, (doc, record) in enumerate(zip(docs, records, strict=True)):
            marks = {(start, end): label for start, end, label in record.entities}
            for ent in doc.ents:
                marked = marks.get((ent.start_char, ent.end_char))
                parent = self._corpus.parent_of(marked) if marked else None
                if marked and parent and ent._.c2f_coarse in (parent, _IN_CONLL.get(parent)):
                    given = ent._.c2f_fine or parent
                    score, in_table = ent._.c2f_score or 1.0, self._is_in_table(ent.text, parent)
                    answers.append(Answer(marked, given, score, ent.text, index, in_table))
        return answers

    def _is_in_table(self, name: str, parent: str) -> bool:
        knowledge = self.refiner.encoder.knowledge
        return bool(knowledge and knowledge.table.look_up([name], [parent]).is_sense.any())
