"""A sentence model with a low-rank adapter (LoRA) that learns to type mentions."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from ...model.name_reader import NameReader
from ...model.runtimes.precision import autocast
from ...model.type_model import TypeModel, place_names
from ...model.types import SCALE


class TypedText(NamedTuple):
    ids: np.ndarray
    """Its wordpieces, without the special ones."""
    mentions: list[tuple[int, int, list[int], bool]]
    """Each one's first wordpiece, the one after its last, its types, and if they are stated."""


class TypingNetwork(torch.nn.Module):
    """Holds only what is trained. The reader runs with the adapter from now on."""

    def __init__(
        self, reader: NameReader, names: torch.Tensor, counts: torch.Tensor, rank: int
    ) -> None:
        """`names` (types, width) are the reader's vectors of the types, which have `counts`."""
        super().__init__()
        frozen = reader.network
        # On short texts, the fused attention's backward pass is the slower one.
        frozen.set_attn_implementation("eager")
        self._reader, self._device = reader, frozen.device
        self._names, self._prior = names.to(self._device), counts.log().to(self._device)
        self.name_mean = self._names.mean(dim=0)
        self.name_map = torch.nn.Parameter(torch.zeros(reader.width, reader.width))
        self.statement = torch.nn.Linear(reader.width, 1)
        self.factors: dict[str, tuple[torch.nn.Parameter, torch.nn.Parameter]] = {}
        for name, layer in frozen.requires_grad_(False).named_modules():
            if isinstance(layer, torch.nn.Linear) and not name.startswith("pooler"):
                down = torch.randn(rank, layer.in_features) * layer.in_features**-0.5
                up = torch.zeros(layer.out_features, rank)
                self.factors[name] = torch.nn.Parameter(down), torch.nn.Parameter(up)
                layer.register_forward_hook(partial(_add_product, *self.factors[name]))
        self._trained = torch.nn.ParameterList(w for pair in self.factors.values() for w in pair)
        self.to(frozen.device)

    @torch.no_grad()
    def start_from(self, earlier: TypeModel) -> None:
        """Copy a type model's adapter. Any extra ranks start with no effect."""
        self.name_map.copy_(earlier.name_map)
        for name, (down, up) in earlier.factors.items():
            new_down, new_up = self.factors[name]
            new_down[: len(down)], new_up[:, : len(down)] = down, up

    def loss(self, batches: Sequence[Sequence[TypedText]]) -> torch.Tensor:
        """The summed cross-entropy against each mention's types, which share its probability.

        The vector must also show whether the text states the type outright.
        """
        places = normalize(torch.cat([self.mentions(batch) for batch in batches]), dim=1)
        mentions = [mention for batch in batches for text in batch for mention in text.mentions]
        _, _, types, stated = zip(*mentions, strict=True)
        targets = torch.zeros(len(types), len(self._names))
        for row, columns in zip(targets, types, strict=True):
            row[columns] = 1 / len(columns)
        logits = SCALE * places @ self.type_vectors().T + self._prior
        typing = cross_entropy(logits, targets.to(self._device), reduction="sum")
        said, wanted = self.statement(SCALE * places)[:, 0], torch.tensor(stated).to(places)
        return typing + binary_cross_entropy_with_logits(said, wanted, reduction="sum")

    def type_vectors(self) -> torch.Tensor:
        return place_names(self._names, self.name_mean, self.name_map)

    def mentions(self, batch: Sequence[TypedText]) -> torch.Tensor:
        """(mentions, width): the mean of each one's wordpieces in the last layer."""
        padded = self._reader.wordpiecer.pad([text.ids for text in batch])
        ids, mask = (torch.from_numpy(array).to(self._device) for array in padded)
        with autocast("auto", self._device):
            states = self._reader.network(input_ids=ids, attention_mask=mask).last_hidden_state
        places = [(row, *m[:2]) for row, text in enumerate(batch) for m in text.mentions]
        inside, lead = torch.zeros(len(places), *ids.shape), len(self._reader.wordpiecer.prefix)
        for weights, (row, start, end) in zip(inside, places, strict=True):
            weights[row, lead + start : lead + end] = 1 / (end - start)
        return inside.flatten(1).to(self._device) @ states.flatten(0, 1).float()


def _add_product(
    down: torch.Tensor, up: torch.Tensor, _: Any, inputs: Any, output: torch.Tensor
) -> torch.Tensor:
    rows = inputs[0].flatten(0, -2) @ down.T
    return torch.addmm(output.flatten(0, -2), rows, up.T).view_as(output)
