"""Chooses the runtime for a network, a precision and this machine."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from spacy.util import logger

from ...errors import C2FError
from . import onednn
from .hugging_face import run_torch, with_rounded_matrices
from .packed import PackedRuntime
from .precision import compute_dtype

Runtime = Callable[[np.ndarray, np.ndarray], Sequence[torch.Tensor]]
"""From ids and mask (rows, length), the middle and last layers, each (rows, length, width)."""

_BERT_FAMILIES = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")

_CHOICES = {
    "precision": ("auto", "float32", "bfloat16", "int8"),
    "runtime": ("auto", "transformers"),
}


def check_choice(precision: str, runtime: str) -> None:
    for (setting, known), value in zip(_CHOICES.items(), (precision, runtime), strict=True):
        if value not in known:
            raise C2FError(f"{setting} is '{value}'. Use one of {', '.join(known)}.")
    if (precision, runtime) == ("int8", "transformers"):
        raise C2FError("The runtime 'transformers' has no int8. Choose another precision.")


def frozen_runtime(network: Any, precision: str, runtime: str = "auto") -> Runtime:
    """For weights that no longer change. "auto" takes the fastest, which may copy them."""
    if runtime == "transformers":
        return partial(run_torch, network, precision)
    if precision == "int8":
        if not (obstacle := int8_obstacle(network)):
            return PackedRuntime(network, torch.int8)
        logger.warning(f'{obstacle} The encoder runs with the precision "auto" instead.')
    dtype = compute_dtype(precision, network.device)
    if not _packing_obstacle(network) and onednn.runs_here(dtype):
        return PackedRuntime(network, dtype)
    if dtype == torch.bfloat16:
        network = with_rounded_matrices(network)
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
        return "needs a bidirectional encoder with absolute positions."
    return None
