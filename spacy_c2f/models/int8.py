"""A BERT-style stack of layers as an int8 graph for ONNX Runtime. Needs the `int8` extra.

The graph is written straight from the weights, which takes a second where an export takes many, so
nothing but the float weights has to be saved.
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

# ONNX Runtime reports to Microsoft unless this is set when it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnx import TensorProto, helper, numpy_helper

# A processor without VNNI adds two products in 16 bits, which larger weights could overflow.
_WEIGHT_RANGE = 64
_CONTRIB = "com.microsoft"


class Int8Layers:
    """From embeddings and their mask, the outputs of layer `middle` and of the last."""

    def __init__(self, layers: Sequence[torch.nn.Module], heads: int, middle: int) -> None:
        graph, states = _Graph(), ["embeddings"]
        for layer in layers:
            states.append(graph.layer(states[-1], layer, heads))
        self._session = open_session(graph.finish([states[middle], states[-1]]))

    def __call__(self, embeddings: torch.Tensor, mask: np.ndarray) -> list[torch.Tensor]:
        inputs = {"embeddings": embeddings.numpy(), "lengths": mask.sum(axis=1, dtype=np.int32)}
        return [torch.from_numpy(states) for states in self._session.run(None, inputs)]


def open_session(graph: Any) -> Any:
    """On as many threads as torch has."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would otherwise take the cores from torch, which runs between the calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Patterns are kept for each shape of input, and hardly two batches have the same.
    options.enable_mem_pattern = False
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def layer(self, states: str, layer: torch.nn.Module, heads: int) -> str:
        modules = list(layer.modules())
        *projections, merge, up, down = (m for m in modules if isinstance(m, torch.nn.Linear))
        first_norm, second_norm = (m for m in modules if isinstance(m, torch.nn.LayerNorm))
        bias = torch.cat([projection.bias for projection in projections])
        inputs = *self._products(states, *projections), bias, "lengths"
        attended = self._add("MultiHeadAttention", *inputs, domain=_CONTRIB, num_heads=heads)
        states = self._residual(states, attended, merge, first_norm)
        hidden = self._add("BiasGelu", *self._products(states, up), up.bias, domain=_CONTRIB)
        return self._residual(states, hidden, down, second_norm)

    def _residual(
        self, states: str, update: str, linear: torch.nn.Linear, norm: torch.nn.LayerNorm
    ) -> str:
        inputs = *self._products(update, linear), states, norm.weight, norm.bias, linear.bias
        return self._add("SkipLayerNormalization", *inputs, domain=_CONTRIB, epsilon=norm.eps)

    def _products(self, states: str, *linears: torch.nn.Linear) -> list[str]:
        """Without the biases.

        Each wordpiece has a scale of its own. With one for the whole batch, as in ONNX Runtime's
        dynamic quantisation, a text's result would depend on the texts beside it.
        """
        largest = self._add("ReduceMax", self._add("Abs", states), np.array([-1]))
        scale = self._add("Max", largest, np.float32(1e-12))
        step, zero = np.float32(1 / 127), np.uint8(128)
        rounded = self._add("QuantizeLinear", self._add("Div", states, scale), step, zero)
        products = []
        for linear in linears:
            steps = linear.weight.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_RANGE
            weights = (linear.weight / steps[:, None]).round().to(torch.int8).T
            inputs = rounded, weights, step, steps, zero
            product = self._add("MatMulIntegerToFloat", *inputs, domain=_CONTRIB)
            products.append(self._add("Mul", product, scale))
        return products

    def _add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def finish(self, results: Sequence[str]) -> Any:
        describe, shape = helper.make_tensor_value_info, ["rows", "length", "width"]
        inputs = [
            describe("embeddings", TensorProto.FLOAT, shape),
            describe("lengths", TensorProto.INT32, ["rows"]),
        ]
        outputs = [describe(self._add("Identity", r), TensorProto.FLOAT, None) for r in results]
        return helper.make_graph(self._nodes, "layers", inputs, outputs, self._constants)
