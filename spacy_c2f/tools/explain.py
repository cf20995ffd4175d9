"""Why an entity got its label."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Span

from ..data.docs import make_doc
from ..errors import C2FError
from ..model.encoder import Encoder
from ..model.memory import IN_CONTEXT, LAST, MIDDLE
from ..model.mentions import encode_mentions, surroundings_of
from ..model.name_reader import NameReader
from ..model.name_table.consulting import consult_table
from ..model.type_model import find_type_model
from ..model.types import Types
from ..pipeline.answers import Reason, Trace
from ..pipeline.component import Component, find_all, find_last
from ..pipeline.kept_examples import kept_examples
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from .evaluate.outcomes import finest_label
from .groups import Explanation, Neighbour, quote_mention

NO_ENTITY = "O"


def explain(nlp: Language, entity: Span, *, count: int = 3) -> Explanation:
    """Show what decided an entity's label, the runners-up, its types and its nearest examples.

    Args:
        nlp: The pipeline that found the entity.
        entity: One of `doc.ents`, or of the span group that the pipeline refines.
        count: The most runners-up, types and examples.
    """
    if not entity.label_:
        raise C2FError(f"'{entity.text}' has no label. Pass one of doc.ents.")
    label, refiner = finest_label(entity), find_last(nlp, Refiner)
    trace = refiner.trace_in_doc(entity) if refiner and refiner.splits else None
    odds: dict[str, float] = {}
    nearest: list[Neighbour] = []
    if refiner and trace and trace.steps:
        odds, split = trace.odds, trace.steps[-1].split
        rivals = (split.parent, *split.children)
        nearest = _nearest(nlp, entity, rivals, refiner.encoder, trace)
    elif pipe := _giver(nlp, label):
        if isinstance(pipe, Miner) and label in pipe.term_labels:
            odds = _span_odds(pipe, entity)
        else:
            odds = _token_odds(pipe, entity, label)
        nearest = _nearest(nlp, entity, pipe.labels, pipe.encoder, None)
    others = sorted(
        (rival for rival in odds if rival != label and odds[rival]), key=lambda k: -odds[k]
    )
    runners_up = {rival: odds[rival] for rival in others[:count]}
    mentions, reason = (trace.mentions, trace.reason) if trace else (1, Reason())
    name = reason.known_name
    for miner in find_all(nlp, Miner):
        if name is None and entity._.c2f_score == 1:
            entries = [miner.search.find(entity), *miner.search.names.matches(entity.text)]
            name = next((entry[0] for entry in entries if entry and entry[1] == label), None)
    decider = _decider(reason._replace(known_name=name), label) if name or odds else None
    types, sense = _types(refiner, entity, trace, count), []
    if decider == "table" and refiner and (knowledge := refiner.encoder.knowledge):
        vector = knowledge.table.vectors(torch.tensor([reason.grounds.kind]))
        sense = (
            type_set.likeliest(vector, count)
            if (type_set := _load_types(refiner.encoder.source))
            else []
        )
    score = entity._.c2f_score
    return Explanation(
        label, score, runners_up, nearest[:count], types, mentions, name, decider, sense
    )


def _decider(reason: Reason, label: str) -> str:
    """The strongest evidence. A sentence that states the type beats an example and the table."""
    if reason.known_name or reason.is_given:
        return "known name" if reason.known_name else "ruler"
    if reason.example == label and not reason.grounds.is_stated:
        return "example"
    return "table" if reason.grounds.is_known else "sentence"


def _types(refiner: Refiner | None, entity: Span, trace: Trace | None, count: int) -> list[str]:
    """The entity's likeliest types, by the type model of the latest split that had one."""
    sources = [split.settings.get("type_model") for split in refiner.splits] if refiner else []
    source = next(filter(None, reversed(sources)), None)
    if not refiner or not source or not (types := _load_types(source)):
        return []
    if refiner.encoder.source == source:
        vectors = _vectors(refiner.encoder, entity, trace)[:, LAST]
    else:
        vectors = _load_reader(source).read_mentions([entity])[:, IN_CONTEXT]
    return types.likeliest(vectors, count)


def _vectors(encoder: Encoder, entity: Span, trace: Trace | None) -> torch.Tensor:
    """The entity's vectors (1, 4, width). They are those that the splits used, if any did."""
    if trace and trace.vector is not None:
        return trace.vector[None]
    return consult_table(encoder, [entity], encode_mentions(encoder, [entity], by_sentence=True))[0]


@lru_cache(maxsize=1)
def _load_types(source: str | None) -> Types | None:
    """None if the pipeline was fitted with a type model from a folder that is not here."""
    model = find_type_model(source) if source else None
    return model.types if model else None


_load_reader = lru_cache(maxsize=1)(NameReader)


def _giver(nlp: Language, label: str) -> Component | None:
    pipes = find_all(nlp, Component, enabled=True)
    return next((pipe for pipe in pipes if pipe.finds_entities and label in pipe.labels), None)


def _span_odds(miner: Miner, entity: Span) -> dict[str, float]:
    """The probability of each new label. A span that is too unlikely to be scored has none."""
    odds: dict[str, float] = {}
    for finder, spans in zip(miner.terms, miner.score_spans([entity.doc])[0], strict=True):
        for span in (scored for scored in spans if scored[:2] == (entity.start, entity.end)):
            by_label = zip(finder.columns, span.odds.tolist(), strict=True)
            odds |= {
                label: probability for label, probability in by_label if label in finder.labels
            }
    return odds | {entity._.c2f_coarse or NO_ENTITY: max(1 - sum(odds.values()), 0.0)}


@torch.no_grad()
def _token_odds(pipe: Component, entity: Span, label: str) -> dict[str, float]:
    """Each label's mean probability over the entity's tokens."""
    around = surroundings_of(entity)
    (encoded,) = pipe.encoder.encode([around])
    labels, probabilities = pipe.token_probabilities(encoded, label)
    tokens = slice(entity.start - around.start, entity.end - around.start)
    odds: dict[str, float] = defaultdict(float)
    means = probabilities[tokens][encoded.sizes[tokens].cpu() > 0].mean(dim=0)
    for token_label, probability in zip(labels, means.tolist(), strict=True):
        odds[token_label or NO_ENTITY] += probability
    return odds


def _nearest(
    nlp: Language, entity: Span, labels: Collection[str], encoder: Encoder, trace: Trace | None
) -> list[Neighbour]:
    """The kept examples, nearest first by cosine, after the split's whitening if one decided."""
    records = [record for record in kept_examples(nlp) if record.entities[0].label in labels]
    if not records:
        return []
    spans: Sequence[Any] = [make_doc(nlp, r).char_span(*r.entities[0]) for r in records]
    read = encode_mentions(encoder, spans, by_sentence=True)
    # Give the name table no labels, as the fit did for these examples.
    examples, _ = consult_table(encoder, spans, read, [""] * len(spans))
    vectors = torch.cat([_vectors(encoder, entity, trace), examples])
    places = trace.steps[-1].split.whitening(vectors) if trace else vectors[:, MIDDLE]
    cosines = torch.cosine_similarity(places[:1], places[1:]).tolist()
    found = (Neighbour(s.label_, quote_mention(s), c) for s, c in zip(spans, cosines, strict=True))
    return sorted(found, key=lambda neighbour: -neighbour.similarity)
