"""Lets a training run that was stopped go on from its last saved step."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch

from spacy_c2f.papers.c2fner import coarse_stage
from spacy_c2f.papers.muco import token_training
from spacy_c2f.tools.output import staged_file
from spacy_c2f.training.loop import AdamW, take_steps

SAVE_SECONDS = 300


class Stage:
    """Stands in for `backward`, and keeps the state of its `optimizer` in `file`.

    A second run draws the same batches, but gives those that are done no gradient.
    """

    def __init__(self, file: Path, backward: Callable[..., float], optimizer: AdamW) -> None:
        self._file, self._backward, self._optimizer = file, backward, optimizer
        self._done = torch.load(file, mmap=True)["steps"] if file.exists() else 0
        self._steps, self._saved_at = 0, time.monotonic()

    def __call__(self, *arguments: Any) -> float:
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            self.save()
        self._steps += 1
        if self._steps == self._done:
            self._load()
        return self._backward(*arguments) if self._steps > self._done else 0.0

    def save(self) -> None:
        if self._steps <= self._done:
            return
        state = {
            "steps": self._steps,
            "weights": [weights.detach() for weights in self._optimizer.parameters],
            "moments": self._optimizer._adam.state_dict(),
            "random": torch.get_rng_state(),
        }
        with staged_file(self._file) as staged:
            torch.save(state, staged)
        self._saved_at = time.monotonic()

    def _load(self) -> None:
        state = torch.load(self._file)
        for weights, saved in zip(self._optimizer.parameters, state["weights"], strict=True):
            weights.data = saved
        self._optimizer._adam.load_state_dict(state["moments"])
        torch.set_rng_state(state["random"])


@contextmanager
def resuming(result: Path) -> Iterator[Path]:
    """Within this block, which writes `result`, the stages before spaCy's loop can resume.

    Yields the folder of their saved steps, which is deleted once the block succeeds.
    """
    folder = result.with_name(f"{result.name}.steps")

    def resumed(
        task: str,
        steps: int,
        batches: Iterable[Any],
        backward: Callable[..., float],
        optimizer: AdamW,
        *arguments: Any,
        **options: Any,
    ) -> None:
        stage = Stage(folder / f"{task}.pt", backward, optimizer)
        take_steps(task, steps, batches, stage, optimizer, *arguments, **options)
        stage.save()

    with ExitStack() as patches:
        for module in (coarse_stage, token_training):
            patches.enter_context(patch.object(module, "take_steps", resumed))
        yield folder
    shutil.rmtree(folder, ignore_errors=True)
