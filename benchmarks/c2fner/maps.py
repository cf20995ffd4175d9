"""C2FNER's Figures 4 and 5: one coarse label's test entities, as each coarse model sees them."""

from collections.abc import Mapping, Sequence

import torch
from spacy.language import Language
from spacy.tokens import Span

from spacy_c2f import C2FError, load
from spacy_c2f.data.docs import make_example
from spacy_c2f.data.records import Record
from spacy_c2f.model.memory import LAST, merge_prototypes
from spacy_c2f.model.mentions import encode_mentions
from spacy_c2f.papers.c2fner.fine_stage import FineSettings
from spacy_c2f.papers.c2fner.finetuning import find_coarse
from spacy_c2f.papers.c2fner.retrieval import retrieve_prototypes
from spacy_c2f.tools.evaluate.plots import MapPoint, vector_map
from spacy_c2f.tools.reports.page import element, note, page

from .cells import Cells
from .coarse_models import MARGIN

_MOST_MENTIONS = 800


def maps_page(cells: Cells, parent: str, titles: Mapping[str, str]) -> str:
    """A map for each kind of model in `titles`. The first 5-shot set retrieves the prototypes."""
    cards, test = [], cells.test(66)
    if not any(e.label.startswith(f"{parent}-") for record in test for e in record.entities):
        raise C2FError(f"No test entity has a label below {parent}. Give --parent a coarse label.")
    for kind, title in titles.items():
        nlp = load(cells.models.place(kind))
        mentions, vectors = _read(nlp, test, parent)
        points = [MapPoint(v, m.label_, m.text) for v, m in zip(vectors, mentions, strict=True)]
        stars = dict.fromkeys(sorted({mention.label_ for mention in mentions}), vectors[:0])
        if kind == MARGIN:
            stars |= _retrieved(nlp, cells.support(66, 5), parent)
        drawn = vector_map(f"{parent} under {title}", points, stars)
        cards.append(element("div", element("h3", title), drawn, class_="card"))
    caption = note("Dots are test entities, placed by t-SNE. Stars are the retrieved prototypes.")
    return page(f"{parent} after coarse training", caption, element("div", *cards, class_="grid"))


def _read(nlp: Language, records: Sequence[Record], parent: str) -> tuple[list[Span], torch.Tensor]:
    entities = (e for record in records for e in make_example(nlp, record).reference.ents)
    mentions = [e for e in entities if e.label_.startswith(f"{parent}-")][:_MOST_MENTIONS]
    return mentions, encode_mentions(find_coarse(nlp).encoder, mentions)[:, LAST]


def _retrieved(nlp: Language, support: Sequence[Record], parent: str) -> dict[str, torch.Tensor]:
    (mentions, vectors), memory = _read(nlp, support, parent), find_coarse(nlp).memory
    assert memory
    prototypes = merge_prototypes(memory.prototypes[parent], LAST, FineSettings.clusters, seed=0)
    labels = sorted({mention.label_ for mention in mentions})
    targets = torch.tensor([labels.index(mention.label_) for mention in mentions])
    assigned = retrieve_prototypes(torch.cdist(vectors, prototypes), targets)
    return {label: prototypes[assigned == index] for index, label in enumerate(labels)}
