"""How often each name is used in the text, with a few of the places."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from spacy_c2f.data.name_forms import name_key, without_titles

from ..wiki.definitions import Taxonomy
from ..wiki.exclusion import Excluded

_CAPITALISED = r"[A-ZÀ-ÞŠŽŁ][^ ]*"
_RUN = re.compile(
    rf"(?<= ){_CAPITALISED}(?: (?:(?:de|del|della|van|von|der|da|di|du|la|&) )*{_CAPITALISED})*"
)
_JOINED = re.compile(rf" (?:of|for) (?:the )?{_CAPITALISED}(?: {_CAPITALISED})*")
_PLACES, _AROUND = 3, 5


class Reading(NamedTuple):
    """Words for the encoder, and the place of a name in them."""

    words: tuple[str, ...]
    start: int
    end: int


class Usage:
    """Counts names, which are runs of capitalised words. A sentence's first word is skipped."""

    def __init__(self, paragraphs: Iterable[Sequence[str]]) -> None:
        self.counts = Counter[str]()
        """By key, how many paragraphs have the name."""
        self._places: dict[str, list[tuple[bool, str, int, int]]] = defaultdict(list)
        key_of, taxonomy = cache(lambda run: without_titles(name_key(run))), Taxonomy()
        is_type = cache(lambda word: taxonomy.root_of(word, True) or taxonomy.root_of(word, False))
        for sentences in paragraphs:
            seen = set()
            for sentence in sentences:
                for run in _RUN.finditer(sentence):
                    start, end = run.span()
                    before = sentence[sentence.rfind(" ", 0, start - 1) + 1 : start - 1]
                    if before[:1].isupper() and before not in ("The", "In", "On", "By", "With"):
                        continue  # the rest of a name that opens the sentence
                    longer = _JOINED.match(sentence, end)
                    for last in (end, longer.end()) if longer else (end,):
                        if (key := key_of(sentence[start:last])) not in seen:
                            seen.add(key)
                            is_part = bool(longer) and last == end
                            if not is_part:
                                self._keep(key, (bool(is_type(before)), sentence, start, last))
            self.counts.update(seen)

    def _keep(self, key: str, place: tuple[bool, str, int, int]) -> None:
        """Keep a few places for each name, preferring those after a type, as in "the poet X"."""
        places = self._places[key]
        if len(places) < _PLACES:
            places.append(place)
        elif place[0] and not min(places)[0]:
            places[places.index(min(places))] = place

    def is_introduced(self, key: str) -> bool:
        return any(place[0] for place in self._places.get(key, ()))

    def readings(self, key: str, measured: Excluded) -> list[Reading]:
        found = []
        for _, sentence, start, end in sorted(self._places.get(key, ()), reverse=True):
            if sentence not in measured:
                before, name = sentence[:start].split()[-_AROUND:], sentence[start:end].split()
                words = (*before, *name, *sentence[end:].split()[:_AROUND])
                found.append(Reading(words, len(before), len(before) + len(name)))
        return found
