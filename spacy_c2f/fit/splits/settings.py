"""The constants of the fast method. They were fitted on development data."""

from dataclasses import dataclass

from .evidence import Evidence


@dataclass(frozen=True)
class FastSettings:
    """Weights are in logits. `python -m benchmarks.typing ablate` shows what each adds."""

    parts: tuple[float, float, float] = (0.0, 1.0, 0.0)
    """The weights of a mention's middle layer, last layer and sentence."""
    whitened: int = 0
    """How many of the encoder's strongest directions are damped."""

    name_weight: float = 26.0
    name_agreement: float = 0.15
    """A name counts in full if the label's examples fit it this well, on average."""
    breadth: float = 0.26
    """A narrow label's mentions fit its name better than a broad one's. This share is undone."""
    ceiling: float = 0.28
    """Some names fit their best mentions better than others do. This share of that is undone."""
    frequency_weight: float = 0.16
    """Of the log of how common the label's type was when the type model was trained."""

    example_weight: float = 7.0
    example_focus: float = 10.0
    """The higher, the more a label's nearest example counts beside its other examples."""
    name_as_examples: float = 1.2
    """The unlabelled mentions that fit a name best count as this many examples."""
    bare_as_examples: float = 3.3
    """Names with no sentence are unlike real text, so a label's count as this many at most."""
    bare_count_weight: float = 0.4
    """Of the log of that list's length, since a label with many names is a common one."""

    none_logit: float = 3.2
    rival_weight: float = 2.0
    """Of the log probability that a mention has types which no label's examples have."""
    margin: float = 0.8
    """The answer "none" gives way until a label's own examples beat it by this much, on average."""

    text_share_weight: float = 0.36
    """Of the log of a label's share of the user's text."""
    text_cover_weight: float = 1.2
    """Of the log of the share that all the labels have together."""

    doubt: float = 0.09
    """Shared out among all answers, so that no point has an extreme logit."""
    ridge: float = 0.08
    sharpness: float = 1.35
    """Scales the final logits, so that the scores match the accuracy."""


# Most rows from `suggest` are often "none of these", which would take the rare labels' mentions.
_WITH_SAMPLED_ROWS = FastSettings(margin=2.4)
_OTHER_ENCODER = FastSettings(
    parts=(1.0, 0.7, 0.7),
    whitened=64,
    name_weight=14.0,
    name_agreement=0.44,
    breadth=0.37,
    ceiling=0.36,
    frequency_weight=0.07,
    example_weight=9.2,
    example_focus=6.4,
    name_as_examples=3.5,
    none_logit=2.5,
    rival_weight=1.8,
    margin=1.5,
    text_share_weight=0.14,
    text_cover_weight=0.08,
    doubt=0.29,
    ridge=0.006,
    sharpness=2.8,
)
_NO_TYPES = FastSettings(
    parts=(1.0, 0.7, 0.7),
    name_weight=24.0,
    name_agreement=0.2,
    breadth=0.12,
    ceiling=0.12,
    example_weight=8.7,
    example_focus=7.4,
    name_as_examples=0.05,
    none_logit=2.0,
    margin=0.5,
    text_share_weight=0.25,
    text_cover_weight=0.25,
    ridge=0.015,
    sharpness=2.2,
)


def settings_for(evidence: Evidence) -> FastSettings:
    """Another encoder's cosines are lower, and another name model knows less."""
    if evidence.encoder_knows_types:
        is_sampled = evidence.sampled is not None and evidence.sampled.any()
        return _WITH_SAMPLED_ROWS if is_sampled else FastSettings()
    return _OTHER_ENCODER if evidence.types else _NO_TYPES
