"""The optimizer of every component. thinc's Adam is about ten times as slow at this size."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from ..models.encoder import Encoder


class AdamW:
    """Trains an encoder's unfrozen weights, and `others` at `factor` times their rate."""

    def __init__(
        self, encoder: Encoder | None, others: Sequence[torch.nn.Parameter], factor: float = 1.0
    ) -> None:
        self._encoder, self._factor = encoder, factor
        self._groups = [encoder.start_training() if encoder else [], list(others)]
        self.parameters = [weights for group in self._groups for weights in group]
        self.forget()

    def forget(self) -> None:
        """Drop the moments, as if no step had been taken."""
        self._adam = torch.optim.AdamW([{"params": group} for group in self._groups], fused=True)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Undo afterwards all that is learned in the block."""
        saved = [weights.detach().clone() for weights in self.parameters]
        yield
        for weights, earlier in zip(self.parameters, saved, strict=True):
            weights.data = earlier
        self.forget()
        if self._encoder:
            self._encoder.weights_changed()

    def step(self, rate: float, decay: float, clip: float) -> None:
        for group, factor in zip(self._adam.param_groups, (1, self._factor), strict=True):
            group.update(lr=rate * factor, weight_decay=decay)
        if clip:
            torch.nn.utils.clip_grad_norm_(self.parameters, clip)
        self._adam.step()
        self._adam.zero_grad()
        if self._encoder:
            self._encoder.weights_changed()
