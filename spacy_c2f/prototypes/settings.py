"""The constants of the fast method. They were chosen on development data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FastSettings:
    # The space. Weights are in the order of a vector's parts.
    encoder_parts: tuple[float, ...] = (1.0, 0.7, 0.9)
    reader_parts: tuple[float, ...] = (1.0, 1.0, 1.1)
    reader_share: float = 0.35
    """Of the similarity between prototypes and examples. The rest is the encoder's."""

    # Evidence for a label, in logits.
    retrieval_bonus: float = 0.5
    name_weight: float = 1.1
    name_parts: tuple[float, ...] = (0.4, 1.0, 3.5)
    name_agreement: float = 0.5
    """A name is fully trusted if its examples fit it this well, in standard deviations."""

    # Bootstrapping.
    rounds: int = 1
    """More, and a label drifts into its neighbours."""

    # Correcting by sampled examples.
    sample_noise: float = 1.0
    shared_error: float = 0.15
    """The part of a label's error that all mentions share, where a mention's own part is 1."""

    # For an exhaustive split. A pair is for names that say nothing, and for trusted ones.
    cosine_weight: tuple[float, float] = (10.0, 5.0)
    tightness_penalty: tuple[float, float] = (3.0, 5.0)
    """A broad label has a short centre and low cosines, and would lose to every narrow one."""
    memory_as_examples: float = 15.0
    """In a label's centre, its prototypes weigh as much as this many examples."""
    frequency_floor: float = 0.02
    """Added to every estimated share, so that no label collapses."""

    # With "none of these".
    open_cosine_weight: float = 8.0
    open_tightness_penalty: float = 2.0
    open_memory_as_examples: float = 5.0
    none_logit: float = 1.0
    typical_logit: float = 4.0
    """What a left-out example usually scores for its label."""
    threshold_adaptation: float = 0.5
    """How far a label's bar follows the scores of its own examples."""

    # The mixture.
    ridge: float = 0.3
    sharpness: float = 5.0

    # With no memory.
    example_parts: tuple[float, ...] = (1.0, 0.7, 0.6)
    name_as_examples: float = 2.0
    centring_labels: float = 8.0
    """With this many labels, half of their examples' mean is taken away."""
    reach: float = 1.15
    """A label's edge, in multiples of the usual distance of its examples."""
    name_only_cosine: float = 0.12
    """The edge of a label that has no example."""
    distance_sharpness: float = 15.0
