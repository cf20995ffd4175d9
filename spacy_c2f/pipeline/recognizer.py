"""What the components that find entities with an encoder and a head have in common."""

from collections.abc import Iterable, Sequence
from functools import partial

from spacy.tokens import Doc, Span
from thinc.api import Optimizer

from ..errors import C2FError
from ..models.encoder import Encoder
from ..models.finder import Stretch
from ..models.tagger import EntityTagger, Found
from ..prototypes.memory import Memory
from . import token_cache
from .mention_cache import remember
from .storage import StoredPipe


class Recognizer(StoredPipe):
    """A later c2f_refine can share its encoder."""

    REMEDY: str
    """What to do about a component that has no weights."""
    model: EntityTagger

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.tags.labels

    @property
    def encoder(self) -> Encoder:
        if not self.model.encoder.is_loaded:
            raise C2FError(f"'{self.name}' has no weights yet. {self.REMEDY}")
        return self.model.encoder

    @property
    def memory(self) -> Memory | None:
        return None

    def predict(self, docs: Iterable[Doc]) -> list[list[Found]]:
        return self.model.find(list(docs), partial(token_cache.offer, self, self.encoder))

    def _set_entities(self, doc: Doc, entities: Sequence[Found]) -> list[Span]:
        spans = add_entities(doc, entities)
        for span, entity in zip(spans, entities, strict=True):
            remember(self.encoder, span, entity.vector)
        return spans

    def _report(
        self, loss: float, sgd: Optimizer | None, losses: dict[str, float] | None
    ) -> dict[str, float]:
        """The end of `update`."""
        if sgd:
            self.finish_update(sgd)
        return add_loss(losses, self.name, loss)


def add_entities(doc: Doc, entities: Sequence[Found | Stretch]) -> list[Span]:
    """The entities that the doc has stay as they are, and tokens with no annotation become O."""
    spans = [Span(doc, entity.start, entity.end, entity.label) for entity in entities]
    unclaimed = [doc[token.i : token.i + 1] for token in doc if token.ent_iob == 0]
    doc.set_ents([], outside=unclaimed, default="unmodified")
    doc.set_ents(spans, default="unmodified")
    return spans


def add_loss(losses: dict[str, float] | None, name: str, loss: float) -> dict[str, float]:
    losses = {} if losses is None else losses
    losses[name] = losses.get(name, 0.0) + loss
    return losses
