"""Overlapping windows of wordpieces, and batches of them with little padding."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

# What one more forward pass costs on a CPU, in padded wordpieces.
PASS_COST = 96
# The same where only attention sees the padding.
PACKED_PASS_COST = 500


class Window(NamedTuple):
    """The encoder reads `start:end`, and its output is kept for `keep_start:keep_end`."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def cut_windows(length: int, size: int, overlap: int) -> list[Window]:
    """Cover `length` items so that each is kept once, from the window that surrounds it best."""
    windows = []
    start = keep_start = 0
    while keep_start < length:
        end = min(start + size, length)
        keep_end = length if end == length else end - overlap // 2
        windows.append(Window(start, end, keep_start, keep_end))
        start, keep_start = end - overlap, keep_end
    return windows


def batch_by_length(
    lengths: Sequence[int], budget: int, pass_cost: int = PASS_COST
) -> Iterator[list[int]]:
    """Group indices, longest first, into batches of at most `budget` items with padding."""
    order = sorted(range(len(lengths)), key=lambda i: -lengths[i])
    batch: list[int] = []
    for position, index in enumerate(order):
        if batch:
            longest = max(lengths[batch[0]], 1)
            room = min(budget // longest - len(batch), len(order) - position)
            if room <= 0 or (longest - lengths[index]) * room > pass_cost:
                yield batch
                batch = []
        batch.append(index)
    if batch:
        yield batch


def fill_batches(
    items: Iterable[Item], size: Callable[[Item], int], full: int
) -> Iterator[list[Item]]:
    """Group items in order. A batch ends as soon as their sizes add up to `full`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + size(item)) >= full:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
