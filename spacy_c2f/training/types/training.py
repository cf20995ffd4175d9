"""Trains a type model from typed mentions."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from ...data.records import Record
from ...errors import C2FError
from ...model.name_reader import NameReader
from ...model.type_model import TypeModel
from ...model.types import Types
from ...model.windows import batch_by_length
from ...model.wordpieces import Wordpiecer, overlapping
from ..loop import AdamW, take_steps
from ..schedule import warmup_then_decay
from .network import TypedText, TypingNetwork

STATED = "(stated)"
"""In a label, this says that the text gives the types outright, as in "the poet X"."""
_LEAST_MENTIONS, _REFERENCE_MENTIONS = 5, 3000
# A higher rate fits Wikipedia better, but the model forgets what it knew of other names.
_RATE, _PASS_PIECES = 7e-4, 768
# Of a long text, a mention is read with this many wordpieces on each side.
_LONGEST, _AROUND = 96, 24


@dataclass(frozen=True)
class TypeSettings:
    rank: int
    epochs: int
    seed: int


class TypeTraining:
    """An entity's label lists its types, with "/" between them."""

    def __init__(
        self, records: Sequence[Record], reader: NameReader, settings: TypeSettings
    ) -> None:
        counts = Counter(name for r in records for e in r.entities for name in _types(e.label))
        self._names = sorted(name for name in counts if counts[name] >= _LEAST_MENTIONS)
        self._counts = torch.tensor([counts[name] for name in self._names]).float()
        columns = {name: column for column, name in enumerate(self._names)}
        self._texts = [t for r in records for t in _typed_texts(r, reader.wordpiecer, columns)]
        if len(self._names) < 2 or not self._texts:
            raise C2FError(
                f"A type model needs at least 2 types with {_LEAST_MENTIONS} mentions each, and "
                f"the data has {len(self._names)}. Mark more entities."
            )
        self._base, self._settings = reader.identity, settings
        self._shuffler = random.Random(settings.seed)
        names = reader.read_texts(self._names)
        self.network = TypingNetwork(reader, names, self._counts, settings.rank)

    def run(self) -> None:
        steps = [step for _ in range(self._settings.epochs) for step in self._epoch()]
        mentions = self._settings.epochs * sum(len(text.mentions) for text in self._texts)

        def backward(passes: list[list[TypedText]]) -> float:
            loss = self.network.loss(passes) * len(steps) / mentions
            loss.backward()
            return loss.item()

        optimizer = AdamW(None, list(self.network.parameters()))
        rates = warmup_then_decay(_RATE, len(steps))
        take_steps("Training", len(steps), steps, backward, optimizer, rates, decay=0.0)

    @torch.no_grad()
    def result(self) -> TypeModel:
        network, size = self.network, min(_REFERENCE_MENTIONS, len(self._texts))
        sample = self._shuffler.sample(self._texts, size)
        passes = _passes([text._replace(mentions=text.mentions[:1]) for text in sample])
        reference = torch.cat([network.mentions(batch) for batch in passes])
        reference = reference[self._shuffler.sample(range(size), size)]
        types = Types(self._names, network.type_vectors(), self._counts, reference)
        return TypeModel(
            self._base, dict(network.factors), network.name_mean, network.name_map, types
        )

    def _epoch(self) -> list[list[list[TypedText]]]:
        """A pass has texts of one length, to save padding. A step has two, to mix the lengths."""
        self._shuffler.shuffle(self._texts)
        passes = _passes(self._texts)
        self._shuffler.shuffle(passes)
        return [passes[start : start + 2] for start in range(0, len(passes), 2)]


def _passes(texts: Sequence[TypedText]) -> list[list[TypedText]]:
    batches = batch_by_length([len(text.ids) + 2 for text in texts], _PASS_PIECES)
    return [[texts[index] for index in batch] for batch in batches]


def _types(label: str) -> list[str]:
    names = (name.replace("_", " ").strip() for name in label.split("/"))
    return list(dict.fromkeys(name for name in names if name and name != STATED))


def _typed_texts(
    record: Record, wordpiecer: Wordpiecer, columns: dict[str, int]
) -> list[TypedText]:
    ids, offsets = wordpiecer.split_text(record.text)
    bounds = np.array([entity[:2] for entity in record.entities]).reshape(-1, 2)
    mentions = [
        (start, end, types, STATED in entity.label)
        for start, end, entity in zip(*overlapping(offsets, bounds), record.entities, strict=True)
        if 0 < end - start <= _LONGEST
        and (types := [columns[name] for name in _types(entity.label) if name in columns])
    ]
    if len(ids) <= _LONGEST:
        return [TypedText(ids, mentions)] if mentions else []
    return [
        TypedText(ids[first : end + _AROUND], [(start - first, end - first, types, stated)])
        for start, end, types, stated in mentions
        for first in [max(start - _AROUND, 0)]
    ]
