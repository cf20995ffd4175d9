"""The tokens of many texts as the rows of one table, which the miner trains on."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from spacy.tokens import Doc, Span

from ...model.cosine import RARE_CLASSES, Projection, PrototypeNetwork
from ...model.encoder import Encoder
from ...model.finder import token_features
from ...model.passages import Passage, cut_passages, group_passages
from ...model.whitening import fit_whitening
from ...progress import progress_bar

_WHITENING_TOKENS, _WHITENING_RANK = 30_000, 192
# If tokens vary in only a few directions, those carry the signal, so whitening keeps a share.
_LEAST_KEPT = 0.15
_CHUNK = 8192


class TokenTable:
    """Gives each token of the `docs` a row."""

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = list(docs)
        self.starts = [0, *accumulate(map(len, docs))]
        self.passages = cut_passages(docs)

    def __len__(self) -> int:
        return self.starts[-1]

    def rows(self, index: int, span: Span | range) -> range:
        """The rows of a span of the doc at `index`."""
        end = span.stop if isinstance(span, range) else span.end
        return range(self.starts[index] + span.start, self.starts[index] + end)

    def text_around(self, row: int) -> slice:
        """The rows of the whole doc that this row belongs to."""
        index = bisect_right(self.starts, row) - 1
        return slice(self.starts[index], self.starts[index + 1])

    def read(
        self,
        encoder: Encoder,
        passages: Sequence[Passage],
        frozen: bool,
        dropout: float | None = None,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The rows (m,) that the passages own, less those of blank tokens, and features (m, d)."""
        encoded = encoder.encode([passage.span for passage in passages], dropout)
        rows: list[int] = []
        owned: list[bool] = []
        for passage in passages:
            rows += self.rows(passage.doc_index, passage.span)
            owned += [i in passage.owned for i in range(passage.span.start, passage.span.end)]
        kept = torch.tensor(owned) & (torch.cat([vectors.sizes for vectors in encoded]).cpu() > 0)
        features = torch.cat([token_features(vectors, frozen) for vectors in encoded])
        return torch.tensor(rows)[kept], features[kept].cpu()

    def encode(self, encoder: Encoder, frozen: bool, task: str = "") -> "Features":
        vectors = torch.zeros(len(self), encoder.width)
        with progress_bar(task, len(self), "token") as bar:
            for group in group_passages(self.passages):
                rows, features = self.read(encoder, group, frozen)
                vectors[rows] = features
                bar.update(sum(len(passage.owned) for passage in group))
        return Features(vectors, vectors.any(dim=1))


@dataclass(frozen=True)
class Features:
    vectors: torch.Tensor
    """(n, d)"""
    visible: torch.Tensor
    """(n,): False for a blank token."""

    def whiten(self, usual: torch.Tensor, start: Projection = RARE_CLASSES) -> PrototypeNetwork:
        """Start a network for a frozen encoder, and turn `vectors` into its inputs, in place.

        It is centred on the tokens that are `usual` (n,).
        """
        rows = (usual & self.visible).nonzero().flatten()
        sample = self.vectors[rows[:: len(rows) // _WHITENING_TOKENS + 1]]
        whitening = fit_whitening(
            torch.nn.functional.normalize(sample, dim=1)[:, None],
            torch.ones(len(sample)),
            (1.0,),
            start.whitening,
            _WHITENING_RANK if start.whitening else 0,
            _LEAST_KEPT,
        )
        network = PrototypeNetwork(self.vectors.shape[1], whitening, start)
        for chunk in self.vectors.split(_CHUNK):
            chunk.copy_(network.prepare(chunk))
        return network
