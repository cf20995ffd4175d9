"""The term head: from a type model's vectors, the spans that are names or terms, and their kind."""

from collections.abc import Sequence

import torch
from torch import nn
from torch.nn.functional import gelu, layer_norm, normalize, pad

from .spans import WIDEST, Trait

_SHAPES = 8


def shape_of(word: str) -> int:
    """The sentence model may not see capitals."""
    if not any(map(str.isalnum, word)):
        return 0
    if any(map(str.isdigit, word)):
        return 1 if word.lower() == word.upper() else 2
    if word.lower() == word:
        return 3
    return 4 if word.isupper() else 5 if word[1:].islower() and word[0].isupper() else 6


class Tokens:
    """Sentences in one row, each followed by two rows of zeros."""

    def __init__(self, layers: Sequence[torch.Tensor], shapes: Sequence[Sequence[int]]) -> None:
        """For each sentence, its (tokens, 2, width) in the middle and last layers, and shapes."""
        sizes = torch.tensor([len(sentence) + 2 for sentence in layers])
        self.starts: list[int] = (sizes.cumsum(0) - sizes).tolist()
        self.layers = torch.cat([pad(sentence, (0, 0, 0, 0, 0, 2)) for sentence in layers]).float()
        self.shapes = torch.tensor(
            [s for sentence in shapes for s in (*sentence, _SHAPES - 1, _SHAPES - 1)]
        )
        self.sentences = torch.repeat_interleave(sizes)
        self.topics = torch.stack([sentence[:, 1].float().mean(dim=0) for sentence in layers])
        self.is_word = self.shapes != _SHAPES - 1

    def inside(self) -> torch.Tensor:
        """(tokens, WIDEST): whether the span with this start and size lies in one sentence."""
        return pad(self.is_word, (0, WIDEST - 1)).unfold(0, WIDEST, 1).cummin(dim=1).values

    def means(self, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        """(spans, 2, width)"""
        sizes = ends - starts
        bags = sizes.cumsum(0) - sizes
        rows = torch.arange(int(sizes.sum())) + (starts - bags).repeat_interleave(sizes)
        means = nn.functional.embedding_bag(rows, self.layers.flatten(1), bags, mode="mean")
        return means.unflatten(1, self.layers.shape[1:])


class TermHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        inner, span, hidden = 2 * width // 3, width // 4, 2 * width
        self.project = nn.Linear(2 * width, inner)
        self.shapes = nn.Embedding(_SHAPES, inner)
        self.mix = nn.ModuleList(nn.Linear(3 * inner, inner) for _ in range(2))
        self.edges = nn.Linear(inner, 3 * span)
        self.sizes = nn.Parameter(torch.zeros(WIDEST, span))
        self.traits = nn.Linear(span, len(Trait))
        self.read = nn.Linear(3 * width + 2 * inner, hidden)
        self.place = nn.Linear(hidden, width)

    def states(self, tokens: Tokens) -> torch.Tensor:
        """(tokens, inner): each token with the two on each side."""
        states = self.project(_standard(tokens.layers).flatten(1)) + self.shapes(tokens.shapes)
        for layer in self.mix:
            padded = pad(_standard(states) * tokens.is_word[:, None], (0, 0, 1, 1))
            states = states + gelu(layer(torch.cat([padded[:-2], padded[1:-1], padded[2:]], dim=1)))
        return _standard(states)

    def span_traits(self, states: torch.Tensor) -> torch.Tensor:
        """(tokens, WIDEST, traits), by a span's first token and its size less one."""
        first, last, inner = self.edges(states).float().chunk(3, dim=1)
        last, inner = pad(last, (0, 0, 0, WIDEST)), pad(inner, (0, 0, 0, WIDEST))
        found, count, within = [], len(states), torch.zeros_like(first)
        for extra, size in enumerate(self.sizes):
            # One token in the middle, such as a comma, is enough to break a span.
            within = within + inner[extra : extra + count].relu() if extra else within
            found.append(self.traits((first + last[extra : extra + count] - within + size).relu()))
        return torch.stack(found, dim=1).float()

    def span_types(
        self,
        tokens: Tokens,
        states: torch.Tensor,
        starts: torch.Tensor,
        ends: torch.Tensor,
        means: torch.Tensor,
    ) -> torch.Tensor:
        """Unit vectors (spans, width) among the types' names.

        `means` is `tokens.means(starts, ends)`.
        """
        means, topics = _standard(means), tokens.topics[tokens.sentences[starts]]
        parts = [means.flatten(1), _standard(topics), states[starts], states[ends - 1]]
        placed = self.place(gelu(self.read(torch.cat(parts, dim=1)))).float()
        return normalize(placed + means[:, 1], dim=1)


def _standard(vectors: torch.Tensor) -> torch.Tensor:
    return layer_norm(vectors, vectors.shape[-1:])
