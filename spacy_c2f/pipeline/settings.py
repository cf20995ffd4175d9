"""The components' settings, as a config or `refine` gives them."""

from dataclasses import dataclass

from ..errors import C2FError


@dataclass(frozen=True)
class CoarseSettings:
    clusters: int
    warmup_epochs: int
    memory_mentions: int
    memory_prototypes: int | None
    name_model: str | None
    seed: int


def check_method(method: str) -> None:
    if method not in ("fast", "finetune"):
        raise C2FError(f"There is no method '{method}'. Use fast or finetune.")


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise C2FError(f"The threshold is {threshold}. Give a probability, from 0 to 1.")
