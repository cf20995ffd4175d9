"""Computes the frozen layers once for each window, however many epochs read it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence


class FrozenCache:
    """Keeps the output of the top frozen layer, until `megabytes` are full."""

    def __init__(self, layers: Sequence[torch.nn.Module], megabytes: int, dtype: torch.dtype):
        self._layers = list(layers)
        self._room = megabytes * 2**20
        self._dtype = dtype
        self._states: dict[bytes, torch.Tensor] = {}
        self._returns_tuple = False

    def knows(self, row: np.ndarray) -> bool:
        return row.tobytes() in self._states

    def serving(self, rows: list[np.ndarray], lengths: list[int]) -> AbstractContextManager:
        """Wrap one forward pass: skip the frozen layers if all rows are cached, else cache them."""
        keys = [row.tobytes() for row in rows]
        known = all(key in self._states for key in keys)
        return self._replaying(keys) if known else self._recording(keys, lengths)

    @contextmanager
    def _replaying(self, keys: list[bytes]) -> Iterator[None]:
        states = pad_sequence([self._states[key] for key in keys], batch_first=True)

        def replay(hidden: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
            return (states.to(hidden), None) if self._returns_tuple else states.to(hidden)

        for layer in self._layers:
            layer.forward = replay
        try:
            yield
        finally:
            for layer in self._layers:
                del layer.forward

    @contextmanager
    def _recording(self, keys: list[bytes], lengths: list[int]) -> Iterator[None]:
        def record(layer: torch.nn.Module, inputs: Any, output: Any) -> None:
            self._returns_tuple = isinstance(output, tuple)
            states = output[0] if self._returns_tuple else output
            for key, length, row in zip(keys, lengths, states, strict=True):
                if self._room > 0 and key not in self._states:
                    self._states[key] = row[:length].to("cpu", self._dtype, copy=True)
                    self._room -= self._states[key].nbytes

        with self._layers[-1].register_forward_hook(record):
            yield
