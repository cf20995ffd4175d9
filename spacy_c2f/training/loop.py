"""The loop of gradient steps, for all the training that spaCy's own loop does not drive."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TypeVar

from ..progress import progress_bar
from .optimizer import AdamW

Batch = TypeVar("Batch")

DROPOUT, DECAY, CLIP = 0.1, 0.01, 1.0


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
