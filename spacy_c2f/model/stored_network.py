"""A saved encoder, read without `transformers`, which takes seconds to import a model."""

import json
import warnings
from dataclasses import dataclass
from typing import Any, Self

import safetensors.torch
import srsly
import torch

Weights = dict[str, torch.Tensor]

_TYPES = {"F32": torch.float32, "F16": torch.float16, "I64": torch.int64}


@dataclass(frozen=True)
class StoredNetwork:
    about: dict[str, Any]
    """The config and the tokenizer's files, as spacy-transformers lays them out."""
    weights: Weights
    """Read only. A tensor is in 16 bits if those hold it exactly."""

    @classmethod
    def read(cls, about: bytes, weights: bytes) -> Self:
        parts: Any = srsly.msgpack_loads(about)
        return cls(parts, _without_copying(weights))

    @classmethod
    def from_shim(cls, content: bytes) -> Self:
        """spacy-transformers keeps the weights among the other parts."""
        parts: Any = srsly.msgpack_loads(content)
        return cls(parts, _without_copying(parts.pop("state")))

    def write(self) -> tuple[bytes, bytes]:
        narrow = {name: _narrowest(tensor) for name, tensor in self.weights.items()}
        # Hugging Face notes there the folder that it loaded from.
        about = self.about | {"config": self.about["config"] | {"_name_or_path": ""}}
        return srsly.msgpack_dumps(about), safetensors.torch.save(narrow)

    def for_shim(self) -> bytes:
        return srsly.msgpack_dumps(self.about | {"state": self.write()[1]})

    def tokenizer_file(self, name: str) -> str | None:
        content = self.about["tokenizer"].get(name)
        return content.decode() if content else None


def _narrowest(tensor: torch.Tensor) -> torch.Tensor:
    is_exact = tensor.dtype == torch.float32 and tensor.half().float().equal(tensor)
    return tensor.half() if is_exact else tensor.clone()


def _without_copying(content: bytes) -> Weights:
    """The tensors of a safetensors file, as views of its bytes."""
    start = 8 + int.from_bytes(content[:8], "little")
    entries = json.loads(content[8:start])
    entries.pop("__metadata__", None)
    with warnings.catch_warnings(action="ignore"):  # that the bytes are read only
        whole = torch.frombuffer(content, dtype=torch.uint8)[start:]
    return {
        name: whole[slice(*entry["data_offsets"])].view(_TYPES[entry["dtype"]]).view(entry["shape"])
        for name, entry in entries.items()
    }
