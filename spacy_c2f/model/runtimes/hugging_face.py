"""Runs a network's own forward pass, as Hugging Face wrote it."""

import copy
from typing import Any

import numpy as np
import torch

from .precision import autocast


def middle_layer(network: Any) -> int:
    return middle_of(network.config.num_hidden_layers)


def middle_of(depth: int) -> int:
    return round(depth * 2 / 3)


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
    """The only runtime that can train."""
    device = network.device
    with autocast(precision, device):
        output = network(
            input_ids=torch.from_numpy(ids).to(device),
            attention_mask=torch.from_numpy(mask).to(device),
            output_hidden_states=True,
        )
    return [output.hidden_states[middle_layer(network)].float(), output.last_hidden_state.float()]


def with_rounded_matrices(network: Any) -> Any:
    """Autocast alone rounds every matrix again in each pass. The other weights are shared."""
    shared = {id(weights): weights for weights in network.parameters()}
    for module in network.modules():
        if isinstance(module, torch.nn.Linear):
            rounded = module.weight.to(torch.bfloat16)
            shared[id(module.weight)] = torch.nn.Parameter(rounded, requires_grad=False)
    return copy.deepcopy(network, shared)
