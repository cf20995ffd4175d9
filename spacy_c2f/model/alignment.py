"""From a network's states for wordpieces to vectors for tokens, for many passages at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from .wordpieces import Pieces


@dataclass(frozen=True)
class TokenVectors:
    """One passage, with a row for each spaCy token."""

    first: torch.Tensor
    """(tokens, width): the token's first wordpiece in the last layer."""
    layers: torch.Tensor
    """(tokens, 2, width): the mean of its wordpieces, in a middle layer and in the last."""
    sizes: torch.Tensor
    """(tokens,): its count of wordpieces. Blank tokens have none, and their rows are zero."""


def pool_tokens(
    states: torch.Tensor, places: Sequence[np.ndarray], passages: Sequence[Pieces]
) -> list[TokenVectors]:
    """`states` is (rows, 2, width). For each passage, `places` has each wordpiece's row in it."""
    if not passages:
        return []
    offsets = np.cumsum([0, *map(len, places)])
    starts = np.concatenate(
        [p.starts + offset for p, offset in zip(passages, offsets, strict=False)]
    )
    sizes = np.concatenate([p.ends - p.starts for p in passages])
    bags = sizes.cumsum() - sizes
    rows = np.concatenate(places)[np.arange(sizes.sum()) + np.repeat(starts - bags, sizes)]
    visible = sizes > 0

    def means(table: torch.Tensor, members: np.ndarray, bounds: np.ndarray) -> torch.Tensor:
        """A token with no member gets zeros."""
        indices = (torch.from_numpy(array).to(table.device) for array in (members, bounds))
        return torch.nn.functional.embedding_bag(next(indices), table, next(indices), mode="mean")

    layers = means(states.flatten(1), rows, bags).unflatten(1, states.shape[1:])
    first = means(states.flatten(0, 1), 2 * rows[bags[visible]] + 1, visible.cumsum() - visible)
    counts, lengths = torch.from_numpy(sizes).to(states.device), [len(p.starts) for p in passages]
    parts = (tensor.split(lengths) for tensor in (first, layers, counts))
    return [TokenVectors(*tensors) for tensors in zip(*parts, strict=True)]
