"""Keeps what the networks compute, so that scoring many fits costs one pass over the data."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from spacy_c2f.model.alignment import TokenVectors
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.pipeline.coarse import CoarseRecognizer
from spacy_c2f.pipeline.refine import Refiner

Words = tuple[str, ...]


def _words(text: Doc | Span) -> Words:
    return tuple(token.text_with_ws for token in text)


def encode_once(nlp: Language) -> None:
    """Make the encoders of c2f_coarse and c2f_refine keep their outputs."""
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, CoarseRecognizer):
            _keep_outputs(pipe.encoder)
        elif isinstance(pipe, Refiner):
            _keep_outputs(pipe.model)


def _keep_outputs(encoder: Encoder) -> None:
    if "encode" in vars(encoder):
        return
    encode = encoder.encode
    kept: dict[Words, TokenVectors] = {}

    def cached(passages: Sequence[Span], dropout: float | None = None) -> list[TokenVectors]:
        keys = [_words(passage) for passage in passages]
        new = {key: p for key, p in zip(keys, passages, strict=True) if key not in kept}
        kept.update(zip(new, encode(list(new.values())), strict=True))
        return [kept[key] for key in keys]

    vars(encoder)["encode"] = cached


class FrozenOutputs:
    """Lets encoders that were trained from one model share the outputs of its frozen layers."""

    def __init__(self) -> None:
        self._states: dict[bytes, torch.Tensor] = {}

    def lend(self, encoder: Any) -> None:
        if encoder._cache:
            self._states.update(encoder._cache._states)
            encoder._cache._states = self._states


def tag_once(nlp: Language) -> None:
    """If the entities come from spaCy's `ner`, cache them so that each text is tagged once."""
    if "ner" in nlp.pipe_names:
        others = nlp.pipe_names
        nlp.add_pipe("kept_entities")
        nlp.select_pipes(disable=others)


@Language.factory("kept_entities", assigns=["doc.ents"])
class KeptEntities:
    """Stands in for the components before it, and runs them only on texts that are new."""

    def __init__(self, nlp: Language, name: str) -> None:
        self.labels = nlp.pipe_labels["ner"]
        self._pipes = [pipe for _, pipe in nlp.pipeline]
        self._kept: dict[Words, list[tuple[int, int, str]]] = {}

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc], 1))

    def pipe(self, docs: Iterable[Doc], batch_size: int) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            new: Iterable[Doc] = [doc for doc in batch if _words(doc) not in self._kept]
            for component in self._pipes:
                new = component.pipe(new, batch_size=batch_size)  # type: ignore[attr-defined]
            for doc in new:
                self._kept[_words(doc)] = [(e.start, e.end, e.label_) for e in doc.ents]
            for doc in batch:
                doc.set_ents([Span(doc, *entity) for entity in self._kept[_words(doc)]])
                yield doc
