"""The parts of a BERT-style network, taken from its config and its named weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch.nn.functional import layer_norm

FAMILIES = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")
# In the order of `Layer`.
_BERT = (
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
_DISTILBERT = (
    *(f"attention.{name}_lin" for name in ("q", "k", "v", "out")),
    *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)


class Affine(NamedTuple):
    weight: torch.Tensor
    bias: torch.Tensor


class Norm(NamedTuple):
    weight: torch.Tensor
    bias: torch.Tensor
    eps: float

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        return layer_norm(states, self.weight.shape, self.weight, self.bias, self.eps)


class Layer(NamedTuple):
    """The parts of one layer in float32, in the order in which they run."""

    projections: Sequence[Affine]
    """Query, key and value."""
    merge: Affine
    first_norm: Norm
    up: Affine
    down: Affine
    second_norm: Norm


@dataclass(frozen=True)
class BertWeights:
    config: Mapping[str, Any]
    weights: Mapping[str, torch.Tensor]

    @property
    def obstacle(self) -> str | None:
        """Why this class cannot run the network, as the end of a sentence. None if it can."""
        config, family = self.config, self.config["model_type"]
        activation = config.get("hidden_act") or config.get("activation")
        if self.device.type != "cpu":
            return "runs only on a CPU."
        if family not in FAMILIES or activation != "gelu":
            return (
                f"needs an encoder with gelu, of one of the types {', '.join(FAMILIES)}. "
                f"This one is {family} with {activation}."
            )
        if (
            config.get("is_decoder")
            or config.get("position_embedding_type", "absolute") != "absolute"
        ):
            return "needs a bidirectional encoder with absolute positions."
        return None

    @property
    def device(self) -> torch.device:
        return next(iter(self.weights.values())).device

    @property
    def heads(self) -> int:
        return self.config.get("num_attention_heads") or self.config["n_heads"]

    @property
    def depth(self) -> int:
        return self.config.get("num_hidden_layers") or self.config["n_layers"]

    @property
    def width(self) -> int:
        return self._table("word").shape[1]

    def embed(self, ids: torch.Tensor, positions: torch.Tensor) -> torch.Tensor:
        """(pieces, width). Positions count from 0 in each row."""
        family = self.config["model_type"]
        states = self._table("word")[ids].float()
        if family != "distilbert":
            states += self._table("token_type")[0]
        if family not in ("bert", "distilbert"):
            positions = positions + self.config["pad_token_id"] + 1
        return self._norm("embeddings.LayerNorm")(states + self._table("position")[positions])

    def layers(self) -> Iterator[Layer]:
        """One at a time, so that weights in 16 bits are never all widened at once."""
        is_distilled = self.config["model_type"] == "distilbert"
        stack, names = ("transformer", _DISTILBERT) if is_distilled else ("encoder", _BERT)
        for number in range(self.depth):
            *attention, first, up, down, second = (f"{stack}.layer.{number}.{n}" for n in names)
            *projections, merge = map(self._affine, attention)
            feed = self._affine(up), self._affine(down)
            yield Layer(projections, merge, self._norm(first), *feed, self._norm(second))

    def _table(self, name: str) -> torch.Tensor:
        return self.weights[f"embeddings.{name}_embeddings.weight"]

    def _affine(self, name: str) -> Affine:
        return Affine(self.weights[f"{name}.weight"].float(), self.weights[f"{name}.bias"].float())

    def _norm(self, name: str) -> Norm:
        return Norm(*self._affine(name), self.config.get("layer_norm_eps", 1e-12))
