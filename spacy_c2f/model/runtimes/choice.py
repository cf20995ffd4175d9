"""Chooses the runtime for a network, a precision and this machine."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from spacy.util import logger

from ...errors import C2FError
from . import onednn
from .bert_weights import BertWeights
from .hugging_face import run_torch, with_rounded_matrices
from .packed import PackedRuntime
from .precision import compute_dtype

Runtime = Callable[[np.ndarray, np.ndarray], Sequence[torch.Tensor]]
"""From ids and mask (rows, length), the middle and last layers, each (rows, length, width)."""

_CHOICES = {
    "precision": ("fastest", "auto", "float32", "bfloat16", "int8"),
    "runtime": ("auto", "transformers"),
}


def check_choice(precision: str, runtime: str) -> None:
    for (setting, known), value in zip(_CHOICES.items(), (precision, runtime), strict=True):
        if value not in known:
            raise C2FError(f"{setting} is '{value}'. Use one of {', '.join(known)}.")
    if (precision, runtime) == ("int8", "transformers"):
        raise C2FError("The runtime 'transformers' has no int8. Choose another precision.")


def frozen_runtime(
    weights: BertWeights, network: Callable[[], Any], precision: str, runtime: str = "auto"
) -> Runtime:
    """For weights that no longer change. The runtime "auto" may copy them.

    `network` gives Hugging Face's own form of them, and is called only if that has to run.
    """
    if runtime == "transformers":
        return partial(run_torch, network(), precision)
    # Other families have not been shown to keep their accuracy in int8.
    is_bert = weights.config["model_type"] == "bert"
    if precision == "fastest" and is_bert and not weights.obstacle:
        return PackedRuntime(weights, torch.int8)
    if precision == "int8":
        if not weights.obstacle:
            return PackedRuntime(weights, torch.int8)
        logger.warning(
            f'int8 {weights.obstacle} The encoder runs with the precision "auto" instead.'
        )
    dtype = compute_dtype(precision, weights.device)
    if not weights.obstacle and onednn.runs_here(dtype):
        return PackedRuntime(weights, dtype)
    module = with_rounded_matrices(network()) if dtype == torch.bfloat16 else network()
    return partial(run_torch, module, precision)
