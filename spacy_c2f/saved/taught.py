"""What a c2f_refine was fitted from, kept so that a later fit can add to it. It holds no text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..model.memory import ModelIdentity, Prototypes


class Mark(NamedTuple):
    """A mention in an example's sentence. `sentence` and `name` are checksums.

    One that would give a name away is replaced by a negative number when the fit ends.
    """

    sentence: int
    start: int
    end: int
    name: int
    label: str
    """Empty for an entity that the pipeline found and the user did not mark."""
    found: str = ""
    """The label that the upstream components gave it, if the fit ran them."""
    sampled: bool = False


class TaughtLabel(NamedTuple):
    parents: tuple[str, ...]
    found_by: str
    share: float | None
    described: Prototypes | None
    """The row for its name, if it had a description."""
    listed: bool = False
    """Whether a label file had it."""

    @property
    def stays(self) -> bool:
        """Whether it is kept with no example left. `listed` is not saved before format 5."""
        return bool(self.listed or self.found_by == "label file" or self.share or self.described)


@dataclass(frozen=True)
class Taught:
    marks: Sequence[Mark]
    vectors: Prototypes
    """A row for each mark."""
    labels: Mapping[str, TaughtLabel]
    reader: ModelIdentity | None
    options: "Options"


class Options(NamedTuple):
    """The latest fit's options that also apply to labels and parents which are added later."""

    parent: str | None
    exhaustive: bool
    use_names: bool
