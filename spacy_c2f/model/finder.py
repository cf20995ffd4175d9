"""A trained prototype network, and how its answers for tokens become spans."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from .alignment import TokenVectors
from .cosine import PrototypeNetwork
from .tags import TagSet

_TINY = 1e-20


class Stretch(NamedTuple):
    """A span by token offsets. Its score is the mean probability of its label."""

    start: int
    end: int
    label: str
    score: float


def token_features(vectors: TokenVectors, frozen: bool) -> torch.Tensor:
    """(tokens, width). A frozen encoder's last layer serves another task, so use its middle one."""
    return vectors.layers[:, 0] if frozen else vectors.first


@dataclass(frozen=True, eq=False)
class Finder:
    """The network has a prototype for each of the `tags`, then for each of the `mined` classes."""

    network: PrototypeNetwork
    tags: Sequence[str]
    """O first."""
    mined: Sequence[str]
    gives: dict[str, str]
    """The entity label for a tag's label, or for a mined class. Any other counts as O."""
    base: Sequence[str]
    """The labels that were learned from a corpus, and not from a few examples."""
    reach: float
    """An entity extends over an adjacent token whose log odds against O are above minus this."""
    fingerprint: str
    """Of the encoder. Empty if that is the component's own."""
    listed: bool = False
    """Whether `mine` has shown the user its classes."""
    touching: Sequence[float] = (0.0, 0.0)
    """See TagSet. A few examples cannot show whether a name's second word starts another."""

    @torch.no_grad()
    def read(self, encoded: Sequence[TokenVectors]) -> np.ndarray:
        """Probabilities (tokens, prototypes) for the passages in a row. A blank token's are 0."""
        frozen, device = bool(self.network.whitening), self.network.scale.device
        features = torch.cat([token_features(vectors, frozen) for vectors in encoded]).to(device)
        visible = torch.cat([vectors.sizes for vectors in encoded]).to(device) > 0
        found = self.network.probabilities(self.network.prepare(features))
        return (found * visible[:, None]).cpu().numpy()

    def entities(self, probabilities: np.ndarray, claimed: np.ndarray) -> list[Stretch]:
        """The entities among a text's tokens that are not `claimed`, named classes included."""
        columns = [
            column for column, tag in enumerate(self.tags) if column and tag[2:] in self.gives
        ]
        found = _decode(self._given_tags, columns, probabilities, claimed, self.reach)
        if self.gives.keys() & set(self.mined):
            mined = self.mined_spans(probabilities, with_spans(claimed, found))
            found += [span for span in mined if span.label in self.gives]
        return [span._replace(label=self.gives[span.label]) for span in found]

    def mined_spans(self, probabilities: np.ndarray, claimed: np.ndarray) -> list[Stretch]:
        """Neighbours of one mined class are one span (MUCO 3.2.3)."""
        columns = list(range(len(self.tags), probabilities.shape[1]))
        return _decode(self._mined_tags, columns, probabilities, claimed, 0.0)

    @cached_property
    def _given_tags(self) -> TagSet:
        tags = [tag for tag in self.tags[1:] if tag[2:] in self.gives]
        return TagSet(["O", *tags], any(tag.startswith("B-") for tag in tags), self.touching)

    @cached_property
    def _mined_tags(self) -> TagSet:
        return TagSet.io(self.mined)


def mining_finder(finders: Sequence[Finder]) -> Finder | None:
    """The finder whose mined classes go to `doc.spans`.

    Of those with such classes, it is the last that `mine` listed, or else the last.
    """
    mining = (finder for finder in reversed(finders) if finder.mined)
    return max(mining, key=lambda finder: finder.listed, default=None)


def with_spans(claimed: np.ndarray, spans: Sequence[Stretch]) -> np.ndarray:
    claimed = claimed.copy()
    for span in spans:
        claimed[span.start : span.end] = True
    return claimed


def _decode(
    tags: TagSet, columns: list[int], probabilities: np.ndarray, claimed: np.ndarray, reach: float
) -> list[Stretch]:
    """`columns` has the column of each tag but O. O gets the remaining probability."""
    # Blank tokens take no tag: a span may hold one, but never starts or ends on one.
    visible = np.flatnonzero(probabilities.any(axis=1) | claimed)
    if not columns or not len(visible):
        return []
    tag_probs = probabilities[visible][:, columns] * ~claimed[visible, None]
    outside_probs = (1 - tag_probs.sum(axis=1, keepdims=True)).clip(min=0)
    scores = np.log(np.hstack([outside_probs * np.exp(-reach), tag_probs]) + _TINY)
    scores[claimed[visible], 1:] = -np.inf
    found = []
    for start, end, label in tags.decode(scores):
        label_probs = tag_probs[start:end, [tag[2:] == label for tag in tags.tags[1:]]].sum(axis=1)
        if not reach or (label_probs > outside_probs[start:end, 0]).any():
            place = int(visible[start]), int(visible[end - 1]) + 1
            found.append(Stretch(*place, label, min(float(label_probs.mean()), 1.0)))
    return found
