"""The ways to run a network's forward pass, one for each precision."""

import copy
import os
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from spacy.util import logger

from ..hub import autocast, compute_dtype
from . import onednn
from .packing import Layer, Packing

Runtime = Callable[[np.ndarray, np.ndarray], Sequence[torch.Tensor]]
"""From ids and mask (rows, length), the middle and last layers, each (rows, length, width)."""

_BERT_FAMILIES = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")

if hasattr(os, "register_at_fork"):
    # A fork has none of its parent's OpenMP threads, and torch would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def middle_layer(network: Any) -> int:
    return round(network.config.num_hidden_layers * 2 / 3)


def layer_stack(network: Any) -> list[torch.nn.Module] | None:
    for module in network.modules():
        if isinstance(module, torch.nn.ModuleList) and (
            len(module) == network.config.num_hidden_layers
        ):
            return list(module)
    return None


def run_torch(
    network: Any, precision: str, ids: np.ndarray, mask: np.ndarray
) -> list[torch.Tensor]:
    """The runtime that can train."""
    device = network.device
    with autocast(precision, device):
        output = network(
            input_ids=torch.from_numpy(ids).to(device),
            attention_mask=torch.from_numpy(mask).to(device),
            output_hidden_states=True,
        )
    return [output.hidden_states[middle_layer(network)].float(), output.last_hidden_state.float()]


def frozen_runtime(network: Any, precision: str) -> Runtime:
    """The fastest for weights that no longer change. It may hold a copy of them."""
    if precision == "int8":
        if not (obstacle := int8_obstacle(network)):
            return PackedRuntime(network, torch.int8)
        logger.warning(f'{obstacle} The encoder runs with the precision "auto" instead.')
    dtype = compute_dtype(precision, network.device)
    if not _packing_obstacle(network) and onednn.runs_here(dtype):
        return PackedRuntime(network, dtype)
    if dtype == torch.bfloat16:
        network = _with_rounded_matrices(network)
    return partial(run_torch, network, precision)


def int8_obstacle(network: Any) -> str | None:
    if obstacle := _packing_obstacle(network):
        return f"int8 {obstacle}"
    if not (find_spec("onnxruntime") and find_spec("onnx")):
        return "int8 needs ONNX Runtime, which `pip install onnx onnxruntime` adds."
    return None


def _packing_obstacle(network: Any) -> str | None:
    config = network.config
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    if network.device.type != "cpu":
        return "runs only on a CPU."
    if config.model_type not in _BERT_FAMILIES or activation != "gelu":
        return (
            f"needs an encoder with gelu, of one of the types {', '.join(_BERT_FAMILIES)}. "
            f"This one is {config.model_type} with {activation}."
        )
    positions = getattr(config, "position_embedding_type", "absolute")
    if getattr(config, "is_decoder", False) or positions != "absolute":
        return "needs an encoder that reads both ways, with absolute positions."
    return None


def _with_rounded_matrices(network: Any) -> Any:
    """Autocast alone rounds every matrix again in each pass. The other weights are shared."""
    shared = {id(weights): weights for weights in network.parameters()}
    for module in network.modules():
        if isinstance(module, torch.nn.Linear):
            rounded = module.weight.to(torch.bfloat16)
            shared[id(module.weight)] = torch.nn.Parameter(rounded, requires_grad=False)
    return copy.deepcopy(network, shared)


class PackedRuntime:
    """Spends next to nothing on padding."""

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
