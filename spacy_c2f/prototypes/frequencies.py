"""How common each label is, which K examples of each do not reveal."""

import torch

_EM_STEPS, _MATCHING_STEPS = 6, 30


def estimate_shares(
    logits: torch.Tensor, counts: torch.Tensor, shares: torch.Tensor, floor: float
) -> torch.Tensor:
    """Steps of EM from `shares` (c,), on `logits` (k, c) of prototypes with `counts` (k,)."""
    for _ in range(_EM_STEPS):
        shares = counts / counts.sum() @ (logits + shares.log()).softmax(dim=1) + floor
        shares = shares / shares.sum()
    return shares


def match_shares(logits: torch.Tensor, counts: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    """Shift `logits` (k, c) until they give the `wanted` (c,) shares. NaN leaves one free."""
    if wanted.isnan().all():
        return logits
    # Rough shares may add up to everything, and the free labels still need room.
    wanted = wanted / (wanted.nansum() + 0.02 * wanted.isnan().sum()).clamp(min=1)
    for _ in range(_MATCHING_STEPS):
        found = (counts / counts.sum() @ logits.softmax(dim=1)).clamp(min=1e-9)
        logits = logits + (wanted / found).log().nan_to_num(0.0)
    return logits
