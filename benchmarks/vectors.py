"""Keeps frozen encoders' outputs on disk, so that cells and resumed runs read each text once."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import safetensors.torch
import torch
from spacy.tokens import Span

from spacy_c2f.model.alignment import TokenVectors
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.tools.output import staged_file


class _Shelf:
    """One encoder's outputs in float16: (tokens, 3, width), and the tokens' sizes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept: dict[str, torch.Tensor] = {}
        for file in folder.glob("[!.]*.safetensors"):
            self._kept |= safetensors.torch.load_file(file)

    def __contains__(self, key: str) -> bool:
        return key in self._kept

    def __getitem__(self, key: str) -> TokenVectors:
        vectors = self._kept[key].float()
        return TokenVectors(vectors[:, 0], vectors[:, 1:], self._kept[f"{key}.sizes"])

    def add(self, encoded: dict[str, TokenVectors]) -> None:
        new = {}
        for key, vectors in encoded.items():
            new[key] = torch.cat([vectors.first[:, None], vectors.layers], dim=1).half().cpu()
            new[f"{key}.sizes"] = vectors.sizes.cpu().clone()
        self._kept |= new
        with staged_file(self._folder / f"{min(new)}.safetensors") as staged:
            safetensors.torch.save_file(new, staged)


@contextmanager
def keeping_vectors(folder: Path) -> Iterator[None]:
    """Within this block, every encoder on the CPU that is not being trained uses `folder`."""
    encode = Encoder.encode
    shelves: dict[str, _Shelf] = {}

    def cached(
        encoder: Encoder, passages: Sequence[Span], dropout: float | None = None
    ) -> list[TokenVectors]:
        if encoder._trained is not None or encoder.network.device.type != "cpu":
            return encode(encoder, passages, dropout)
        name = f"{encoder.fingerprint}-{encoder.settings.precision}"
        shelf = shelves[name] = shelves.get(name) or _Shelf(folder / name)
        keys = [_key(passage) for passage in passages]
        if new := {key: p for key, p in zip(keys, passages, strict=True) if key not in shelf}:
            shelf.add(dict(zip(new, encode(encoder, list(new.values())), strict=True)))
        return [shelf[key] for key in keys]

    with patch.object(Encoder, "encode", cached):
        yield


def _key(passage: Span) -> str:
    words = "\0".join(token.text_with_ws for token in passage)
    return hashlib.sha256(words.encode()).hexdigest()[:24]
