"""Memories and splits as JSON and safetensors files."""

import json
from dataclasses import fields
from typing import Any

import safetensors.torch
import torch

from .memory import Memory, ModelIdentity, Prototypes
from .mixture import Mixture
from .split import Split
from .whitening import Whitening

_ABOUT_A_SPLIT = ("parent", "children", "fingerprint", "settings")


def dump_memory(memory: Memory | None) -> dict[str, bytes]:
    if memory is None:
        return {}
    about = {
        "labels": list(memory.prototypes),
        "fingerprint": memory.fingerprint,
        "reader": memory.reader,
    }
    tensors = {
        name: tensor.half() if tensor.dim() > 1 else tensor
        for index, prototypes in enumerate(memory.prototypes.values())
        for name, tensor in tensors_of(prototypes, f"{index}.").items()
    }
    return pack("memory", about, tensors)


def restore_memory(files: dict[str, bytes]) -> Memory | None:
    if "memory.json" not in files:
        return None
    about, tensors = unpack("memory", files)
    prototypes = {
        label: from_tensors(Prototypes, tensors, f"{index}.")
        for index, label in enumerate(about["labels"])
    }
    reader = ModelIdentity(*about["reader"]) if about["reader"] else None
    return Memory(prototypes, about["fingerprint"], reader)


def dump_splits(splits: list[Split]) -> dict[str, bytes]:
    about = [{key: getattr(split, key) for key in _ABOUT_A_SPLIT} for split in splits]
    tensors = {}
    for index, split in enumerate(splits):
        tensors[f"{index}.points"] = split.points
        tensors |= tensors_of(split.whitening, f"{index}.whitening.")
        tensors |= tensors_of(split.mixture, f"{index}.mixture.")
    return pack("splits", about, tensors)


def restore_splits(files: dict[str, bytes]) -> list[Split]:
    about, tensors = unpack("splits", files)
    return [
        Split(
            **entry | {"children": tuple(entry["children"])},
            whitening=from_tensors(Whitening, tensors, f"{index}.whitening."),
            points=tensors[f"{index}.points"],
            mixture=from_tensors(Mixture, tensors, f"{index}.mixture."),
        )
        for index, entry in enumerate(about)
    ]


def tensors_of(holder: Any, prefix: str) -> dict[str, torch.Tensor]:
    return {prefix + field.name: getattr(holder, field.name) for field in fields(holder)}


def from_tensors(kind: Any, tensors: dict[str, torch.Tensor], prefix: str) -> Any:
    return kind(**{field.name: tensors[prefix + field.name].float() for field in fields(kind)})


def pack(stem: str, about: Any, tensors: dict[str, torch.Tensor]) -> dict[str, bytes]:
    # safetensors refuses tensors that share storage.
    own = {name: tensor.contiguous().clone() for name, tensor in tensors.items()}
    return {
        f"{stem}.json": json.dumps(about, indent=2).encode(),
        f"{stem}.safetensors": safetensors.torch.save(own),
    }


def unpack(stem: str, files: dict[str, bytes]) -> tuple[Any, dict[str, torch.Tensor]]:
    return json.loads(files[f"{stem}.json"]), safetensors.torch.load(files[f"{stem}.safetensors"])
