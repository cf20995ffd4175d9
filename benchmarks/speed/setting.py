"""What every speed table is measured on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import spacy
import torch

from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.records import Record
from spacy_c2f.model.runtimes.precision import compute_dtype


@dataclass(frozen=True)
class Setting:
    data: Path
    pipeline: str
    small: str | None
    checkpoint: str
    rounds: int
    scale: float
    """Multiplies every amount of text."""

    @cached_property
    def test(self) -> list[Record]:
        return self.read("test.txt")

    def read(self, name: str) -> list[Record]:
        return read_annotations(self.data / name, spacy.blank("en")).records

    @property
    def pipelines(self) -> dict[str, str]:
        """The pipelines to time, by the title of their rows."""
        return {"spacy_c2f": self.pipeline} | ({"Small preset": self.small} if self.small else {})

    def scaled(self, amount: int) -> int:
        return max(round(amount * self.scale), 1)

    def sentences(self, amount: int) -> list[str]:
        """Sentences spread evenly over the test file."""
        wanted = self.scaled(amount)
        step = max(len(self.test) // wanted, 1)
        return [record.text for record in islice(cycle(self.test[::step]), wanted)]

    def documents(self, number: int, words: int) -> list[str]:
        stream = cycle(word for record in self.test for word in record.text.split())
        return [" ".join(islice(stream, self.scaled(words))) for _ in range(number)]


def precisions() -> list[str]:
    """The precisions that this processor supports."""
    native = compute_dtype("auto", torch.device("cpu")) == torch.bfloat16
    return ["float32", *["bfloat16"] * native, "int8"]


def count_words(texts: Sequence[str]) -> int:
    return sum(len(text.split()) for text in texts)


def ratios(above: Sequence[float], below: Sequence[float], form: str = "{:.2f}") -> str:
    """The median of the rounds' ratios, then the least and the greatest."""
    values = [a / b for a, b in zip(above, below, strict=True)]
    middle, least, greatest = (form.format(pick(values)) for pick in (median, min, max))
    return middle if least == greatest else f"{middle} ({least}–{greatest})"
