"""First-order MAML (Finn et al. 2017): weights from which a few steps learn a new label."""

from collections.abc import Callable, Sequence
from itertools import repeat

from spacy.tokens import Doc

from spacy_c2f.training.loop import AdamW, take_steps

from .bert import LinearTagger
from .network import RATE, Episode, Network, Tagger, episodes

_EPISODES, _INNER_STEPS, _FINAL_STEPS = 200, 5, 20


def meta_gradient(inner: AdamW, adapt: Callable[[], None], backward: Callable[[], float]) -> float:
    """Adapt, take the queries' gradient, then restore the weights and keep that gradient."""
    with inner.trial():
        adapt()
        return backward()


def maml(network: Network, base: Sequence[Doc], labels: Sequence[str], shots: int) -> Tagger:
    tagger = LinearTagger(network, len(labels))

    def backward(episode: Episode) -> float:
        return meta_gradient(
            tagger.optimizer,
            lambda: tagger.adapt(episode.support, episode.labels, _INNER_STEPS),
            lambda: tagger.backward(episode.queries, episode.labels),
        )

    outer, drawn = (
        network.optimizer(list(tagger.head.parameters())),
        episodes(base, len(labels), shots),
    )
    take_steps("MAML", _EPISODES, drawn, backward, outer, repeat(RATE))
    return tagger.as_tagger(labels, _FINAL_STEPS)
