"""The components that run before the one being fitted, and the entities that they find."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from spacy.language import Language
from spacy.pipeline import EntityRuler, SpanRuler
from spacy.tokens import Doc, Span

from ..data.docs import make_doc
from ..data.records import Record
from ..errors import C2FError, option
from ..model.windows import fill_batches
from ..pipeline import shared_pass
from ..pipeline.answers import Answer
from ..pipeline.component import Component, find_all
from ..pipeline.extensions import relabel
from ..pipeline.refine import spans_key_of
from ..pipeline.shared_pass import TokenReader
from ..pipeline.spans import mentions_in

_CHUNK_CHARS = 100_000


@dataclass
class Upstream:
    """The components of `nlp` before `pipe`, with it if `inclusive`. With no `pipe`, all."""

    nlp: Language
    pipe: Any = None
    inclusive: bool = False
    tagged: Mapping[Record, Doc] = field(default_factory=dict)
    """Texts that need no second pass."""
    readers: Sequence[TokenReader] = ()
    """These read the token vectors during tagging. `shared_pass.take_rows` returns their rows."""

    def __post_init__(self) -> None:
        nlp, pipes = self.nlp, [pipe for _, pipe in self.nlp.components]
        # `spacy train` disables its frozen components while it initialises the others.
        active = {*nlp.pipe_names, *nlp.config["training"].get("frozen_components", [])}
        before = nlp.components[: pipes.index(self.pipe) + self.inclusive if self.pipe else None]
        self._ours = find_all(nlp, Component)
        idle = [pipe for pipe in self._ours if pipe.is_idle]
        self._components = [(name, p) for name, p in before if name in active and p not in idle]
        if not self._components and not self.pipe:
            raise C2FError("The pipeline has no component. Give one that finds entities.")
        if not self._components:
            raise C2FError(
                f"No component comes before '{self.pipe.name}', so it has no entities to refine. "
                "Put it after one that sets doc.ents, such as ner or c2f_coarse."
            )

    @property
    def spans_key(self) -> str | None:
        """c2f_refine may read a span group too. The other components read only `doc.ents`."""
        return self.pipe.cfg.get("spans_key") if self.pipe else spans_key_of(self.nlp)

    def mentions(self, doc: Doc) -> list[Span]:
        return mentions_in(doc, self.spans_key)

    def declared_labels(self) -> set[str]:
        """The entity labels that the components list."""
        return {
            label
            for name, pipe in self._components
            if (pipe not in self._ours and "doc.ents" in self.nlp.get_pipe_meta(name).assigns)
            or getattr(pipe, "annotate_ents", False)
            or (self.spans_key and getattr(pipe, "key", None) == self.spans_key)
            or (pipe in self._ours and pipe.finds_entities)
            for label in getattr(pipe, "labels", ())
        }

    def without_rulers(self) -> "Upstream":
        rest = replace(self, tagged={})
        rest._components = [(name, p) for name, p in self._components if not _is_ruler(p)]
        return rest

    def ruler_labels(self) -> set[str]:
        """The labels that rulers give, and no other component."""
        return self.declared_labels() - self.without_rulers().declared_labels()

    def check_spans_key(self, records: Sequence[Record]) -> None:
        """Refuse a key that no component names, and that none sets for these texts."""
        keys = {getattr(pipe, "key", None) for _, pipe in self._components}
        if self.spans_key is None or self.spans_key in keys:
            return
        keys |= {key for doc in next(self.tag_in_chunks(records), []) for key in doc.spans}
        if self.spans_key not in keys:
            listed = ", ".join(sorted(repr(key) for key in keys if isinstance(key, str)))
            raise C2FError(
                f"No component before '{self.pipe.name}' sets doc.spans[{self.spans_key!r}]. "
                + (
                    f"Give {option('spans_key')} one of: {listed}."
                    if listed
                    else f"Leave out {option('spans_key')}."
                )
            )

    def lists_its_labels(self) -> bool:
        """False if a component, such as a plain function, may set labels that it does not list."""
        return all(
            getattr(pipe, "labels", ()) or pipe in self._ours for _, pipe in self._components
        )

    def tag(self, records: Sequence[Record]) -> list[Doc]:
        """The shared pass keeps the entities' vectors for as long as these Docs live."""
        new = iter(self._tag([record for record in records if record not in self.tagged]))
        return [self.tagged[r] if r in self.tagged else next(new) for r in records]

    def _tag(self, records: Sequence[Record]) -> list[Doc]:
        docs: Iterable[Doc] = [make_doc(self.nlp, record) for record in records]
        shared_pass.ask(docs, mentions=True, readers=self.readers)
        for _, pipe in self._components:
            docs = _apply(pipe, docs, self.nlp.batch_size)
        tagged = list(docs)
        # A fine-tuned component with `keep_labels` shows its own labels only in the extension.
        for entity in (entity for doc in tagged for entity in doc.ents if entity._.c2f_fine):
            answer = Answer(entity._.c2f_coarse, entity._.c2f_fine, entity._.c2f_score)
            relabel(entity, answer.label)
            answer.write_to(entity)
        return tagged

    def tag_in_chunks(self, records: Iterable[Record]) -> Iterator[list[Doc]]:
        """Tags no further than the caller reads."""
        return map(self.tag, fill_batches(records, lambda record: len(record.text), _CHUNK_CHARS))


def _is_ruler(pipe: Any) -> bool:
    return isinstance(pipe, EntityRuler | SpanRuler)


def _apply(pipe: Any, docs: Iterable[Doc], batch_size: int) -> Iterable[Doc]:
    return pipe.pipe(docs, batch_size=batch_size) if hasattr(pipe, "pipe") else map(pipe, docs)
