"""What a user might do instead: one centre a label, logistic regression, or zero-shot NLI."""

import random
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import spacy
import torch
from sklearn.linear_model import LogisticRegression
from spacy.tokens import Span
from torch.nn.functional import normalize

from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.names import label_phrases
from spacy_c2f.data.records import Record
from spacy_c2f.model.mentions import context_of
from spacy_c2f.model.name_reader import IN_CONTEXT, NameReader

from ..harness import Figures
from .corpora import Corpus
from .tasks import Answer, Task, score_answers

NLI_MODEL, _NLI_REVISION = "facebook/bart-large-mnli", "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce"


def marked_spans(records: Sequence[Record]) -> list[Span]:
    nlp = spacy.blank("en")
    docs = ((make_doc(nlp, record), record.entities) for record in records)
    return [span for doc, marks in docs for mark in marks if (span := doc.char_span(*mark))]


Read = Callable[[Sequence[Record]], tuple[np.ndarray, np.ndarray]]
"""Gives the vectors and the labels of the records' marks."""


def read_three_ways(reader: NameReader, records: Sequence[Record]) -> tuple[np.ndarray, np.ndarray]:
    """The mention alone, the mention in its sentence, and the sentence."""
    spans = marked_spans(records)
    return reader.read_mentions(spans).flatten(1).numpy(), np.array([s.label_ for s in spans])


class Regression:
    """One classifier for each parent."""

    def __init__(self, corpus: Corpus, read: Read) -> None:
        self._corpus, self._read = corpus, read

    @cached_property
    def _test(self) -> tuple[np.ndarray, np.ndarray]:
        return self._read(self._corpus.test)

    def measure(self, task: Task) -> Figures:
        (vectors, labels), (test, marked) = self._read(task.examples), self._test
        answers: list[Answer] = []
        for parent in sorted(set(self._corpus.parents.values())):
            children = [label for label in task.labels if self._corpus.parents[label] == parent]
            shown, asked = np.isin(labels, children), np.isin(marked, children)
            given, scores = np.full(asked.sum(), children[0]), np.ones(asked.sum())
            if len(set(labels[shown])) > 1 and asked.any():
                model = LogisticRegression(C=10, max_iter=1000).fit(vectors[shown], labels[shown])
                given, scores = model.predict(test[asked]), model.predict_proba(test[asked]).max(1)
            answers += map(Answer, marked[asked], given, scores)
        return score_answers(answers, self._corpus, task)


class Centres:
    """The nearest centre, on the type model's vectors. A label's name counts as two examples."""

    def __init__(self, corpus: Corpus, reader: NameReader) -> None:
        self._corpus, self._reader = corpus, reader

    @cached_property
    def _test(self) -> tuple[torch.Tensor, list[str]]:
        return self._read(self._corpus.test)

    def _read(self, records: Sequence[Record]) -> tuple[torch.Tensor, list[str]]:
        spans = marked_spans(records)
        return self._reader.read_mentions(spans)[:, IN_CONTEXT], [span.label_ for span in spans]

    def measure(self, task: Task) -> Figures:
        """It never answers "none of these", and its scores mean nothing."""
        (vectors, labels), (test, marked) = self._read(task.examples), self._test
        parents, centres = [self._corpus.parents[label] for label in task.labels], []
        for label, parent in zip(task.labels, parents, strict=True):
            name_vectors = self._reader.read_names(
                label_phrases(label, parent, self._reader.is_word)
            )
            examples = vectors[[row for row, shown in enumerate(labels) if shown == label]]
            centres.append(2 * normalize(name_vectors.mean(dim=0), dim=0) + examples.sum(dim=0))
        answers = []
        for label, cosines in zip(marked, test @ normalize(torch.stack(centres)).T, strict=True):
            parent = self._corpus.parent_of(label)
            if children := [
                column for column, label_parent in enumerate(parents) if label_parent == parent
            ]:
                given = task.labels[children[int(cosines[children].argmax())]]
                answers.append(Answer(label, given, 1.0))
        return score_answers(answers, self._corpus, task)


def sample_of(corpus: Corpus, size: int) -> list[Span]:
    spans = [span for span in marked_spans(corpus.test) if span.label_ in corpus.parents]
    return random.Random(0).sample(spans, min(size, len(spans)))


def zero_shot(corpus: Corpus, task: Task, size: int, model: str, reader: NameReader) -> Figures:
    """For each child of the mention's parent, does its sentence entail "MENTION is a CHILD"?"""
    from transformers import pipeline

    revision = _NLI_REVISION if model == NLI_MODEL else "main"
    classify, answers = pipeline("zero-shot-classification", model, revision=revision), []
    for span in sample_of(corpus, size):
        parent = corpus.parents[span.label_]
        claims = {
            f"{span.text} is a {' or '.join(label_phrases(label, parent, reader.is_word))}": label
            for label in task.labels
            if corpus.parents[label] == parent
        }
        found = classify(
            context_of(span).text, list(claims), hypothesis_template="{}.", batch_size=len(claims)
        )
        answers.append(Answer(span.label_, claims[found["labels"][0]], found["scores"][0]))
    return score_answers(answers, corpus, task)
