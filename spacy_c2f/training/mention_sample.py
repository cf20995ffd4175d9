"""A capped, seeded sample of a corpus's mentions."""

import hashlib
import heapq

from spacy.tokens import Span

MentionKey = tuple[bytes, int, int]


def text_key(text: str, seed: int) -> bytes:
    return hashlib.blake2b(f"{seed}:{text}".encode(), digest_size=8).digest()


class MentionSample:
    """For each label, the `cap` mentions whose texts hash lowest.

    So the order of adding does not matter, and labels draw on the same few texts.
    """

    def __init__(self, cap: int) -> None:
        self._cap = cap
        self._by_label: dict[str, dict[MentionKey, Span]] = {}

    def add(self, key: MentionKey, mention: Span) -> None:
        held = self._by_label.setdefault(mention.label_, {})
        held.setdefault(key, mention)
        if len(held) > 2 * self._cap:
            self._by_label[mention.label_] = self._lowest(held)

    def mentions(self) -> dict[MentionKey, Span]:
        return {
            key: mention
            for label in sorted(self._by_label)
            for key, mention in self._lowest(self._by_label[label]).items()
        }

    def _lowest(self, held: dict[MentionKey, Span]) -> dict[MentionKey, Span]:
        return {key: held[key] for key in heapq.nsmallest(self._cap, held)}
