"""Gradient steps: the optimizer, and the loop for training that spaCy's own does not drive."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import torch

from ..model.encoder import Encoder
from ..progress import progress_bar

Batch = TypeVar("Batch")

DROPOUT, DECAY, CLIP = 0.1, 0.01, 1.0


class AdamW:
    """Trains an encoder's unfrozen weights, and `others` at `factor` times their rate.

    thinc's Adam is about ten times as slow at this size.
    """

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


def take_steps(
    task: str,
    steps: int,
    batches: Iterable[Batch],
    backward: Callable[[Batch], float],
    optimizer: AdamW,
    rates: Iterable[float],
    decay: float = DECAY,
) -> None:
    """`backward` adds a batch's gradient. `task` names the progress bar."""
    with progress_bar(task, steps, "step") as bar:
        for batch, rate in zip(islice(batches, steps), rates, strict=False):
            backward(batch)
            optimizer.step(rate, decay, CLIP)
            bar.update()


def endless(epoch: Callable[[], Iterable[Batch]]) -> Iterable[Batch]:
    """The batches of one epoch after another. Each epoch is shuffled only when it is reached."""
    while True:
        yield from epoch()
