"""A term head with its lexicon. Its file belongs to the type model that it was trained on."""

from typing import NamedTuple, Self

import safetensors.torch
import torch

from ...errors import C2FError
from ..type_model import SHIPPED, folder_of
from .head import TermHead
from .lexicon import Lexicon, TermPrior

FILE = "terms.safetensors"
NOTICE = SHIPPED / "wordnet" / "NOTICE.txt"
"""WordNet's licence, which must go with every copy of a lexicon."""
# Saved pipelines depend on these names, and on those of the head's weights.
_PRIOR = ("prior.types", "prior.log_shares", "prior.centre")
_LEXICON = {
    "lexicon.keys": torch.uint32,
    "lexicon.senses": torch.int16,
    "lexicon.types": torch.int16,
}


class TermModel(NamedTuple):
    head: TermHead
    lexicon: Lexicon

    def to_bytes(self) -> bytes:
        lexicon = self.lexicon
        weights = self.head.state_dict() | dict(zip(_PRIOR, lexicon.prior, strict=True))
        tables = zip(
            _LEXICON.items(), (lexicon.keys, lexicon.senses, lexicon.lineages), strict=True
        )
        halves = {name: tensor.half() for name, tensor in weights.items()}
        return safetensors.torch.save(halves | {name: t.to(kind) for (name, kind), t in tables})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        tensors = safetensors.torch.load(content)
        prior = TermPrior(*(tensors.pop(name).float() for name in _PRIOR))
        lexicon = Lexicon(prior, *(tensors.pop(name).long() for name in _LEXICON))
        with torch.device("meta"):
            head = TermHead(len(prior.centre))
        head.load_state_dict(
            {name: tensor.float() for name, tensor in tensors.items()}, assign=True
        )
        return cls(head.requires_grad_(False), lexicon)


def has_term_head(source: str | None) -> bool:
    return source is not None and (folder_of(source) / FILE).is_file()


def load_term_model(source: str) -> TermModel:
    file = folder_of(source) / FILE
    try:
        return TermModel.from_bytes(file.read_bytes())
    except (OSError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise C2FError(
            f"The term head {file} is missing or damaged ({error}). Copy or train it again."
        ) from None
