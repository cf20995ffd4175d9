"""Runs a BERT-style network on a batch with its padding taken out."""

import os
from collections.abc import Callable

import numpy as np
import torch

from . import onednn
from .bert_weights import BertWeights
from .hugging_face import middle_of
from .packing import Packing


class PackedRuntime:
    """Runs the layers on oneDNN or in int8. Only attention sees the padding."""

    def __init__(self, network: BertWeights, dtype: torch.dtype) -> None:
        self._network, self._dtype = network, dtype
        self._layers: dict[int, Callable[[torch.Tensor, Packing], list[torch.Tensor]]] = {}

    def __call__(self, ids: np.ndarray, mask: np.ndarray) -> list[torch.Tensor]:
        # A fork cannot use its parent's ONNX session, whose threads it lacks.
        process = os.getpid() if self._dtype == torch.int8 else 0
        if process not in self._layers:
            self._layers[process] = self._build()
        packing = Packing.of(mask, self._network.heads, rounded=self._dtype != torch.int8)
        pieces, positions = ids.reshape(-1)[packing.pack], packing.pack % ids.shape[1]
        states = self._network.embed(torch.from_numpy(pieces), torch.from_numpy(positions))
        unpack = torch.from_numpy(packing.unpack)
        return [output[unpack] for output in self._layers[process](states, packing)]

    def _build(self) -> Callable[[torch.Tensor, Packing], list[torch.Tensor]]:
        layers, middle = self._network.layers(), middle_of(self._network.depth)
        if self._dtype != torch.int8:
            return onednn.OneDnnLayers(layers, middle, self._dtype)
        from .int8 import Int8Layers

        return Int8Layers(layers, middle, self._network.heads)
