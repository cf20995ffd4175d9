"""The two roles in a shared pass: a recogniser runs the encoder, and followers read its vectors."""

from collections.abc import Iterable, Sequence
from functools import partial

from spacy.tokens import Doc, Span

from ..errors import C2FError
from ..model.alignment import TokenVectors
from ..model.encoder import Encoder
from ..model.finder import Stretch
from ..model.runtimes.host import torch_defaults
from ..model.tagger import EntityTagger, Found
from . import shared_pass
from .component import Component, TokenProbabilities, find_all


class Recognizer(Component):
    """Finds entities with an encoder and a head: c2f_coarse, or c2f_refine after `finetune`."""

    REMEDY: str
    """What to do if it has no weights."""
    model: EntityTagger

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.tags.labels

    @property
    def scored_labels(self) -> tuple[str, ...]:
        """The labels for which it sets the `span._.c2f_*` extensions itself."""
        return ()

    @property
    def own_encoder(self) -> Encoder:
        return self.model.encoder

    @property
    def encoder(self) -> Encoder:
        if not self.model.encoder.is_loaded:
            raise C2FError(f"'{self.name}' has no weights yet. {self.REMEDY}")
        return self.model.encoder

    @torch_defaults()
    def predict(self, docs: Iterable[Doc]) -> list[list[Found]]:
        docs = list(docs)
        shared_pass.expire_later(docs)
        for follower in find_all(self.nlp, Follower, enabled=True):
            if follower.lender is self:
                follower.ask_for_vectors(docs)
        return self.model.find(docs, partial(shared_pass.share_tokens, self.encoder))

    def token_probabilities(self, encoded: TokenVectors, label: str) -> TokenProbabilities:
        return self.model.tags.tag_labels, self.model.head(encoded.first).softmax(dim=1).cpu()

    def _set_entities(self, doc: Doc, entities: Sequence[Found]) -> list[Span]:
        spans = add_entities(doc, entities)
        for span, entity in zip(spans, entities, strict=True):
            shared_pass.share_mention(self.encoder, span, entity.vector)
        return spans


class Follower(Component):
    """Shares another component's encoder where it can: c2f_miner, or c2f_refine after `fast`."""

    @property
    def fingerprints(self) -> set[str]:
        """The fingerprints of the encoders that it was fitted with."""
        raise NotImplementedError

    def ask_for_vectors(self, docs: Sequence[Doc]) -> None:
        """Tell the shared pass what it will read of these Docs."""
        raise NotImplementedError

    @property
    def lender(self) -> Component | None:
        """The component whose encoder it shares.

        That is the one that `upstream` names, unless only another has the weights that it was
        fitted with, as when both were added to a pipeline under new names.
        """
        if self.model.is_loaded:
            return None
        others = [pipe for pipe in find_all(self.nlp, Component) if pipe is not self]
        wanted = self.fingerprints
        upstream: object = dict(self.nlp.components).get(self.cfg["upstream"])
        named: list[Component] = [pipe for pipe in others if pipe is upstream]
        loaded = (pipe for pipe in (*named, *others) if pipe.own_encoder.is_loaded)
        matching = (pipe for pipe in loaded if wanted and pipe.own_encoder.fingerprint in wanted)
        return next(matching, named[0] if named else None)

    @property
    def recognizer(self) -> Recognizer | None:
        """The lender, if it runs the encoder over every text."""
        lender = self.lender
        return lender if isinstance(lender, Recognizer) else None

    @property
    def available_encoder(self) -> Encoder | None:
        """Its encoder, or the one that it shares. None if that has no weights."""
        encoder = (self.lender or self).own_encoder
        return encoder if encoder.is_loaded else None

    def _required_encoder(self) -> Encoder:
        if (encoder := self.available_encoder) is None:
            raise C2FError(
                f"'{self.name}' shares the encoder of '{self.cfg['upstream']}', which is not in "
                "the pipeline. Put that component back, or run refine again."
            )
        return encoder


def add_entities(doc: Doc, entities: Sequence[Found | Stretch]) -> list[Span]:
    """Keeps the entities that these do not overlap. Tokens with no annotation become O."""
    spans = [Span(doc, entity.start, entity.end, entity.label) for entity in entities]
    unclaimed = [doc[token.i : token.i + 1] for token in doc if token.ent_iob == 0]
    covered = {at for span in spans for at in range(span.start, span.end)}
    # spaCy would leave their other tokens as an entity, and their links on the new one.
    replaced = [old for old in doc.ents if not covered.isdisjoint(range(old.start, old.end))]
    for token in (token for old in replaced for token in old):
        token.ent_id = token.ent_kb_id = 0
    doc.set_ents([], outside=[*unclaimed, *replaced], default="unmodified")
    doc.set_ents(spans, default="unmodified")
    return spans
