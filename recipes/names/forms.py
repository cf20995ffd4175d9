"""The names that a thing goes by, from its title and its first sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from spacy_c2f.model.name_table.table import Form

from ..wiki.passages import tokenise, without_brackets

Named = tuple[str, Form]

_OPENING = re.compile(r".*?(?= (?:is|was|are|were) |$)")
_NAME = r"[A-Z0-9À-Þ][^ ]*(?: (?:(?:of|de|the|for|van|von|&) )*[A-Z0-9À-Þ][^ ]*)*"
_ALSO = re.compile(
    rf"(?:^|\b(?:as|called|or|simply|abbreviated|to|formerly) (?:the |\" )?)(?:The )?({_NAME})"
)
_ACRONYM = re.compile(r"(?<= )(?:[A-Z][A-Za-z]?[A-Z]{1,5}|(?:[A-Z]\.){2,4})(?= [);,/]| or )")
_CODES = re.compile(r"\b(?:IATA|ICAO|ISO|code|NYSE|NASDAQ|IPA)\b")
_SMALL_WORDS = frozenset(["of", "de", "the", "for", "and", "&", ",", "-", "."])
_PARTICLES = frozenset(["de", "van", "von", "der", "da", "di", "du", "le", "la", "bin", "al"])
# A word that this many organisations have in their names does not tell one from another.
_GENERIC = 40


def title_names(title: str) -> Iterator[Named]:
    name = without_brackets(title)
    yield name, Form.TITLE if name == title else Form.QUALIFIED
    if ", " in name:
        yield name.partition(", ")[0], Form.QUALIFIED


def defined_names(sentence: str) -> Iterator[Named]:
    """The names that a definition gives before its verb: "X, also known as Y (Z), is"."""
    opening = _OPENING.match(sentence)
    if opening and opening.end() < len(sentence):
        yield from ((name, Form.ALIAS) for name in _ALSO.findall(opening[0]) if name[1:].strip("."))
        if not _CODES.search(opening[0]):
            yield from ((name, Form.ACRONYM) for name in _ACRONYM.findall(opening[0] + " "))


def surname(name: str) -> Iterator[Named]:
    words = [word for word in name.split() if word.rstrip(".") not in ("Jr", "Sr")]
    if 1 < len(words) < 5 and "of" not in words and words[-1].istitle():
        yield words[-1], Form.SURNAME
        if words[-2].lower() in _PARTICLES:
            yield " ".join(words[-2:]), Form.SURNAME


class Shortener:
    """Learns from the names of organisations which words many of them have."""

    def __init__(self, names: Iterable[str]) -> None:
        counts = Counter(word for name in names for word in set(self._words(name)))
        self._generic = {word for word, count in counts.items() if count >= _GENERIC}
        self._generic |= _SMALL_WORDS

    @staticmethod
    def _words(name: str) -> list[str]:
        return [word.replace(".", "") or word for word in tokenise(name)]

    def __call__(self, name: str, is_famous: bool) -> Iterator[Named]:
        """The name without generic words at its ends. If famous, also single words and initials."""
        words = self._words(name)
        distinctive = [at for at, word in enumerate(words) if word not in self._generic]
        if len(words) > 6:
            return
        # If every word is generic, as in "Real Madrid CF", only the last word may be dropped, and
        # the first if it has under four letters.
        first, last = (
            (distinctive[0], distinctive[-1])
            if distinctive
            else (len(words[0]) < 4, len(words) - 2)
        )
        for start in range(first + 1):
            for end in range(last + 1, len(words) + 1):
                part = words[start:end]
                is_whole = part and not {part[0], part[-1]} & _SMALL_WORDS
                if is_whole and len(part) < len(words) and (distinctive or len(part) > 1):
                    yield " ".join(part), Form.SHORT
        if words[1:2] == ["of"] and len(words) == 3:
            yield f"{words[2]} {words[0]}", Form.SHORT
        if is_famous:
            yield from ((words[at], Form.SHORT) for at in distinctive if len(words[at]) > 2)
            if len(initials := [word[0] for word in words if word.istitle()]) > 2:
                yield "".join(initials), Form.ACRONYM
