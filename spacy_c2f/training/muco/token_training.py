"""Gradient descent on a prototype network, with the encoder below it frozen or not."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch

from ...models.encoder import Encoder
from ...models.passages import Passage
from ...progress import progress_bar
from ...prototypes.cosine import PrototypeLoss, PrototypeNetwork, prototype_loss
from ..optimizer import AdamW
from ..schedule import warmup_then_decay
from .token_table import TokenTable

# Rates are given for the encoder. What lies above it starts from nothing, and learns faster.
_NETWORK_RATE_FACTOR = 100
_DROPOUT, _DECAY, _CLIP = 0.1, 0.01, 1.0


class Lesson(NamedTuple):
    """What each token should be taken for."""

    targets: torch.Tensor
    """(n, prototypes): probabilities."""
    weights: torch.Tensor
    """(n,): 0 leaves a token out."""


class Course(NamedTuple):
    """How long and how fast a stage trains. A small corpus gets `min_steps` all the same."""

    epochs: float
    rate: float
    batch_tokens: int
    min_steps: int


class Trainer:
    """With a frozen encoder it learns from `inputs` (n, d), which are computed once."""

    def __init__(
        self,
        network: PrototypeNetwork,
        inputs: torch.Tensor,
        seed: int,
        loss: PrototypeLoss = prototype_loss,
        encoder: Encoder | None = None,
    ) -> None:
        self.network, self.inputs, self._loss, self._encoder = network, inputs, loss, encoder
        self._generator = torch.Generator().manual_seed(seed)
        self.optimizer = AdamW(encoder, list(network.parameters()), _NETWORK_RATE_FACTOR)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """Forget afterwards all that is learned in the block."""
        inputs, weights = self.inputs, [own.detach().clone() for own in self.optimizer.parameters]
        yield
        self.inputs = inputs
        for own, earlier in zip(self.optimizer.parameters, weights, strict=True):
            own.data = earlier
        if self._encoder:
            self._encoder.weights_changed()

    def begin(self, lesson: Lesson) -> None:
        """Start a stage: its classes' prototypes go to their tokens' mean."""
        used = lesson.weights > 0
        self.network.imprint(self.inputs[used], lesson.targets[used] * lesson.weights[used, None])
        self.optimizer.forget()

    def run(self, lesson: Lesson, course: Course, task: str = "") -> None:
        self.begin(lesson)
        batches = self._batches(lesson.weights > 0, course.batch_tokens)
        size = sum(1 for _ in self._epoch(lesson.weights > 0, course.batch_tokens))
        steps = max(math.ceil(course.epochs * size), course.min_steps)
        usual = lesson.weights[lesson.weights > 0].mean()
        rates = iter(warmup_then_decay(course.rate, steps))
        with progress_bar(task, steps, "step") as bar:
            for _ in range(steps):
                rows, inputs = self._read(next(batches))
                self.backward(inputs, Lesson(lesson.targets[rows], lesson.weights[rows] / usual))
                self.optimizer.step(next(rates), _DECAY, _CLIP)
                bar.update()

    @torch.enable_grad()
    def backward(self, inputs: torch.Tensor, lesson: Lesson) -> float:
        """Add the gradient of the mean loss, and return that."""
        network = self.network
        losses = self._loss(network(inputs), network.prototypes, lesson.targets, network.scale)
        loss = losses @ lesson.weights / lesson.weights.count_nonzero().clamp(min=1)
        loss.backward()
        return loss.item()

    @torch.no_grad()
    def places(self, rows: torch.Tensor) -> torch.Tensor:
        """Where the network now puts these tokens."""
        return self.network(self.inputs[rows])

    def _batches(self, used: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
        while True:
            yield from self._epoch(used, size)

    def _epoch(self, used: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
        rows = used.nonzero().flatten()
        shuffled = rows[torch.randperm(len(rows), generator=self._generator)]
        yield from shuffled.tensor_split(math.ceil(len(rows) / size))

    def _read(self, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return batch, self.inputs[batch]


class EncoderTrainer(Trainer):
    """Trains the encoder too, so a batch is whole passages, and `inputs` follow each stage."""

    def __init__(
        self, table: TokenTable, inputs: torch.Tensor, seed: int, loss: PrototypeLoss, own: Encoder
    ) -> None:
        super().__init__(PrototypeNetwork(own.width, None), inputs, seed, loss, own)
        self._table, self._own = table, own

    def run(self, lesson: Lesson, course: Course, task: str = "") -> None:
        super().run(lesson, course, task)
        self.inputs = self._table.encode(self._own, False, "Encoding again").vectors

    def _epoch(self, used: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
        def is_used(passage: Passage) -> bool:
            rows = self._table.rows(passage.doc_index, passage.owned)
            return bool(used[rows.start : rows.stop].any())

        passages = self._table.passages
        order = torch.randperm(len(passages), generator=self._generator).tolist()
        batch, tokens = [], 0
        for index in (index for index in order if is_used(passages[index])):
            batch.append(index)
            tokens += len(passages[index].span)
            if tokens >= size:
                yield torch.tensor(batch)
                batch, tokens = [], 0
        if batch:
            yield torch.tensor(batch)

    def _read(self, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        passages = [self._table.passages[index] for index in batch.tolist()]
        return self._table.read(self._own, passages, False, _DROPOUT)
