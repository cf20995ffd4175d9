"""A type model: a small adapter that teaches a sentence model what kind of thing a mention is."""

import copy
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch.nn.functional import normalize

from ..errors import C2FError, option
from .hub import fingerprint_weights
from .memory import ModelIdentity
from .types import Types

# Saved pipelines name these, so a new training run needs a new name.
ENGLISH, FIRST_ENGLISH, MULTILINGUAL = "types-en-v2", "types-en-v1", "types-multilingual-v1"
ABOUT, WEIGHTS = "types.json", "types.safetensors"
_FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class TypeModel:
    base: ModelIdentity
    """The sentence model."""
    factors: dict[str, tuple[torch.Tensor, torch.Tensor]]
    """For each linear layer, `down` (rank, in) and `up` (out, rank). It adds their product."""
    name_mean: torch.Tensor
    name_map: torch.Tensor
    types: Types

    @property
    def rank(self) -> int:
        return max(len(down) for down, _ in self.factors.values())

    def check_base(self, network: Any) -> None:
        if fingerprint_weights(network) != self.base.fingerprint:
            raise C2FError(
                f"The type model was trained on other weights than '{self.base.source}' has now. "
                "Train it again with `python -m spacy_c2f train-types`, or give "
                f"{option('encoder')} and {option('name_model')} another model."
            )

    def merge_into(self, network: Any) -> None:
        """Add the adapter to the sentence model's weights, so that it costs no time."""
        self.check_base(network)
        for name, (down, up) in self.factors.items():
            weights = network.get_submodule(name).weight
            # In double precision, every processor gets the same weights and the same fingerprint.
            weights.data = (weights.data.cpu() + (up.double() @ down.double())).to(weights)

    def taken_out_of(self, network: Any) -> Any:
        """The sentence model again. It shares the weights that the adapter leaves alone."""
        plain = copy.deepcopy(
            network, {id(parameter): parameter for parameter in network.parameters()}
        )
        for name, (down, up) in self.factors.items():
            layer = plain.get_submodule(name)
            weights = layer.weight - (up @ down).to(layer.weight)
            layer.weight = torch.nn.Parameter(weights, requires_grad=False)
        return plain

    def save(self, folder: Path) -> None:
        about = {
            "format_version": _FORMAT_VERSION,
            "base": self.base.source,
            "base_fingerprint": self.base.fingerprint,
            "types": dict(zip(self.types.names, self.types.counts.int().tolist(), strict=True)),
        }
        tensors = {
            "name_mean": self.name_mean,
            "name_map": self.name_map,
            "type_vectors": self.types.vectors,
            "reference": self.types.reference,
        }
        for name, (down, up) in self.factors.items():
            tensors |= {f"down.{name}": down, f"up.{name}": up}
        (folder / ABOUT).write_text(json.dumps(about, indent=0), encoding="utf-8")
        halves = {
            name: tensor.detach().cpu().half().contiguous() for name, tensor in tensors.items()
        }
        (folder / WEIGHTS).write_bytes(safetensors.torch.save(halves))


def place_names(plain: torch.Tensor, mean: torch.Tensor, name_map: torch.Tensor) -> torch.Tensor:
    """Map the sentence model's vectors of label names (n, width) into the mentions' unit space."""
    return normalize(plain - mean + (plain - mean) @ name_map, dim=1)


def folder_of(source: str) -> Path:
    return SHIPPED / source if source in (ENGLISH, FIRST_ENGLISH, MULTILINGUAL) else Path(source)


def is_type_model(source: str) -> bool:
    return (folder_of(source) / ABOUT).is_file()


def find_type_model(source: str) -> TypeModel | None:
    """A shipped one by name, or a folder that `train-types` wrote. None for any other model."""
    if not is_type_model(source):
        return None
    folder = folder_of(source)
    try:
        about = json.loads((folder / ABOUT).read_text(encoding="utf-8"))
        if about["format_version"] > _FORMAT_VERSION:
            raise C2FError(f"The type model in {folder} is too new to read. Upgrade spacy_c2f.")
        tensors = {k: v.float() for k, v in safetensors.torch.load_file(folder / WEIGHTS).items()}
        layers = [name.removeprefix("up.") for name in tensors if name.startswith("up.")]
        counts = torch.tensor(list(about["types"].values())).float()
        return TypeModel(
            ModelIdentity(about["base"], about["base_fingerprint"]),
            {name: (tensors[f"down.{name}"], tensors[f"up.{name}"]) for name in layers},
            tensors["name_mean"],
            tensors["name_map"],
            Types(list(about["types"]), tensors["type_vectors"], counts, tensors["reference"]),
        )
    except (OSError, KeyError, json.JSONDecodeError, safetensors.SafetensorError) as error:
        raise C2FError(
            f"The type model in {folder} is damaged ({error}). Copy or train it again."
        ) from None
