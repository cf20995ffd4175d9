"""The learning curve: `refine` with more and more examples, beside a linear head."""

from collections.abc import Sequence

import numpy as np
from torch.nn.functional import normalize

from spacy_c2f.data.records import Record
from spacy_c2f.model.memory import LAST
from spacy_c2f.model.mentions import encode_mentions
from spacy_c2f.model.name_table.consulting import consult_table

from ..harness import Figures, Results
from .baselines import Regression, marked_spans
from .corpora import Corpus
from .product import Product, gold_pipeline
from .tasks import Task

COUNTS = (0, 1, 5, 10, 20, 50, 200)
ALL_MARKS = "All"


def measure_curve(corpus: Corpus, title: str, results: Results) -> None:
    """Each set of examples holds the one before it. The linear head reads the same vectors."""
    product, labels = Product(gold_pipeline(corpus), corpus), sorted(corpus.parents)

    def read(records: Sequence[Record]) -> tuple[np.ndarray, np.ndarray]:
        spans = marked_spans(records)
        encoder, parents = product.refiner.encoder, [corpus.parent_of(s.label_) for s in spans]
        encoded = encode_mentions(encoder, spans, by_sentence=True)
        vectors = consult_table(encoder, spans, encoded, parents)[0][:, LAST]
        return normalize(vectors, dim=1).numpy(), np.array([span.label_ for span in spans])

    def linear(examples: list[Record]) -> Figures:
        if not product.refiner.splits:  # in a resumed run
            product.fit(Task(labels, [], exhaustive=True), with_text=True)
        return regression.measure(Task(labels, examples, exhaustive=True))

    regression = Regression(corpus, read)
    for count in COUNTS:
        task = Task(labels, corpus.examples(labels, count, seed=0), exhaustive=True)
        results.cell(f"spacy_c2f|{count}|{title}", product.measure, task, True)
        if count:
            results.cell(f"Linear head|{count}|{title}", linear, task.examples)
    results.cell(f"Linear head|{ALL_MARKS}|{title}", linear, corpus.pool)
