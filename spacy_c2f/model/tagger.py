"""The coarse network: an encoder, and a linear head over tags."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab
from thinc.api import Model, get_torch_default_device

from ..errors import C2FError
from .alignment import TokenVectors
from .encoder import Encoder, inference_only
from .hub import loading
from .mentions import pool_mentions
from .passages import Passage, cut_passages, group_passages
from .published import revision_of
from .symbols import entity_within
from .tag_head import TagHead, head_weights
from .tags import TagSet, standard_tags

_PROBE = "Maria Schmidt left Siemens in Berlin and took aspirin for diabetes in Tokyo ."
Sharing = Callable[[Sequence[Passage], Sequence[TokenVectors]], None]


class Found(NamedTuple):
    """An entity by token offsets, with its mention vector (4, width) and `TagSet.certainty`."""

    start: int
    end: int
    label: str
    vector: torch.Tensor
    score: float


class EntityTagger(Model[Sequence[Doc], list[list[Found]]]):
    """Finds entities in the tokens that no earlier component has claimed."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__("entity_tagger", partial(inference_only, "find"))
        self.encoder = encoder
        self.tags = TagSet.bio([])
        self.head: TagHead

    def start_from_encoder(self, source: str, labels: Sequence[str]) -> None:
        """Load a pretrained encoder, and put a new head on it."""
        self.encoder = self.encoder.pretrained(source)
        self.start_head(TagSet.bio(labels))

    def start_head(self, tags: TagSet) -> None:
        weight = torch.randn(len(tags.tags), self.encoder.width) * 0.02
        self.set_head(tags, {"weight": weight, "bias": torch.zeros(len(weight))})

    def start_from_checkpoint(self, source: str) -> None:
        """Take the encoder, head and tags of a token-classification checkpoint."""
        from transformers import AutoConfig, AutoModelForTokenClassification  # slow to import

        self.encoder = self.encoder.pretrained(source)
        with loading(source):
            config = AutoConfig.from_pretrained(source, revision=revision_of(source))
            tags = standard_tags([config.id2label[index] for index in range(config.num_labels)])
            if "O" not in tags:
                raise C2FError(
                    f"'{source}' is not an NER checkpoint: its labels ({', '.join(tags[:5])}) "
                    "have no O tag. Give a token-classification model, such as "
                    "dslim/bert-base-NER, or train one with configs/coarse.cfg."
                )
            network = AutoModelForTokenClassification.from_pretrained(
                source, dtype="float32", revision=revision_of(source)
            )
        weights = head_weights(network, source)
        del network
        self.set_head(TagSet(tags, strict=False), weights)
        # IOB1 and IOB2 have the same tags, so only the checkpoint's answers tell them apart.
        (probe,) = self.encoder.encode([Doc(Vocab(), words=_PROBE.split())[:]])
        if self.tags.looks_strict(self.head(probe.first).detach().cpu().numpy()):
            self.tags = TagSet(tags, strict=True)

    def set_head(self, tags: TagSet, weights: dict[str, torch.Tensor]) -> None:
        self.tags = tags
        self.head = TagHead(weights).to(get_torch_default_device())

    @torch.no_grad()
    def find(self, docs: Sequence[Doc], share: Sharing | None = None) -> list[list[Found]]:
        """`share` is called with each group of passages and its vectors, before they are freed."""
        candidates: list[list[Found]] = [[] for _ in docs]
        for group in group_passages(cut_passages(docs)):
            encoded = self.encoder.encode([passage.span for passage in group])
            if share:
                share(group, encoded)
            # A group costs three copies from a GPU, however many texts it has.
            logits = self.head(torch.cat([vectors.first for vectors in encoded])).cpu()
            sizes = torch.cat([vectors.sizes for vectors in encoded]).cpu()
            bounds = np.cumsum([len(passage.span) for passage in group])[:-1]
            rows = (
                np.split(tensor.numpy(), bounds)
                for tensor in (logits, logits.softmax(dim=1), sizes > 0)
            )
            decoded = [self._decode(*parts) for parts in zip(group, *rows, strict=True)]
            pooled = [
                pool_mentions(vectors, passage.span, [mention for mention, *_ in entities])
                for passage, vectors, entities in zip(group, encoded, decoded, strict=True)
            ]
            mention_vectors = iter(torch.cat(pooled).cpu())
            for passage, entities in zip(group, decoded, strict=True):
                candidates[passage.doc_index] += [
                    Found(mention.start, mention.end, label, next(mention_vectors), score)
                    for mention, label, score in entities
                ]
        return [_without_overlaps(found) for found in candidates]

    def _decode(
        self,
        passage: Passage,
        scores: np.ndarray,
        probabilities: np.ndarray,
        has_pieces: np.ndarray,
    ) -> list[tuple[Span, str, float]]:
        span = passage.span
        claimed = claimed_tokens(span)
        scores[claimed] = -np.inf
        scores[claimed, self.tags.outside] = 0
        # Blank tokens take no tag: an entity may hold one, but never starts or ends on one.
        visible = np.flatnonzero(has_pieces | claimed)
        places = (visible + span.start).tolist()
        probabilities = probabilities[visible]
        entities = []
        for start, end, label in self.tags.decode(scores[visible]):
            tagged = places[start:end]
            part = entity_within([span.doc[index].text for index in tagged])
            if part and tagged[0] in passage.owned:
                mention = Span(span.doc, tagged[part][0], tagged[part][-1] + 1)
                score = self.tags.certainty(probabilities[start:end][part], label)
                entities.append((mention, label, score))
        return entities


def claimed_tokens(tokens: Doc | Span) -> np.ndarray:
    """True for each that is inside an entity, or blocked, which spaCy marks as B with no label."""
    return np.array([token.ent_iob_ in ("B", "I") for token in tokens], dtype=bool)


def _without_overlaps(candidates: list[Found]) -> list[Found]:
    """Two passages can disagree about an entity where they meet. The earlier one wins."""
    kept: list[Found] = []
    for found in sorted(candidates, key=lambda found: found.start):
        if not kept or found.start >= kept[-1].end:
            kept.append(found)
    return kept
