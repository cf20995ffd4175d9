"""The constants of new labels. All were chosen on development labels."""

import torch

# Logistic regressions over many labels, for those with no example, with one and with five.
# A saved pipeline has its own copy.
WEIGHTS = {
    "kind.bias": (-6.1, -5.52, -6.51),
    "kind.name": (5.7, 0.0, 0.0),
    "kind.type": (7.5, 10.4, 5.6),
    "kind.baseline": (-8.1, -8.6, -7.3),
    "kind.level": (0.0, -6.8, -8.1),
    "kind.examples": (0.0, 2.5, 7.8),
    "kind.words": (0.0, 7.2, 9.4),
    "kind.is_name": (0.0, 0.76, 0.63),
    "span.bias": (1.29, 1.2, 0.97),
    "span.listed": (0.44, 0.46, 0.47),
    "span.whole": (0.39, 0.38, 0.32),
    "span.broad": (-1.6, -1.89, -1.07),
    "span.is_label": (0.0, -0.67, -0.88),
    "span.is_whole": (0.0, 0.37, 0.62),
    "span.is_one_word": (0.0, 0.61, 0.74),
    "span.has_capital": (0.0, 0.65, 0.54),
    "context.bias": (0.5, 0.17, 0.17),
    "context.alone": (1.06, 1.0, 1.0),
    "context.other_labels": (-3.5, -2.74, -2.74),
    "context.inside": (-1.85, -2.23, -2.23),
    "context.beside": (0.43, 0.76, 0.76),
    # A term found elsewhere in the Doc adds this times its probability there to the log odds.
    "repeat": (0.39, 1.1, 1.1),
    # The probability that a mention needs. The best threshold is about half the best F1.
    "bar": (0.14, 0.17, 0.2),
}
MARKED, REJECTED = 2.58, -2.0
"""What a term adds to the log odds, if the user gave it the label or another answer."""
EXAMPLES_PULL, NAME_PULL, FREQUENCY_PULL = 1.2, 10.0, 0.5
"""How much each counts in choosing the known type that a label is."""
HELD_OUT_ODDS = -0.7
"""The log odds that a label's best examples should reach in a fit without them."""
CORRECTION_BIAS = 0.5
"""The spread of the prior on the bias that answers add. That on each other weight is 1."""


def weights_for(shots: torch.Tensor) -> dict[str, torch.Tensor]:
    """For labels with these numbers (c,) of examples."""
    towards_five = ((1 - 2 / (shots + 1)) * 1.5).clamp(0, 1)
    return {
        key: torch.where(shots > 0, one + (five - one) * towards_five, none)
        for key, (none, one, five) in WEIGHTS.items()
    }
