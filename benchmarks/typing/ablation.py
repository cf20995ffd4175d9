"""Fits the same evidence again and again, each time without one part of the fitter."""

from dataclasses import replace
from typing import Any
from unittest.mock import patch

import torch

from spacy_c2f.data.docs import make_doc
from spacy_c2f.fit.splits import fitting
from spacy_c2f.fit.splits.fast import Fitter, fit_split
from spacy_c2f.fit.splits.settings import FastSettings
from spacy_c2f.model.mentions import encode_mentions

from ..harness import Figures, Results
from .corpora import Corpus
from .product import Product, gold_pipeline
from .tasks import Answer, Task, make_task, score_answers, seeds_of

_WITHOUT: dict[str, dict[str, Any]] = {
    "The whole fit, with text": {},
    "No correction for broad labels": {"breadth": 0, "ceiling": 0},
    "No frequencies from Wikipedia": {"frequency_weight": 0},
    "All of a label's examples count alike": {"example_focus": 0.1},
    "No mentions picked by the name": {"name_as_examples": 1e-6},
    "No rival types": {"rival_weight": 0, "none_logit": 1.5},
    "No threshold from a label's own examples": {"margin": -1e3},
    "No shares from the text": {"text_share_weight": 0, "text_cover_weight": 0},
}


def measure_ablations(corpus: Corpus, title: str, sets: int, results: Results) -> None:
    product = Product(gold_pipeline(corpus), corpus)
    docs = ((make_doc(product.nlp, record), record.entities) for record in corpus.test)
    spans = [span for doc, marks in docs for mark in marks if (span := doc.char_span(*mark))]

    def measure(task: Task, calls: Any, vectors: torch.Tensor, settings: FastSettings) -> Figures:
        answers: list[Answer] = []
        for parent, children, evidence in (call.args for call in calls):
            rows = [row for row, s in enumerate(spans) if corpus.parent_of(s.label_) == parent]
            fitter = Fitter(evidence, settings)
            mixture = fitter.mixture(torch.ones(len(evidence.examples), dtype=torch.bool))
            scores, best = mixture(fitter.whitening(vectors[rows]) @ fitter.places.T).max(dim=1)
            given = [(*children, parent)[column] for column in best]
            answers += map(Answer, (spans[row].label_ for row in rows), given, scores.tolist())
        return score_answers(answers, corpus, task)

    for kind in ("Names only", "5 shots", "Open"):
        for seed in seeds_of(kind, sets):
            task = make_task(corpus, kind, seed)
            with patch.object(fitting, "fit_split", wraps=fit_split) as watched:
                product.fit(task, with_text=True)
            vectors = encode_mentions(product.refiner.encoder, spans, by_sentence=True)
            for name, changes in _WITHOUT.items():
                arguments = (
                    task,
                    watched.call_args_list,
                    vectors,
                    replace(FastSettings(), **changes),
                )
                results.cell(f"{name}|{kind}|{title}|{seed}", measure, *arguments)
