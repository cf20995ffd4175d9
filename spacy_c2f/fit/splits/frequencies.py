"""Holds labels to the shares that the user gave."""

import torch

_STEPS = 30


def match_shares(guesses: torch.Tensor, counts: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Scale the probabilities `guesses` (k, c) until they give the `wanted` (c,) shares.

    Each row stands for `counts` (k,) mentions. NaN leaves a share free.
    """
    if wanted.isnan().all():
        return guesses
    # Rough shares may add up to everything, and the free labels still need room.
    wanted = wanted / (wanted.nansum() + 0.02 * wanted.isnan().sum()).clamp(min=1)
    for _ in range(_STEPS):
        found = (counts / counts.sum() @ guesses).clamp(min=1e-9)
        guesses = guesses * (wanted / found).nan_to_num(1.0)
        guesses = guesses / guesses.sum(dim=1, keepdim=True)
    return guesses
