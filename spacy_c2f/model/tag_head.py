"""The head that gives a token its tag, and taking one over from a checkpoint."""

from collections.abc import Mapping
from typing import Any

import torch

from ..errors import C2FError


class TagHead(torch.nn.Linear):
    """One linear layer. From a ModernBERT checkpoint, it has another layer before that."""

    def __init__(self, weights: Mapping[str, torch.Tensor]) -> None:
        tags, width = weights["weight"].shape
        super().__init__(width, tags)
        layers = torch.nn.Linear(width, width), torch.nn.GELU(), torch.nn.LayerNorm(width)
        self.before = torch.nn.Sequential(*layers if "before.0.weight" in weights else ())
        self.load_state_dict(weights)

    def forward(self, vectors: torch.Tensor) -> torch.Tensor:
        return super().forward(self.before(vectors))


def head_weights(network: Any, source: str) -> dict[str, torch.Tensor]:
    """For a TagHead that gives what the head of this token classifier gives."""
    parts = (name for name, module in network.named_children() if list(module.parameters()))
    config = network.config
    if set(parts) - {network.base_model_prefix} == {"classifier"}:
        return network.classifier.state_dict()
    if config.model_type == "modernbert" and (config.classifier_activation, config.norm_eps) == (
        "gelu",
        1e-5,
    ):
        weights = network.classifier.state_dict()
        for number, layer in ((0, network.head.dense), (2, network.head.norm)):
            bias = torch.zeros(config.hidden_size) if layer.bias is None else layer.bias
            weights |= {f"before.{number}.weight": layer.weight, f"before.{number}.bias": bias}
        return weights
    raise C2FError(
        f"The head of '{source}' is not one linear layer, so it cannot be taken over. "
        "Wrap it in a spaCy pipeline that sets doc.ents, and refine that."
    )
