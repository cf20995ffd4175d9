"""From scores for tags to entities."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

_PREFIXED = re.compile(r"([BILUES])-(.+)", re.DOTALL)
_FORMS = (
    re.compile(r"(?P<place>[BILUESMW])[-_](?P<label>.+)", re.IGNORECASE),
    re.compile(r"(?P<label>.+)[-_](?P<place>[BILUESMW])", re.IGNORECASE),
)
_SYNONYMS = {"M": "I", "W": "S"}


class TagSet:
    """Tags such as O, B-ORG and I-ORG, in the order of a head's outputs.

    A `strict` set is BIO (IOB2), where I must follow B or I of its label. Otherwise any tag may
    follow any other, which reads IO, IOB1, BILOU and BIOES checkpoints alike.
    `touching` is added to the log score of an entity that starts right after one of its own label,
    and right after one of another.
    """

    def __init__(
        self, tags: Sequence[str], strict: bool, touching: Sequence[float] = (0.0, 0.0)
    ) -> None:
        self.tags, self.strict, self.touching = list(tags), strict, tuple(touching)
        self.outside = self.tags.index("O")
        self._parts = [_split(tag) for tag in tags]
        self.tag_labels = [label for _, label in self._parts]
        self.labels = tuple(sorted({label for _, label in self._parts if label}))

        def penalty(prefix: str, label: str, before: str) -> float:
            if prefix == "I" and label == before:
                return 0.0
            if prefix == "I" and strict:
                return -np.inf
            return touching[label != before] if label and before else 0.0

        self._penalty = np.array(
            [[penalty(*part, before) for before in self.tag_labels] for part in self._parts],
            dtype=np.float32,
        )

    @classmethod
    def bio(cls, labels: Sequence[str]) -> "TagSet":
        return cls(["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")], True)

    @classmethod
    def io(cls, labels: Sequence[str], touching: Sequence[float] = (0.0, 0.0)) -> "TagSet":
        return cls(["O", *(f"I-{label}" for label in labels)], False, touching)

    def decode(self, scores: np.ndarray) -> list[tuple[int, int, str]]:
        """Return (start, end, label) for each entity, from log scores (tokens, tags)."""
        path = scores.argmax(axis=1)
        if self._penalty[path, np.r_[self.outside, path][:-1]].any():
            path = self._best_legal_path(scores)
        entities: list[tuple[int, int, str]] = []
        running = ""
        for position, tag in enumerate(path):
            prefix, label = self._parts[tag]
            if label and label == running and prefix in "ILE":
                entities[-1] = (entities[-1][0], position + 1, label)
            elif label:
                entities.append((position, position + 1, label))
            running = label if prefix in "BI" else ""
        return entities

    def certainty(self, probabilities: np.ndarray, label: str) -> float:
        """An entity's score, from its tokens' `probabilities` (tokens, tags).

        It is the mean for their likeliest tags of this label. A strict set takes those of any
        label, since saved pipelines keep their scores.
        """
        if not self.strict:
            probabilities = probabilities[:, [tag_label == label for tag_label in self.tag_labels]]
        return float(probabilities.max(axis=1).mean())

    def looks_strict(self, scores: np.ndarray) -> bool:
        """Whether the tags are BIO, and `scores` start each of their entities with B."""
        path = scores.argmax(axis=1)
        starts = {self._parts[path[start]][0] for start, _, _ in self.decode(scores)}
        return starts == {"B"} and {prefix for prefix, _ in self._parts} == set("BIO")

    def _best_legal_path(self, scores: np.ndarray) -> np.ndarray:
        back = np.zeros(scores.shape, dtype=np.int64)
        best = scores[0] + self._penalty[:, self.outside]
        for position in range(1, len(scores)):
            candidates = best + self._penalty
            back[position] = candidates.argmax(axis=1)
            best = candidates.max(axis=1) + scores[position]
        path = [best.argmax()]
        for position in range(len(scores) - 1, 0, -1):
            path.append(back[position, path[-1]])
        return np.array(path[::-1])


def standard_tags(tags: Sequence[str]) -> list[str]:
    """A checkpoint's tags in the form B-PER. They may be b-PER, B_PER or PER-B, with M for I."""
    others = [tag for tag in tags if tag.upper() != "O"]
    for form in _FORMS:
        if all(found := [form.fullmatch(tag) for tag in others]):
            parts = ((match["place"].upper(), match["label"]) for match in found if match)
            standard = [f"{_SYNONYMS.get(place, place)}-{label}" for place, label in parts]
            renamed = dict(zip(others, standard, strict=True))
            return [renamed.get(tag, "O") for tag in tags]
    return [tag if tag in others else "O" for tag in tags]


def touching_odds(texts: Sequence[Sequence[str]]) -> tuple[float, float]:
    """`touching` for a TagSet, from each text's BIO tags, where "-" is unknown.

    The first is the log odds of a new entity of the same label against the entity going on, and
    the second those of another label against O. Neither is ever a reward.
    """
    after = Counter(
        (tag[0], tag[2:] == before[2:])
        for tags in texts
        for before, tag in pairwise([*tags, "O"])
        if before not in ("O", "-")
    )
    same = (after["B", True] + 1) / (after["I", True] + 1)
    other = (after["B", False] + 1) / (after["O", False] + 1)
    return min(math.log(same), 0.0), min(math.log(other), 0.0)


def _split(tag: str) -> tuple[str, str]:
    if tag == "O":
        return "O", ""
    match = _PREFIXED.fullmatch(tag)
    return (match[1], match[2]) if match else ("I", tag)
