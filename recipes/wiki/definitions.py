"""A page's types, from its first sentence.

"X is a German rock band" gives "rock band", "band" and, through broader.yml, "organization".
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import yaml

from .passages import Page, without_brackets

PERSON = "person"
_COPULA = re.compile(
    r" (?:is|was|are|were) (?:\w+ly |now |also )?(?:an? |the |\w+ 's |one of |(?=[A-Z]))"
)
_NOUN_PHRASE_END = re.compile(
    r" (?:of|in|on|at|by|for|from|with|to|as|into|near|between|within|along|across|about|under|over"
    r"|during|since|until|after|before|around|among|through|against|off|outside|who|whom|whose"
    r"|which|that|where|when|but|is|was|has|had|its|his|her|their|best|now|not|also|known|born"
    r"|built|held|made|set|written|run|found|led|won|given|sold|shown|spoken|fought|[;:.–-]) "
)
# In "a type of X" and "the second edition of X", the type comes after "of".
_PASSES_ON = re.compile(r"\b(?:type|kind|form|variety|edition|series|group|one|pair|class)$")
_CONJUNCTION = re.compile(r" (?:, and|,|and|or|/) ")
# Words before a noun that make no narrower type of it.
_VAGUE = re.compile(
    r"an?|the|former|professional|retired|current|small|large|major|main|new|old|active|popular"
    r"|first|second|third|\w+th|\S+est|\w+ed|\w+ly|\w+most|one|two|three|four|five|six|nine|ten"
    r"|debut|annual|only|final|last|prominent|leading|defunct|notable|famous|fe?male|amateur"
)
# Words that say nothing of a company's trade, as in "an insurance holding company".
_NO_TRADE = re.compile(
    r"multi-?national|international|global|transnational|holding|public|private|joint-stock|parent"
    r"|stock|liability|independent|national|regional|services?|products|goods|\S+-(?:owned|based)"
    r"|manufacturing|design|commercial|business|type|owner|shops?|stores?"
)
_COMPANY = ("corporation", "conglomerate", "firm", "business", "enterprise", "group", "subsidiary")
# "A manufacturer of cars", and "a company that makes cars".
_WARES = re.compile(
    r" (?:(?<=er )of|(?<=chain )of|speciali[sz]ing in|(?:that|which) (?:\w+s (?:, )?(?:and )?)*?"
    r"(?:makes|made|manufactures|produces|sells|builds|provides)) (?!and|,)(.*)"
)
# People are known for what their definition names first.
_MOST_NOUNS = 3
_LIFE_DATES = re.compile(r"\bborn\b|\bnée\b|\d{4} [-–] (?:\d+ )?[A-Z]\w+ (?:\d+ , )?\d{4}")
_PERSONAL_NAME = re.compile(r"(?!An? |The )[A-Z]\S*(?: \S+)* [A-Z]\S+|X")
_SPELLINGS = {"isation": "ization", "centre": "center", "theatre": "theater", "bour": "bor"}


class Definition(NamedTuple):
    subject: str
    nouns: list[str]
    """The types in broader.yml that the sentence names."""
    narrower: list[str]
    """Those nouns with the word before them, where that says more, as in "rock band"."""
    broader: list[str]
    """Every type above the nouns. The last is the broadest."""


class Taxonomy:
    """The types in broader.yml, kept apart for people and things: a "producer" can be either."""

    def __init__(self) -> None:
        listed = yaml.safe_load(Path(__file__).with_name("broader.yml").read_text(encoding="utf-8"))
        below = {type_name: children.split(", ") for type_name, children in listed.items()}
        self._above: dict[tuple[bool, str], list[str]] = defaultdict(list)

        def descend(type_name: str, path: list[str]) -> None:
            self._above[[type_name, *path][-1] == PERSON, type_name] += path
            for child in below.get(type_name, ()):
                descend(child, [type_name, *path])

        for root in sorted(
            below.keys() - {type_name for children in below.values() for type_name in children}
        ):
            descend(root, [])

    def define(self, page: Page) -> Definition | None:
        sentence = without_brackets(page.sentences[0]) + " "
        if not (copula := _COPULA.search(sentence)):
            return None
        is_person = bool(_LIFE_DATES.search(page.sentences[0])) or any(
            later.startswith(("He ", "She ", "His ")) for later in page.sentences[1:3]
        )
        predicate = sentence[copula.end() :]
        if is_person and not self._nouns(predicate, True):
            # A ship is "she" too, and a character in a story is "he".
            is_person = "born" in page.sentences[0] or not self._nouns(predicate, False)
        elif not is_person and _PERSONAL_NAME.fullmatch(sentence[: copula.start()]):
            # Without life dates or a pronoun, a person shows only in the nouns.
            as_person, as_thing = (
                dict(self._nouns(predicate, for_person)) for for_person in (True, False)
            )
            is_person = len(as_person) > len(as_thing)
        if not (found := self._nouns(predicate, is_person)):
            return Definition(sentence[: copula.start()], [PERSON], [], []) if is_person else None
        # In "a film and music festival", only the last noun says what kind of thing it is.
        root = self._lineage(found[-1][0], is_person)[-1]
        found = [pair for pair in found if self._lineage(pair[0], is_person)[-1] == root]
        nouns = list(dict.fromkeys(noun for noun, _ in found))[:_MOST_NOUNS]
        above = {type_name for noun in nouns for type_name in self._lineage(noun, is_person)[1:]}
        narrower = [phrase for noun, phrase in found if phrase and noun in nouns]
        if "company" in (*nouns, *above):
            narrower += _wares(predicate, nouns[-1])
        return Definition(
            sentence[: copula.start()],
            nouns,
            list(dict.fromkeys(narrower)),
            [*sorted(above - {root}), root],
        )

    def define_phrase(self, phrase: str) -> Definition | None:
        """The types of something that is called a `phrase`, such as "tennis player"."""
        return self.define(Page([""], [f"X is a {phrase} ."]))

    def root_of(self, noun: str, is_person: bool) -> str | None:
        """The broadest type above a listed noun."""
        return self._lineage(noun, is_person)[-1] if (is_person, noun) in self._above else None

    def _nouns(self, predicate: str, is_person: bool) -> list[tuple[str, str]]:
        """Each type with its narrower form. In "an oil and gas company", both parts have one."""
        found: list[tuple[str, str]] = []
        for words in reversed(_noun_phrases(predicate)):
            phrase_types = self._last_noun(words, is_person)
            is_trade = found and "company" in self._lineage(found[0][0], is_person)
            if is_trade and not (
                phrase_types and "company" in self._lineage(phrase_types[0][0], is_person)
            ):
                phrase_types = self._last_noun([*words, found[0][0]], is_person)
            found = phrase_types + found
        return found

    def _lineage(self, noun: str, is_person: bool) -> list[str]:
        return [noun, *self._above[is_person, noun]]

    def _last_noun(self, words: list[str], is_person: bool) -> list[tuple[str, str]]:
        """The type that a phrase ends in, and its narrower form. Empty if it ends in no type."""
        # A verb may end it too, as in "a village located" and "a state occupying the west".
        verbs = [at for at, word in enumerate(words) if word.endswith(("ed", "ing", "ly"))]
        before_article = [at for at in verbs if words[at + 1 : at + 2] in (["the"], ["a"], ["an"])]
        for end in (*before_article, len(words), *verbs):
            before, last = ["", "", *words[:end]][-2:]
            trades = [word for word in words[: end - 1] if not _NO_TRADE.fullmatch(word)]
            for noun in (last, last.removesuffix("s"), re.sub("ies$", "y", last)):
                pair = f"{before} {noun}"
                if (is_person, pair) in self._above:
                    return [(pair, "")]
                if (is_person, noun) in self._above:
                    if noun in _COMPANY or "company" in self._lineage(noun, is_person):
                        before = ["", *trades][-1]
                        pair = f"{before} {'company' if noun in _COMPANY else noun}"
                    says_more = re.fullmatch("[a-z-]{3,}", before) and not _VAGUE.fullmatch(before)
                    return [(noun, pair if says_more else "")]
        return []


def _wares(predicate: str, noun: str) -> list[str]:
    """From "a manufacturer of cars and trucks", "car manufacturer" and "truck manufacturer"."""
    if not (wares := _WARES.search(predicate[:150])):
        return []
    lasts = [words[-1] for words in _noun_phrases(wares[1])[:2] if words]
    usable = [w for w in lasts if re.fullmatch("[a-z]{3,}", w) and not _NO_TRADE.fullmatch(w)]
    return [
        f"{re.sub('(?<![sc])s$', '', w)} {'company' if noun in _COMPANY else noun}" for w in usable
    ]


def _noun_phrases(text: str) -> list[list[str]]:
    for british, american in _SPELLINGS.items():
        text = text.replace(british, american)
    phrase, rest = _cut(text)
    if _PASSES_ON.search(phrase) and rest.startswith(" of "):
        phrase = f"{phrase} , {_cut(rest.removeprefix(' of '))[0]}"
    return [part.split() for part in _CONJUNCTION.split(phrase.removesuffix(" ,"))]


def _cut(text: str) -> tuple[str, str]:
    end = _NOUN_PHRASE_END.search(text)
    return (text[: end.start()], text[end.start() :]) if end else (text.strip(), "")
