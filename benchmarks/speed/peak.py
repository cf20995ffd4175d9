"""How much of the processor's arithmetic a pipeline uses."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from spacy.language import Language

from spacy_c2f.model.runtimes import onednn
from spacy_c2f.model.runtimes.bert_weights import Affine
from spacy_c2f.model.runtimes.hugging_face import layer_stack
from spacy_c2f.model.runtimes.int8 import new_model, open_session

_ROWS, _INNER, _COLUMNS = 2048, 768, 3072


def needed_operations(nlp: Language, texts: Sequence[str]) -> int:
    """The operations in the encoder's weight matrices for these texts, not counting padding."""
    coarse: Any = nlp.get_pipe("c2f_coarse")
    encoder = coarse.encoder
    modules = (m for layer in layer_stack(encoder.network) or [] for m in layer.modules())
    weights = sum(m.weight.numel() for m in modules if isinstance(m, torch.nn.Linear))
    return 2 * weights * sum(len(encoder.wordpiecer.split_text(text)[0]) for text in texts)


def peak_operations(precision: str) -> float:
    """Operations a second for one large matrix product, in the fastest library at hand."""
    left, right = torch.randn(_ROWS, _INNER), torch.randn(_INNER, _COLUMNS)
    products: list[Callable[[], object]]
    if precision == "int8":
        products = [_integer_product()]
    else:
        dtype = getattr(torch, precision)
        products = [partial(torch.mm, left.to(dtype), right.to(dtype))]
        if onednn.runs_here(dtype):
            linear = Affine(right.T.contiguous(), torch.zeros(_COLUMNS))
            products.append(partial(onednn.Linear(linear, dtype), left.to(dtype)))
    if precision == "float32":
        products.append(partial(np.matmul, left.numpy(), right.numpy()))
    return 2 * _ROWS * _INNER * _COLUMNS / min(_seconds(p) for p in products for _ in range(10))


def _integer_product() -> Callable[[], object]:
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["left", "right"], ["product"])],
        "peak",
        [helper.make_tensor_value_info("left", TensorProto.UINT8, [_ROWS, _INNER])],
        [helper.make_tensor_value_info("product", TensorProto.INT32, None)],
        [numpy_helper.from_array(np.ones((_INNER, _COLUMNS), np.int8), "right")],
    )
    session = open_session(new_model(graph).SerializeToString())
    return partial(session.run, None, {"left": np.ones((_ROWS, _INNER), np.uint8)})


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
