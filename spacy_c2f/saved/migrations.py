"""Turns a component's files from an older format version into those of schema.py, step by step.

A step hard-codes its version's names and numbers, so that later changes cannot alter it. Any
file may be absent: no component has them all, and `exclude` leaves more out.
"""

import json
from collections.abc import Callable
from typing import Any

import safetensors.torch
import srsly
import torch

from ..model.network_store import NetworkStore
from .schema import Files


def migrate(files: Files, version: int) -> None:
    """In place. Files of the current version are not touched."""
    for source, step in _STEPS.items():
        if version <= source:
            step(files)


def _from_version_1(files: Files) -> None:
    """A mention vector had three parts. The fourth, for its neighbours, becomes zeros.

    A split needs no change, as it reads only the parts that its whitening has.
    """
    if "memory.safetensors" in files:
        tensors = safetensors.torch.load(files["memory.safetensors"])
        for name, tensor in tensors.items():
            if name.endswith(".vectors"):
                tensors[name] = torch.nn.functional.pad(tensor, (0, 0, 0, 1))
        files["memory.safetensors"] = safetensors.torch.save(tensors)


def _from_version_2(files: Files) -> None:
    """The encoder had no fingerprint, and no file for its weights. A split had no "marked"."""
    if "encoder.json" in files:
        parts: Any = srsly.msgpack_loads(files.pop("encoder.msgpack"))
        weights = files["encoder.safetensors"] = parts.pop("state")
        about = files["encoder.msgpack"] = srsly.msgpack_dumps(parts)
        _add_keys(
            files, "encoder.json", fingerprint=NetworkStore.read(about, weights).fingerprint()
        )
    if "splits.json" in files:
        splits = [{"marked": []} | split for split in json.loads(files["splits.json"])]
        files["splits.json"] = json.dumps(splits).encode()


def _from_version_3(files: Files) -> None:
    """A head had no cost for an entity that starts right after another."""
    if "head.json" in files:
        _add_keys(files, "head.json", touching=[0.0, 0.0])


def _add_keys(files: Files, name: str, **values: object) -> None:
    files[name] = json.dumps(values | json.loads(files[name])).encode()


# Version 4 needs no step. It gave a model's folder as a path, which can stand wherever an alias
# can, and it had no NOTICE.txt, which is never read.
_STEPS: dict[int, Callable[[Files], None]] = {
    1: _from_version_1,
    2: _from_version_2,
    3: _from_version_3,
}
