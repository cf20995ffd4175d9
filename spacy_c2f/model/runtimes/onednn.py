"""A BERT-style stack of layers on oneDNN, which comes with torch, in float32 or bfloat16.

Torch's own layers lay each matrix out anew in every pass, and compute the padding too.
`python -m benchmarks speed runtimes` measures the gain.
"""

from collections.abc import Iterable

import torch

from .bert_weights import Affine, Layer
from .packing import Packing
from .precision import compute_dtype

_TYPICAL_PIECES = 512


def runs_here(dtype: torch.dtype) -> bool:
    if dtype == torch.bfloat16 and compute_dtype("auto", torch.device("cpu")) != dtype:
        return False
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x86 and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")


class OneDnnLayers:
    """From packed embeddings, the packed outputs of layer `middle` and of the last."""

    def __init__(self, layers: Iterable[Layer], middle: int, dtype: torch.dtype) -> None:
        self._layers, self._middle = [_Layer(layer, dtype) for layer in layers], middle

    def __call__(self, states: torch.Tensor, packing: Packing) -> list[torch.Tensor]:
        middle = states
        for number, layer in enumerate(self._layers, 1):
            states = layer(states, packing)
            if number == self._middle:
                middle = states
        return [middle, states]


class _Layer:
    """The states between layers stay in float32."""

    def __init__(self, parts: Layer, dtype: torch.dtype) -> None:
        self._norms, self._dtype = (parts.first_norm, parts.second_norm), dtype
        self._projections = [Linear(linear, dtype) for linear in parts.projections]
        self._merge, self._down = Linear(parts.merge, dtype), Linear(parts.down, dtype)
        self._up = Linear(parts.up, dtype, gelu=True)

    def __call__(self, states: torch.Tensor, packing: Packing) -> torch.Tensor:
        attended = self._attend(states.to(self._dtype), packing)
        states = self._norms[0](states + self._merge(attended))
        return self._norms[1](states + self._down(self._up(states.to(self._dtype))))

    def _attend(self, states: torch.Tensor, packing: Packing) -> torch.Tensor:
        size, take = states.shape[1] // packing.from_heads.shape[1], torch.nn.functional.embedding
        to_heads, from_heads = map(torch.from_numpy, (packing.to_heads, packing.from_heads))
        query, key, value = (
            take(to_heads, projection(states).view(-1, size)) for projection in self._projections
        )
        # Plain products would be quicker, but oneDNN would keep a kernel for each of their shapes.
        penalty = torch.from_numpy(packing.penalty).to(self._dtype)
        attended = torch.nn.functional.scaled_dot_product_attention(query, key, value, penalty)
        return take(from_heads, attended.reshape(-1, size)).flatten(1)


class Linear:
    def __init__(self, linear: Affine, dtype: torch.dtype, gelu: bool = False) -> None:
        weights, self._bias = linear.weight.to(dtype), linear.bias.to(dtype)
        self._weights = torch.ops.mkldnn._reorder_linear_weight(weights, _TYPICAL_PIECES)
        self._activation: tuple = ("gelu", [], "none") if gelu else ("none", [], "")

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        inputs = states, self._weights, self._bias, *self._activation
        return torch.ops.mkldnn._linear_pointwise(*inputs)
