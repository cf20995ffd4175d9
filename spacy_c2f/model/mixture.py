"""Each label as a weighted mixture of prototypes."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Mixture:
    """Of the c + 1 answers, the last is "none of these". The weights hold the calibration."""

    weights: torch.Tensor
    """(points, c + 1)"""
    bias: torch.Tensor
    """(c + 1,). Minus infinity rules an answer out."""
    bar: torch.Tensor
    """(): a floor under the logit of "none of these", applied with logaddexp."""

    def __call__(self, cosines: torch.Tensor) -> torch.Tensor:
        """From cosines to the points (n, points), probabilities (n, c + 1)."""
        logits = self.logits(cosines)
        logits[:, -1] = logits[:, -1].logaddexp(self.bar)
        return logits.softmax(dim=1)

    def logits(self, cosines: torch.Tensor) -> torch.Tensor:
        """(n, c + 1), before the bar."""
        return kernel(cosines) @ self.weights + self.bias


def kernel(cosines: torch.Tensor) -> torch.Tensor:
    """0 for unrelated mentions and 1 for equal ones, rising faster near 1."""
    return cosines.expm1() / (torch.e - 1)


def fit_mixture(
    cosines: torch.Tensor,
    logits: torch.Tensor,
    importance: torch.Tensor,
    ridge: float,
    bias: torch.Tensor | None = None,
) -> tuple[Mixture, torch.Tensor]:
    """Kernel ridge regression from `cosines` (m, m) to the points' `logits` (m, c + 1).

    Each point counts by its `importance` (m,). A mention that is like no point gets the `bias`
    (c + 1,), which is by default the points' mean. Also returns the logits that each point would
    get if it were left out.
    """
    bias = importance / importance.sum() @ logits if bias is None else bias
    inverse = torch.linalg.inv(kernel(cosines) + torch.diag(ridge / importance))
    weights = inverse @ (logits - bias)
    left_out = logits - weights / inverse.diagonal()[:, None]
    return Mixture(weights, bias.clone(), torch.tensor(-torch.inf)), left_out
