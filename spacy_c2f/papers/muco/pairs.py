"""MUCO's binary group classifier (3.2.2): whether training moved two tokens together."""

from dataclasses import dataclass

import torch

_STEPS, _PAIRS, _RATE = 150, 256, 0.01


def pair_features(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """The input of Eq. 4, (n, 8, d). Each token (n, 2, d) is its place before and after step 1."""
    (i, moved_i), (j, moved_j) = first.unbind(dim=1), second.unbind(dim=1)
    gaps = (i - j, moved_i - moved_j, i - moved_i, j - moved_j)
    return torch.stack([i, j, moved_i, moved_j, *(gap.abs() for gap in gaps)], dim=1)


def pair_loss(logits: torch.Tensor, same: torch.Tensor) -> torch.Tensor:
    """Eq. 5, as binary cross-entropy. `same` (n,) tells the pairs of one class."""
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, same.float())


@dataclass(frozen=True)
class PairClassifier:
    weights: torch.Tensor
    """(8, d)"""
    bias: torch.Tensor

    def __call__(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        """Eq. 4: a logit (n,) for each pair of tokens (n, 2, d)."""
        return pair_features(first, second).flatten(1) @ self.weights.flatten() + self.bias

    def table(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        """Eq. 4 for all pairs (n, m) of `first` (n, 2, d) and `second` (m, 2, d).

        It never holds the pairs' features: six parts belong to one token, and two are a distance.
        """

        def alone(tokens: torch.Tensor, parts: list[int]) -> torch.Tensor:
            before, after = tokens.unbind(dim=1)
            weights = self.weights[parts]
            return before @ weights[0] + after @ weights[1] + (before - after).abs() @ weights[2]

        logits = alone(first, [0, 2, 6])[:, None] + alone(second, [1, 3, 7]) + self.bias
        weights = self.weights[4:6].flatten()
        for sign in (1, -1):
            has_sign = weights * sign > 0
            if has_sign.any():
                one, other = (
                    tokens.flatten(1)[:, has_sign] * weights[has_sign] for tokens in (first, second)
                )
                logits += sign * torch.cdist(one, other, p=1)
        return logits


def draw_pairs(
    classes: torch.Tensor, count: int, generator: torch.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """The rows of `count` pairs, half within a class and half across two.

    All the `classes` (n,) are drawn equally often, so that large ones do not swamp small ones.
    """
    sizes = classes.unique(return_counts=True)[1]
    order, starts = classes.argsort(stable=True), sizes.cumsum(0) - sizes
    first_classes = torch.randint(len(sizes), (count,), generator=generator)
    shift = torch.randint(1, len(sizes), (count,), generator=generator) * (torch.arange(count) % 2)
    first, second = (
        order[starts[drawn] + (torch.rand(count, generator=generator) * sizes[drawn]).long()]
        for drawn in (first_classes, (first_classes + shift) % len(sizes))
    )
    return first, second


@torch.enable_grad()
def fit_pair_classifier(tokens: torch.Tensor, classes: torch.Tensor, seed: int) -> PairClassifier:
    """Step 2, on the `tokens` (n, 2, d) of at least two predefined `classes` (n,)."""
    generator = torch.Generator().manual_seed(seed)
    # The absolute differences are all positive, and training is slow unless they are centred.
    mean = pair_features(*(tokens[rows] for rows in draw_pairs(classes, _PAIRS, generator))).mean(0)
    weights = torch.zeros_like(mean, requires_grad=True)
    bias = torch.zeros((), requires_grad=True)
    adam = torch.optim.Adam([weights, bias], lr=_RATE)
    for _ in range(_STEPS):
        first, second = draw_pairs(classes, _PAIRS, generator)
        classifier = PairClassifier(weights, bias - (weights * mean).sum())
        logits = classifier(tokens[first], tokens[second])
        adam.zero_grad()
        pair_loss(logits, classes[first] == classes[second]).backward()
        adam.step()
    return PairClassifier(weights.detach(), (bias - (weights * mean).sum()).detach())
