"""What the components may ask of an encoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

import torch
from spacy.tokens import Span
from thinc.api import Model


@dataclass(frozen=True)
class TokenVectors:
    """One passage, with a row for each spaCy token."""

    first: torch.Tensor
    """(tokens, width): the token's first wordpiece in the last layer."""
    layers: torch.Tensor
    """(tokens, 2, width): the mean of its wordpieces, in a middle layer and in the last."""
    sizes: torch.Tensor
    """(tokens,): its count of wordpieces. Blank tokens have none, and their rows are zero."""


class Encoder(Model[Sequence[Span], list[TokenVectors]]):
    """Turns passages into token vectors. Subclass it to bring another runtime."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _forward)

    @property
    def is_loaded(self) -> bool:
        raise NotImplementedError

    @property
    def width(self) -> int:
        raise NotImplementedError

    @property
    def source(self) -> str | None:
        """The name or folder that the weights first came from."""
        raise NotImplementedError

    @property
    def fingerprint(self) -> str:
        """Equal for two encoders only if their vectors can be compared."""
        raise NotImplementedError

    def pretrained(self, source: str) -> Self:
        """Return a new encoder with these settings and the weights of `source`."""
        raise NotImplementedError

    def emptied(self) -> Self:
        """Return a new encoder with these settings and no weights."""
        raise NotImplementedError

    def set_precision(self, precision: str) -> None:
        """Raise if this machine cannot run the network in it."""
        raise NotImplementedError

    def encode(self, passages: Sequence[Span], dropout: float | None = None) -> list[TokenVectors]:
        """Encode each passage. With a `dropout` rate, even 0, the result carries gradients."""
        raise NotImplementedError

    def start_training(self) -> list[torch.nn.Parameter]:
        """Freeze what stays frozen, and return the rest."""
        raise NotImplementedError

    def stop_training(self) -> None:
        """Free what only training needs."""
        raise NotImplementedError

    def weights_changed(self) -> None:
        """To be called after an optimizer step."""
        raise NotImplementedError

    def dump(self) -> dict[str, bytes]:
        """The files that `restore` needs, by name. No files if nothing is loaded."""
        raise NotImplementedError

    def restore(self, files: dict[str, bytes]) -> None:
        """Load what `dump` wrote, taking those entries out of `files`."""
        raise NotImplementedError


def no_backprop(_: Any) -> NoReturn:
    raise NotImplementedError("This network trains through torch: use the component's update().")


def _forward(
    model: Encoder, passages: Sequence[Span], is_train: bool
) -> tuple[list[TokenVectors], Callable]:
    return model.encode(passages), no_backprop
