"""A BERT-style stack of layers as an int8 graph for ONNX Runtime.

The graph is written straight from the weights, which takes a second where an export takes many, so
nothing but the float weights has to be saved.
"""

import ctypes
import os
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch

# Stops the report to Microsoft that ONNX Runtime sends when it starts. Some Windows builds ignore
# the variable, so `open_session` turns the reports off too.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from .bert_weights import Affine, Layer, Norm
from .packing import Packing

# A processor without VNNI adds two products in 16 bits, which larger weights could overflow.
_WEIGHT_RANGE = 64
_CONTRIB = "com.microsoft"
_ZERO = np.uint8(128)
_INPUTS: dict[str, tuple[int, list[str | int]]] = {
    "embeddings": (TensorProto.FLOAT, ["pieces", "width"]),
    "zeros": (TensorProto.UINT8, ["pieces"]),
    "to_heads": (TensorProto.INT64, ["rows", "heads", "length"]),
    "from_heads": (TensorProto.INT64, ["pieces", "heads"]),
    "penalty": (TensorProto.FLOAT, ["rows", 1, 1, "length"]),
}


class Int8Layers:
    """From packed embeddings, the packed outputs of layer `middle` and of the last."""

    def __init__(self, layers: Iterable[Layer], middle: int, heads: int) -> None:
        self._session = open_session(_write_model(layers, middle, heads))
        weakref.finalize(self, _keep_in_a_fork, self._session, os.getpid())

    def __call__(self, states: torch.Tensor, packing: Packing) -> list[torch.Tensor]:
        inputs = {
            "embeddings": states.numpy(),
            "zeros": np.full(len(states), _ZERO),
            "to_heads": packing.to_heads,
            "from_heads": packing.from_heads,
            "penalty": packing.penalty,
        }
        return [torch.from_numpy(output) for output in self._session.run(None, inputs)]


def _keep_in_a_fork(session: Any, owner: int) -> None:
    """Freeing a session waits for its threads, which a fork lacks. So a fork never frees it."""
    if os.getpid() != owner:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


def _write_model(layers: Iterable[Layer], middle: int, heads: int) -> bytes:
    """The graph is freed on return, before ONNX Runtime makes its own copies."""
    graph, states = _Graph(), ["embeddings"]
    for layer in layers:
        states.append(graph.layer(states[-1], layer, heads))
    return graph.finish([states[middle], states[-1]])


def new_model(graph: Any) -> Any:
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def open_session(model: bytes) -> Any:
    """On as many threads as torch has."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Idle threads would otherwise take the cores from torch, which runs between the calls.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Patterns are kept for each shape of input, and hardly two batches have the same.
    options.enable_mem_pattern = False
    # The fused form of a sum and a norm is the slower on a CPU.
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self) -> None:
        inputs = [helper.make_tensor_value_info(name, *form) for name, form in _INPUTS.items()]
        # Filled in place, since making a graph and then a model would copy the weights twice.
        self._model = new_model(helper.make_graph([], "layers", inputs, []))
        self._nodes, self._constants = self._model.graph.node, self._model.graph.initializer

    def layer(self, states: str, parts: Layer, heads: int) -> str:
        attended = self._attention(states, parts.projections, heads)
        # Attention averages the values, so their bias can be folded into the merge layer's.
        bias = torch.nn.functional.linear(parts.projections[2].bias, *parts.merge)
        states = self._residual(states, attended, parts.merge, bias, parts.first_norm)
        (hidden,) = self._products(states, parts.up)
        hidden = self._add("BiasGelu", hidden, parts.up.bias, domain=_CONTRIB)
        return self._residual(states, hidden, parts.down, parts.down.bias, parts.second_norm)

    def _attention(self, states: str, projections: Sequence[Affine], heads: int) -> str:
        size = len(projections[0].bias) // heads

        def take(values: str, places: str) -> str:
            return self._add("Gather", self._add("Reshape", values, np.array([-1, size])), places)

        query, key, value = self._products(states, *projections)
        # The keys' bias is left out: it adds the same to each logit of a row, which softmax
        # ignores.
        query = self._add("Add", query, projections[0].bias)
        query, key, value = (take(projected, "to_heads") for projected in (query, key, value))
        logits = self._add("FusedMatMul", query, key, domain=_CONTRIB, transB=1, alpha=size**-0.5)
        weights = self._add("Softmax", self._add("Add", logits, "penalty"))
        return self._add("Flatten", take(self._add("MatMul", weights, value), "from_heads"))

    def _residual(
        self,
        states: str,
        update: str,
        linear: Affine,
        bias: torch.Tensor,
        norm: Norm,
    ) -> str:
        total = self._add("Add", self._add("Add", *self._products(update, linear), bias), states)
        return self._add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    def _products(self, states: str, *linears: Affine) -> list[str]:
        """Multiply `states` by each layer's weights in int8, without adding the biases.

        Each wordpiece has a scale of its own. With one for the whole batch, as in ONNX Runtime's
        dynamic quantisation, a text's result would depend on the texts beside it.
        """
        last = np.array([-1])
        high, low = (self._add(reduce, states, last) for reduce in ("ReduceMax", "ReduceMin"))
        largest = self._add("Max", high, self._add("Neg", low), np.float32(1e-12))
        scale = self._add("Div", largest, np.float32(127))
        scales = self._add("Squeeze", scale, last)
        rounded = self._add("QuantizeLinear", states, scales, "zeros", axis=0)
        products = []
        for linear in linears:
            steps = linear.weight.abs().amax(dim=1).clamp(min=1e-12) / _WEIGHT_RANGE
            weights = (linear.weight / steps[:, None]).round().to(torch.int8).T
            inputs = rounded, weights, np.float32(1), steps, _ZERO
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

    def finish(self, results: Sequence[str]) -> bytes:
        self._model.graph.output.extend(
            helper.make_tensor_value_info(self._add("Identity", result), TensorProto.FLOAT, None)
            for result in results
        )
        return self._model.SerializeToString()
