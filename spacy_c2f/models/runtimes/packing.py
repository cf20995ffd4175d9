"""The parts of a BERT-style layer, and the indices that take the padding out of a batch."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch

# oneDNN compiles and keeps a kernel for each size of input.
_SIZE_STEP = 16


class Layer(NamedTuple):
    """The parts of one layer, in the order in which they run."""

    projections: Sequence[torch.nn.Linear]
    """Query, key and value."""
    merge: torch.nn.Linear
    first_norm: torch.nn.LayerNorm
    up: torch.nn.Linear
    down: torch.nn.Linear
    second_norm: torch.nn.LayerNorm

    @classmethod
    def of(cls, layer: torch.nn.Module) -> Self:
        modules = list(layer.modules())
        *projections, merge, up, down = (m for m in modules if isinstance(m, torch.nn.Linear))
        first_norm, second_norm = (m for m in modules if isinstance(m, torch.nn.LayerNorm))
        return cls(projections, merge, first_norm, up, down, second_norm)


class Packing(NamedTuple):
    """Indices between a padded batch, which only attention needs, and a list of its wordpieces."""

    pack: np.ndarray
    """(pieces,): places in the flattened batch. The last may be repeated."""
    unpack: np.ndarray
    """(rows, length): places in the list. Padding repeats the wordpiece before it."""
    to_heads: np.ndarray
    """(rows, heads, length): places in the list, once each wordpiece is cut into its heads."""
    from_heads: np.ndarray
    """(pieces, heads): the way back."""
    penalty: np.ndarray
    """(rows, 1, 1, length): minus infinity on padding, and otherwise 0."""

    @classmethod
    def of(cls, mask: np.ndarray, heads: int, rounded: bool) -> Self:
        """If `rounded`, the list has one of few sizes."""
        pack, length, head = np.flatnonzero(mask), mask.shape[1], np.arange(heads)
        pack = np.pad(pack, (0, -len(pack) % _SIZE_STEP * rounded), mode="edge")
        unpack = mask.cumsum(dtype=np.int64).reshape(mask.shape) - 1
        row, column = np.divmod(pack[:, None], length)
        return cls(
            pack,
            unpack,
            to_heads=unpack[:, None] * heads + head[:, None],
            from_heads=(row * heads + head) * length + column,
            penalty=np.where(mask, 0, -np.inf).astype(np.float32)[:, None, None],
        )
