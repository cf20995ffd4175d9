"""A name table with its balance. Its file belongs to the type model whose vectors it holds."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import safetensors.torch
import torch

from ...errors import C2FError
from .balance import Balance
from .table import NameTable

FILE = "names.safetensors"
# Saved pipelines depend on these names, and on those of the balance's weights.
_TABLE = ("table.entries", "table.kinds")


@dataclass(frozen=True)
class Knowledge:
    table: NameTable
    balance: Balance
    labels: dict[str, torch.Tensor] = field(default_factory=dict)
    """The vectors of the recogniser's labels, each read when it is first met."""

    @property
    def tensors(self) -> dict[str, torch.Tensor]:
        table = zip(_TABLE, (self.table.entries, self.table.kinds), strict=True)
        return self.balance.state_dict() | dict(table)

    @property
    def fingerprint(self) -> str:
        return f"{zlib.crc32(self.to_bytes()):08x}"

    def to_bytes(self) -> bytes:
        return safetensors.torch.save(self.tensors)

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls._of(safetensors.torch.load(content))

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """A type model's, if it has one. The file is mapped, not read."""
        if not (folder / FILE).is_file():
            return None
        try:
            return cls._of(safetensors.torch.load_file(folder / FILE))
        except (OSError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
            raise C2FError(
                f"The name table {folder / FILE} is damaged ({error}). Copy or build it again."
            ) from None

    @classmethod
    def _of(cls, tensors: Mapping[str, torch.Tensor]) -> Self:
        table = NameTable(*(tensors[name] for name in _TABLE))
        with torch.device("meta"):
            balance = Balance(table.kinds.shape[1])
        balance.load_state_dict({k: v for k, v in tensors.items() if k not in _TABLE}, assign=True)
        return cls(table, balance.requires_grad_(False))
