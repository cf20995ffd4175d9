"""Gradient descent on a prototype network, with the encoder below it frozen or not."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import torch

from ...model.cosine import PrototypeLoss, PrototypeNetwork, prototype_loss
from ...model.encoder import Encoder
from ...model.passages import Passage
from ...model.windows import fill_batches
from ...training.loop import DROPOUT, AdamW, endless, take_steps
from ...training.schedule import warmup_then_decay
from .token_table import TokenTable

# The network above the encoder is untrained, so its learning rate is this times the encoder's.
_NETWORK_RATE_FACTOR = 100


class Lesson(NamedTuple):
    """The training targets of each token, and its weight in the loss."""

    targets: torch.Tensor
    """(n, prototypes): probabilities."""
    weights: torch.Tensor
    """(n,): 0 leaves a token out."""


class Course(NamedTuple):
    """The length and learning rate of a stage. It takes at least `min_steps`."""

    epochs: float
    rate: float
    batch_tokens: int
    min_steps: int


class TokenTrainer:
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

    def begin(self, lesson: Lesson) -> None:
        """Start a stage: set each of its classes' prototypes to the mean of its tokens."""
        used = lesson.weights > 0
        self.network.imprint(self.inputs[used], lesson.targets[used] * lesson.weights[used, None])
        self.optimizer.forget()

    def run(self, lesson: Lesson, course: Course, task: str = "") -> None:
        self.begin(lesson)
        epoch = partial(self._epoch, lesson.weights > 0, course.batch_tokens)
        steps = max(math.ceil(course.epochs * sum(1 for _ in epoch())), course.min_steps)
        usual = lesson.weights[lesson.weights > 0].mean()

        def backward(batch: torch.Tensor) -> float:
            rows, inputs = self._read(batch)
            return self.backward(inputs, Lesson(lesson.targets[rows], lesson.weights[rows] / usual))

        rates = warmup_then_decay(course.rate, steps)
        take_steps(task, steps, endless(epoch), backward, self.optimizer, rates)

    @torch.enable_grad()
    def backward(self, inputs: torch.Tensor, lesson: Lesson) -> float:
        """Add the gradient of the mean loss, and return that."""
        network = self.network
        losses = self._loss(network(inputs), network.prototypes, lesson.targets, network.scale)
        loss = losses @ lesson.weights / lesson.weights.count_nonzero().clamp(min=1)
        loss.backward()
        return loss.item()

    @torch.no_grad()
    def places(self) -> torch.Tensor:
        """Every token's output vector, under the present weights."""
        return self.network(self.inputs)

    def _epoch(self, used: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
        rows = used.nonzero().flatten()
        shuffled = rows[torch.randperm(len(rows), generator=self._generator)]
        yield from shuffled.tensor_split(math.ceil(len(rows) / size))

    def _read(self, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return batch, self.inputs[batch]


class EncoderTrainer(TokenTrainer):
    """Trains the encoder too, on whole passages. `inputs` are from its starting weights."""

    def __init__(
        self,
        table: TokenTable,
        inputs: torch.Tensor,
        seed: int,
        loss: PrototypeLoss,
        encoder: Encoder,
    ) -> None:
        super().__init__(PrototypeNetwork(encoder.width, None), inputs, seed, loss, encoder)
        self._table, self._own = table, encoder

    def places(self) -> torch.Tensor:
        return self._table.encode(self._own, False, "Encoding again").vectors

    def _epoch(self, used: torch.Tensor, size: int) -> Iterator[torch.Tensor]:
        def is_used(passage: Passage) -> bool:
            rows = self._table.rows(passage.doc_index, passage.owned)
            return bool(used[rows.start : rows.stop].any())

        passages = self._table.passages
        order = torch.randperm(len(passages), generator=self._generator).tolist()
        indices = (index for index in order if is_used(passages[index]))
        yield from map(torch.tensor, fill_batches(indices, lambda i: len(passages[i].span), size))

    def _read(self, batch: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        passages = [self._table.passages[index] for index in batch.tolist()]
        return self._table.read(self._own, passages, False, DROPOUT)
