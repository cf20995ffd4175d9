"""What the components that find entities with an encoder and a head have in common."""

from collections.abc import Iterable, Sequence

from spacy.tokens import Doc, Span
from thinc.api import Optimizer

from ..errors import C2FError
from ..models.encoder import Encoder
from ..models.tagger import EntityTagger, Found
from ..prototypes.memory import Memory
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
        self.encoder  # noqa: B018 - raises if there are no weights
        return self.model.predict(list(docs))

    def _set_entities(self, doc: Doc, entities: Sequence[Found]) -> list[Span]:
        spans = [Span(doc, entity.start, entity.end, entity.label) for entity in entities]
        unclaimed = [doc[token.i : token.i + 1] for token in doc if token.ent_iob == 0]
        doc.set_ents([], outside=unclaimed, default="unmodified")
        doc.set_ents(spans, default="unmodified")
        for span, entity in zip(spans, entities, strict=True):
            remember(self.encoder, span, entity.vector)
        return spans

    def _report(
        self, loss: float, sgd: Optimizer | None, losses: dict[str, float] | None
    ) -> dict[str, float]:
        """The end of `update`."""
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses
