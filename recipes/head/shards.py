"""Draws episodes into files, a shard at a time, so that several processes can share the work."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import torch

from spacy_c2f.model.encoder import Encoder, EncoderSettings
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.name_table.consulting import inform
from spacy_c2f.model.published import ENGLISH_SENTENCES

from .episodes import Episodes
from .mentions import Typed
from .pool import Pool
from .training import in_precision

SHARD = 500
_PLAIN_MENTIONS = slice(None, None, 5)


def vectors_file(work: Path, source: str) -> Path:
    return work / f"{Path(source).name}.pt"


def read_mentions(work: Path, source: str) -> list[Typed]:
    rows = json.loads((work / "mentions.json").read_text(encoding="utf-8"))
    rows = rows[_PLAIN_MENTIONS] if source == ENGLISH_SENTENCES else rows
    return [Typed(tuple(words), *rest) for words, *rest in rows]


class _Names:
    """Reads each phrase once."""

    def __init__(self, reader: NameReader) -> None:
        self._reader, self._read = reader, dict[str, torch.Tensor]()

    def __call__(self, phrases: Sequence[str]) -> torch.Tensor:
        if new := [phrase for phrase in phrases if phrase not in self._read]:
            vectors = self._reader.types_for_head.place(self._reader.read_names(new))
            self._read.update(zip(new, vectors, strict=True))
        return torch.stack([self._read[phrase] for phrase in phrases])


@cache
def _pool(work: Path, source: str) -> tuple[Pool, _Names]:
    encoder = Encoder(None, EncoderSettings()).pretrained(source, frozen=True)
    reader, vectors = NameReader(source, encoder), torch.load(vectors_file(work, source))
    pool = Pool.of(
        read_mentions(work, source),
        vectors,
        reader.types_for_head,
        lambda *mentions: inform(encoder, *mentions)[0],
    )
    names = _Names(reader)
    names(list(pool.rows))  # in large batches, which is much faster
    return pool, names


def draw_shard(work: Path, source: str, number: int, seed: int) -> Path:
    episodes, file = Episodes(*_pool(work, source), [seed, number]), work / f"episodes-{number}.pt"
    torch.save([in_precision(episodes.draw(), torch.half) for _ in range(SHARD)], file)
    return file
