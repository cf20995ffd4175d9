"""What c2f_refine can learn from the components before it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..data.docs import make_doc
from ..data.records import Record
from ..errors import C2FError
from ..pipeline.miner import Miner
from ..pipeline.recognizer import Recognizer

_CHUNK_CHARS = 100_000


class Upstream:
    """The components of `nlp` that run before the one called `name`, or up to it, or all."""

    def __init__(
        self,
        nlp: Language,
        name: str | None,
        inclusive: bool = False,
        tagged: Mapping[Record, Doc] | None = None,
    ) -> None:
        self.nlp, self._tagged = nlp, tagged or {}
        # `spacy train` disables its frozen components while it initialises the others.
        active = {*nlp.pipe_names, *nlp.config["training"].get("frozen_components", [])}
        end = nlp.component_names.index(name) + inclusive if name else None
        before = nlp.components[:end]
        # A miner that is about to be fitted has nothing to say yet.
        ready = [(name, p) for name, p in before if not isinstance(p, Miner) or p.finders]
        self._components = [(name, pipe) for name, pipe in ready if name in active]
        if not self._components and not name:
            raise C2FError("The pipeline has no component. Give one that finds entities.")
        if not self._components:
            raise C2FError(
                f"No component comes before '{name}', so it has no entities to refine. "
                "Put it after one that sets doc.ents, such as ner or c2f_coarse."
            )

    def declared_labels(self) -> set[str]:
        """The entity labels that the components list."""
        return {
            label
            for name, pipe in self._components
            if "doc.ents" in self.nlp.get_pipe_meta(name).assigns
            or getattr(pipe, "annotate_ents", False)
            or isinstance(pipe, Recognizer)
            for label in getattr(pipe, "labels", ())
        }

    def lists_its_labels(self) -> bool:
        """False if a component, such as a plain function, may set labels that it does not list."""
        return all(
            getattr(pipe, "labels", ()) or isinstance(pipe, Miner) for _, pipe in self._components
        )

    def tag(self, records: Sequence[Record]) -> list[Doc]:
        new = iter(self._tag([record for record in records if record not in self._tagged]))
        return [self._tagged[r] if r in self._tagged else next(new) for r in records]

    def _tag(self, records: Sequence[Record]) -> list[Doc]:
        docs: Iterable[Doc] = [make_doc(self.nlp, record) for record in records]
        for _, pipe in self._components:
            docs = _apply(pipe, docs, self.nlp.batch_size)
        tagged = list(docs)
        # A fine-tuned component with `keep_labels` shows its own labels only in the extension.
        for entity in (entity for doc in tagged for entity in doc.ents if entity._.c2f_fine):
            for token in entity:
                token.ent_type_ = entity._.c2f_fine
        return tagged

    def tag_in_chunks(self, records: Iterable[Record]) -> Iterator[list[Doc]]:
        """Tag only as far as the caller reads."""
        chunk: list[Record] = []
        size = 0
        for record in records:
            chunk.append(record)
            size += len(record.text)
            if size >= _CHUNK_CHARS:
                yield self.tag(chunk)
                chunk, size = [], 0
        if chunk:
            yield self.tag(chunk)


def _apply(pipe: Any, docs: Iterable[Doc], batch_size: int) -> Iterable[Doc]:
    return pipe.pipe(docs, batch_size=batch_size) if hasattr(pipe, "pipe") else map(pipe, docs)
