"""c2f_miner: finds new labels and undefined classes among the tokens outside every entity."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..errors import C2FError
from ..models.alignment import TokenVectors
from ..models.encoder import Encoder
from ..models.finder import Finder, Stretch, mining_finder, with_spans
from ..models.tagger import claimed_tokens
from . import schema, shared_pass
from .component import TokenProbabilities
from .roles import Follower, add_entities

SPANS_KEY = "c2f_mined"


class Mined(NamedTuple):
    entities: list[Stretch]
    spans: list[Stretch]


class Miner(Follower):
    finders: Sequence[Finder] = ()
    """Each fit adds one. Where two find an entity, the earlier one wins."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({label for finder in self.finders for label in finder.gives.values()}))

    @property
    def new_labels(self) -> tuple[str, ...]:
        base = {label for finder in self.finders for label in finder.base}
        return tuple(label for label in self.labels if label not in base)

    @property
    def is_trained(self) -> bool:
        """Whether `spacy train` made it. `refine` and `mine` fit on a frozen encoder."""
        return any(not finder.fingerprint for finder in self.finders)

    @property
    def is_idle(self) -> bool:
        return not self.finders

    @property
    def fingerprints(self) -> set[str]:
        return {finder.fingerprint for finder in self.finders}

    @property
    def mining_finder(self) -> Finder | None:
        return mining_finder(self.finders)

    @property
    def encoder(self) -> Encoder:
        if not self.finders:
            raise C2FError(
                f"'{self.name}' has learned nothing yet. Give a label `parents: []` and call "
                "spacy_c2f.refine, or call spacy_c2f.mine, or train it with configs/miner.cfg."
            )
        encoder = self._required_encoder()
        if not self.is_trained and self.fingerprints != {encoder.fingerprint}:
            raise C2FError(
                f"'{self.name}' was fitted with another encoder than the pipeline has now. Run "
                "refine again, with the examples of all its labels, or mine again."
            )
        return encoder

    def ask_for_vectors(self, docs: Sequence[Doc]) -> None:
        shared_pass.ask(docs, readers=self.finders)

    def predict(self, docs: Iterable[Doc]) -> list[Mined]:
        docs = list(docs)
        rows = shared_pass.take_rows(self.encoder, self.finders, docs)
        return [self._decode(doc, own) for doc, own in zip(docs, rows, strict=True)]

    def _decode(self, doc: Doc, probabilities: Sequence[np.ndarray]) -> Mined:
        claimed = claimed_tokens(doc)
        entities: list[Stretch] = []
        for finder, own in zip(self.finders, probabilities, strict=True):
            found = [e for e in finder.entities(own, claimed) if e.score >= self.cfg["threshold"]]
            entities, claimed = entities + found, with_spans(claimed, found)
        if (mining := self.mining_finder) is None:
            return Mined(entities, [])
        spans = mining.mined_spans(probabilities[self.finders.index(mining)], claimed)
        return Mined(entities, [span for span in spans if span.label not in mining.gives])

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Mined]) -> None:
        new = self.new_labels
        for doc, (entities, spans) in zip(docs, found, strict=True):
            for span, entity in zip(add_entities(doc, entities), entities, strict=True):
                if entity.label in new:
                    span._.c2f_coarse, span._.c2f_fine = None, entity.label
                    span._.c2f_score = entity.score
            if self.mining_finder or SPANS_KEY not in doc.spans:
                doc.spans[SPANS_KEY] = [Span(doc, s.start, s.end, s.label) for s in spans]

    def token_probabilities(self, encoded: TokenVectors, label: str) -> TokenProbabilities:
        finder = next(finder for finder in self.finders if label in finder.gives.values())
        keys = [*(tag[2:] for tag in finder.tags), *finder.mined]
        return [finder.gives.get(key, "") for key in keys], torch.from_numpy(finder.read([encoded]))

    def adopt(self, finders: Sequence[Finder]) -> None:
        self.finders, self.training = list(finders), None
        self.keep_strings([*self.labels, *(name for finder in finders for name in finder.mined)])

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.hooks.scorer(examples, self.tree, "c2f_miner", self.new_labels or self.labels)

    def dump(self) -> schema.Files:
        return schema.dump_encoder(self.model) | schema.dump_finders(self.finders)

    def restore(self, files: schema.Files) -> None:
        schema.restore_encoder(self.model, files)
        self.adopt(schema.restore_finders(files))
