"""Runs a BERT-style network on a batch with its padding taken out."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from . import onednn
from .hugging_face import layer_stack, middle_layer
from .packing import Layer, Packing


class PackedRuntime:
    """Runs the layers on oneDNN or in int8. Only attention sees the padding."""

    def __init__(self, network: Any, dtype: torch.dtype) -> None:
        self._network, self._dtype = network, dtype
        self._heads = network.config.num_attention_heads
        self._layers: dict[int, Callable[[torch.Tensor, Packing], list[torch.Tensor]]] = {}

    def __call__(self, ids: np.ndarray, mask: np.ndarray) -> list[torch.Tensor]:
        # A fork can neither use nor free its parent's ONNX session, whose threads it lacks.
        owner = os.getpid() if self._dtype == torch.int8 else 0
        if owner not in self._layers:
            self._layers[owner] = self._build()
        packing = Packing.of(mask, self._heads, rounded=self._dtype != torch.int8)
        states = self._network.embeddings(torch.from_numpy(ids)).flatten(0, 1)[packing.pack]
        unpack = torch.from_numpy(packing.unpack)
        return [output[unpack] for output in self._layers[owner](states, packing)]

    def _build(self) -> Callable[[torch.Tensor, Packing], list[torch.Tensor]]:
        layers = [Layer.of(layer) for layer in layer_stack(self._network) or []]
        if self._dtype != torch.int8:
            return onednn.OneDnnLayers(layers, middle_layer(self._network), self._dtype)
        from .int8 import Int8Layers

        return Int8Layers(layers, middle_layer(self._network), self._heads)
