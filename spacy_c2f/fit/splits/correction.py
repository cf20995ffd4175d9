"""Corrects the prototypes' labels by the errors on examples that were sampled.

Examples that a user thinks of say nothing of how common a label is. Those that were picked before
their label was known do: a label that the fit gives them too seldom, it probably gives to similar
mentions too seldom as well.
"""

import torch

from ...model.mixture import kernel

# The higher, the less one example's error spreads. With less, rare labels lose their mentions.
_RIDGE = 3.0


def correct_assignment(
    assigned: torch.Tensor,
    errors: torch.Tensor,
    counts: torch.Tensor,
    similarity: torch.Tensor,
) -> torch.Tensor:
    """Spread the `errors` (n, c) of sampled examples over the probabilities `assigned` (k, c).

    It is kernel ridge regression. `similarity` (k + n, n) goes from prototypes, then examples, to
    the examples, and `counts` (n,) says how many mentions each example stands for.
    """
    to_prototypes, among = kernel(similarity).split([len(assigned), len(errors)])
    weights = torch.linalg.solve(among + torch.diag(_RIDGE / counts), errors)
    corrected = (assigned + to_prototypes @ weights).clamp(min=0)
    return corrected / corrected.sum(dim=1, keepdim=True)
