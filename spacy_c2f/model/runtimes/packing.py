"""The indices that take the padding out of a batch."""

from typing import NamedTuple, Self

import numpy as np

# oneDNN compiles and keeps a kernel for each size of input.
_SIZE_STEP = 16


class Packing(NamedTuple):
    """Indices between a padded batch, which only attention needs, and a list of its wordpieces."""

    pack: np.ndarray
    """(pieces,): places in the flattened batch. The last may be repeated."""
    unpack: np.ndarray
    """(rows, length): places in the list. Padding repeats the wordpiece before it."""
    to_heads: np.ndarray
    """(rows, heads, length): places in the list, once each wordpiece is cut into its heads."""
    from_heads: np.ndarray
    """(pieces, heads): the inverse of `to_heads`."""
    penalty: np.ndarray
    """(rows, 1, 1, length): minus infinity on padding, and otherwise 0."""

    @classmethod
    def of(cls, mask: np.ndarray, heads: int, rounded: bool) -> Self:
        """If `rounded`, the list of wordpieces is padded to a multiple of _SIZE_STEP."""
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
