"""The cosine prototype network of MUCO (3.2.1 and 3.3)."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch.nn.functional import normalize

from .whitening import Whitening

PrototypeLoss = Callable[[torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]

INITIAL_SCALE = 10.0


class Projection(NamedTuple):
    """The starting values of the projection that is learned above a frozen encoder."""

    whitening: float
    """Its strength, from 0 to 1."""
    offset: float
    """The length of a vector added to every token. O needs a shared direction as its default."""
    gain: float


RARE_CLASSES = Projection(whitening=0.8, offset=1.0, gain=0.05)
"""Changes the space little, so that a few examples can still find words that are like them."""
BASE_CLASSES = Projection(whitening=0.0, offset=0.0, gain=2.0)
"""Lets a labelled corpus reshape the space, as it would an encoder."""


def distance(tokens: torch.Tensor, prototypes: torch.Tensor) -> torch.Tensor:
    """Eq. 2. From `tokens` (n, d) to `prototypes` (k, d): minus the cosine (n, k)."""
    return -normalize(tokens, dim=1) @ normalize(prototypes, dim=1).T


def prototype_loss(
    tokens: torch.Tensor, prototypes: torch.Tensor, targets: torch.Tensor, scale: torch.Tensor
) -> torch.Tensor:
    """Eq. 7 for each token (n,), with soft `targets` (n, k).

    At a `scale` of 1 it is Eq. 6, and Eq. 3 if the prototypes are the predefined classes' alone.
    """
    return -(targets * (-scale * distance(tokens, prototypes)).log_softmax(dim=1)).sum(dim=1)


class PrototypeNetwork(torch.nn.Module):
    """The mapping function above the encoder, the prototypes and the scale.

    Above an encoder that trains, the mapping is the identity. Above a frozen one it is a fixed
    `whitening`, then a projection that is learned in the encoder's place and starts as none.
    """

    def __init__(
        self, width: int, whitening: Whitening | None, start: Projection = RARE_CLASSES
    ) -> None:
        super().__init__()
        self.whitening = whitening
        self.prototypes = torch.nn.Parameter(torch.zeros(0, width))
        self.scale = torch.nn.Parameter(torch.tensor(INITIAL_SCALE))
        if whitening:
            self.projection = torch.nn.Parameter(torch.zeros(width, width))
            self.offset = torch.nn.Parameter(torch.full((width,), start.offset * width**-0.5))
            self.gain = torch.nn.Parameter(torch.tensor(start.gain), requires_grad=False)

    def prepare(self, vectors: torch.Tensor) -> torch.Tensor:
        """Eq. 1, before any learning: from the encoder's `vectors` (n, d), the inputs (n, d)."""
        return self.whitening(normalize(vectors, dim=1)[:, None]) if self.whitening else vectors

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Map the `inputs` to vectors (n, d) in the space of the prototypes."""
        if not self.whitening:
            return inputs
        return inputs + inputs @ self.projection * self.gain + self.offset

    def probabilities(self, inputs: torch.Tensor) -> torch.Tensor:
        """(n, k)"""
        return (-self.scale * distance(self(inputs), self.prototypes)).softmax(dim=1)

    @torch.no_grad()
    def imprint(self, inputs: torch.Tensor, targets: torch.Tensor) -> None:
        """Start the prototype of each column that `targets` (n, k) use at its tokens' mean."""
        places = normalize(self(inputs), dim=1)
        # A prototype of length 0 would have no gradient.
        means = normalize(targets.T @ places + 1e-6 * places.mean(dim=0), dim=1)
        if self.prototypes.shape == means.shape:
            means = torch.where(targets.any(dim=0)[:, None], means, self.prototypes)
        self.prototypes.data = means

    @torch.no_grad()
    def lean(self, columns: list[int], towards: list[int]) -> None:
        """Move some prototypes halfway to the mean of others."""
        units = normalize(self.prototypes, dim=1)
        mean = normalize(units[towards].mean(dim=0), dim=0)
        self.prototypes[columns] = normalize(units[columns] + mean, dim=1)
