"""The constants of the fast method. They were fitted on development data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FastSettings:
    """Weights are in logits. `python -m benchmarks.typing ablate` shows what each adds."""

    name_weight: float = 16.0
    name_agreement: float = 0.13
    """A name counts in full if the label's examples fit it this well, on average."""
    breadth: float = 0.2
    """A narrow label's mentions fit its name better than a broad one's. This share is undone."""
    ceiling: float = 0.2
    frequency_weight: float = 0.23
    """Of the log of how common the label's type was when the type model was trained."""

    example_weight: float = 6.8
    example_focus: float = 8.5
    """The higher, the more a label's nearest example counts beside its other examples."""
    name_as_examples: float = 0.6
    """The unlabelled mentions that fit a name best count as this many examples."""

    none_logit: float = 3.0
    rival_weight: float = 1.1
    """Of the log probability that a mention has types which no label's examples have."""
    plain_none_logit: float = 3.0
    """Replaces those two without a type model."""

    text_as_examples: float = 0.3
    """The mentions of the user's text that a label wins count as this many examples."""
    text_share_weight: float = 0.25
    """Of the log of a label's share of that text."""
    text_cover_weight: float = 0.2

    doubt: float = 0.04
    """Shared out among all answers, so that no point has an extreme logit."""
    ridge: float = 0.05
    sharpness: float = 1.0
    """Scales the final logits, so that the scores match the accuracy."""
