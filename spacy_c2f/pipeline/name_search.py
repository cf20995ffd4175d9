"""Finds the known names of new labels in a text."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy.tokens import Doc, Span

from ..data.name_forms import clean_name, unaccented
from ..model.finder import Stretch
from ..model.known_names import Entry, KnownNames


class NameSearch:
    """A name in lower case matches any case. One with capitals needs them: "aids" is not AIDS.

    Only a name with capitals also matches without its accents: "rose" is not rosé.
    """

    def __init__(self, names: KnownNames) -> None:
        self.names = names
        self._entries: dict[str, list[Entry]] = {}
        for entry in names:
            self._entries.setdefault(_joined(entry[0]).casefold(), []).append(entry)
        self._keys = sorted(self._entries)

    def find(self, span: Span) -> Entry | None:
        """The known name that the span matches. Of several, the one with the most capitals."""
        written = _joined(span.text)
        matching = [
            (name, label)
            for name, label in self._entries.get(written.casefold(), ())
            if all(a == b or not a.isupper() for a, b in zip(_joined(name), written, strict=False))
            and not (name.islower() and _accents(name) != _accents(span.text))
            # "me at" is not "meat", and "away" is not "a way".
            and _breaks([span.text]) <= _breaks([name]) <= _breaks([token.text for token in span])
        ]
        return min(matching, default=None)

    def search(self, doc: Doc) -> Iterator[Stretch]:
        """Every match, also those that overlap. An entity may add "the" or a possessive."""
        if not self._keys:
            return
        words = [_joined(token.text).casefold() for token in doc]
        for start, key in enumerate(words):
            end = start + 1
            while key and self._opens_a_name(key):
                if words[end - 1] and (entry := self.find(doc[start:end])):
                    yield Stretch(start, end, entry[1], 1.0)
                if end == len(words) or doc[end].text.count("\n") > 1:
                    break
                key, end = key + words[end], end + 1
        for entity in doc.ents:
            if len(labels := {label for _, label in self.names.matches(entity.text)}) == 1:
                yield Stretch(entity.start, entity.end, labels.pop(), 1.0)

    def _opens_a_name(self, key: str) -> bool:
        at = bisect_left(self._keys, key)
        return at < len(self._keys) and self._keys[at].startswith(key)


def _joined(text: str) -> str:
    return unaccented(clean_name(text)).replace(" ", "")


def _accents(text: str) -> set[str]:
    letters = set(filter(str.isalpha, clean_name(text).lower()))
    return letters - set(unaccented("".join(letters)))


def _breaks(texts: Sequence[str]) -> set[int]:
    """Where, in the `_joined` texts, a space parts two letters or two digits.

    A hyphen counts as a space. Other spaces do not count, so "AT & T" finds "AT&T".
    """
    found, at = set(), 0
    for word, following in pairwise(unaccented(clean_name(" ".join(texts))).split()):
        at += len(word)
        if (pair := word[-1] + following[0]).isalpha() or pair.isdecimal():
            found.add(at)
    return found
