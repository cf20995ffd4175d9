"""From scores for tags to entities."""

import re
from collections.abc import Sequence

import numpy as np

_PREFIXED = re.compile(r"([BILUES])-(.+)", re.DOTALL)


class TagSet:
    """Tags such as O, B-ORG and I-ORG, in the order of a head's outputs.

    A `strict` set is BIO (IOB2), where I must follow B or I of its label. Otherwise each token
    takes its best tag, which reads IO, IOB1, BILOU and BIOES checkpoints alike.
    """

    def __init__(self, tags: Sequence[str], strict: bool) -> None:
        self.tags, self.strict = list(tags), strict
        self.outside = self.tags.index("O")
        self._parts = [_split(tag) for tag in tags]
        self.tag_labels = [label for _, label in self._parts]
        self.labels = tuple(sorted({label for _, label in self._parts if label}))
        self._penalty = np.array(
            [
                [-np.inf if prefix == "I" and label != before else 0 for _, before in self._parts]
                for prefix, label in self._parts
            ],
            dtype=np.float32,
        )

    @classmethod
    def bio(cls, labels: Sequence[str]) -> "TagSet":
        return cls(["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")], True)

    @classmethod
    def io(cls, labels: Sequence[str]) -> "TagSet":
        return cls(["O", *(f"I-{label}" for label in labels)], False)

    def decode(self, scores: np.ndarray) -> list[tuple[int, int, str]]:
        """Return (start, end, label) for each entity, from log scores (tokens, tags)."""
        path = scores.argmax(axis=1)
        if self.strict and np.isinf(self._penalty[path, np.r_[self.outside, path][:-1]]).any():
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


def _split(tag: str) -> tuple[str, str]:
    if tag == "O":
        return "O", ""
    match = _PREFIXED.fullmatch(tag)
    return (match[1], match[2]) if match else ("I", tag)
