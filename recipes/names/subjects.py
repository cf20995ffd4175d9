"""The things that the table knows: each with its names, its fame, and text that says what it is."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from spacy_c2f.data.name_forms import name_key
from spacy_c2f.model.name_table.consulting import STRANGER
from spacy_c2f.model.name_table.table import MOST_FAME, Form

from ..wiki.definitions import PERSON, Definition, Taxonomy
from ..wiki.exclusion import Excluded
from ..wiki.passages import Page, tokenise, without_brackets
from ..wiki.sources import described
from ..wiki.statements import BROAD
from .forms import Shortener, defined_names, surname, title_names
from .usage import Reading, Usage
from .wiki import Wiki

_COPULA = re.compile(r" (?:is|was|are|were) ")
_NATIONALITY = re.compile(r"^an? (?:[A-Z]\S* )+(?=[a-z])")
_TAIL = re.compile(
    r" (?:(?:based|headquartered|located|situated|founded|formed|born|released|directed|written)\b"
    r"|(?<=[a-z]{3} )(?:in|from|by|at|on|for) (?:the )?[A-Z0-9]|\.).*"
)
_NO_SUBJECT = re.compile(r"List of |\w+:\S|\d+(?:s| BC|[–-]\d+ .*)?$|.*\(disambiguation\)")
_PREDICATE_WORDS, _VAGUE_WORDS = 14, 24
# A name with no page needs this many uses, unless one of them says what it is.
_LEAST_USES = 4
# From this fame, a person is known by their surname, and a company by one of its words.
_WELL_KNOWN = 2
# How much of a subject's renown goes with each form of its name.
_CLAIM = {Form.TITLE: 1.0, Form.QUALIFIED: 0.7, Form.LISTED: 1.0, Form.MENTIONED: 1.0}
_OTHER_CLAIM = 0.2


@dataclass
class Subject:
    names: dict[str, Form] = field(default_factory=dict)
    """Its names, the main one first."""
    links: Counter[str] = field(default_factory=Counter)
    """How many links to its page have each text."""
    predicates: list[tuple[str, Definition | None]] = field(default_factory=list)
    """What each source says that it is, from the verb on, and the types that a rule finds there."""
    uses: list[Reading] = field(default_factory=list)
    """Places where a text has its name, if no source says what it is."""
    definitions: list[Definition] = field(default_factory=list)
    renown: float = 0.0
    """About how many paragraphs mention it."""
    fame: int = 0
    """From 0 to MOST_FAME, by its rank in renown. Ranks depend little on the size of the dump."""

    @property
    def name(self) -> str:
        return next(iter(self.names))

    @property
    def root(self) -> str:
        """Its broadest type, if a rule found one."""
        return next(
            ((definition.broader or definition.nouns)[-1] for definition in self.definitions), ""
        )

    def claim(self, name: str) -> float:
        """About how many paragraphs call it by this name."""
        claim = self.renown * _CLAIM.get(self.names[name], _OTHER_CLAIM)
        # A link's text may be anything, such as a tournament's sponsor.
        return min(claim, self.links[name]) if name in self.links else claim

    def call(self, names: Iterator[tuple[str, Form]]) -> None:
        for name, form in names:
            self.names.setdefault(name, form)

    def learn(self, page: Page, taxonomy: Taxonomy) -> None:
        definition = taxonomy.define(page)
        self.definitions += [definition] if definition else []
        sentence = without_brackets(page.sentences[0])
        if copula := _COPULA.search(sentence):
            following = " ".join(page.sentences[1:2])
            self.predicates.append((f"{sentence[copula.end() :]} {following}", definition))

    @property
    def readings(self) -> list[Reading]:
        """The texts that give its vector. Encoding takes time, so better known subjects get more.

        A clear definition is read with a placeholder name, so that equal ones are read once.
        """
        clear = [
            (text, definition)
            for text, definition in self.predicates
            if definition and _is_clear(definition)
        ]
        is_known, name = self.fame >= _WELL_KNOWN, tokenise(self.name)
        said = [
            _TAIL.sub("", _NATIONALITY.sub("a ", text)) if is_known else _summary(definition)
            for text, definition in clear
        ] or [_TAIL.sub("", text) for text, _ in self.predicates[: not is_known]]
        size = _PREDICATE_WORDS if is_known else _PREDICATE_WORDS // 2
        found = [Reading((STRANGER, "is", *text.split()[:size], "."), 0, 1) for text in said]
        found += [
            Reading((*name, "is", *text.split()[:_VAGUE_WORDS]), 0, len(name))
            for text, _ in self.predicates[: 2 * (is_known and not clear)]
        ]
        return found or self.uses[: 3 if is_known else 1]


def _is_clear(definition: Definition) -> bool:
    return not BROAD.issuperset((*definition.nouns, *definition.narrower))


def _summary(definition: Definition) -> str:
    narrower = [phrase for phrase in definition.narrower if phrase.endswith(definition.nouns[0])]
    return "a " + " and ".join([*narrower[:2], *definition.nouns[bool(narrower) :]][:2])


def find_subjects(wiki: Wiki, measured: Excluded, most: int) -> list[Subject]:
    """At most `most` subjects, the best known first."""
    usage = Usage([*(page.sentences for page in wiki.pages), *wiki.bodies])
    subjects = _of_pages(wiki, measured)
    _count_uses(subjects, usage)
    for subject in subjects:
        if not subject.predicates and subject.names[subject.name] == Form.TITLE:
            subject.uses = usage.readings(name_key(subject.name), measured)
    subjects = [candidate for candidate in subjects if candidate.predicates or candidate.uses]
    subjects += _of_lists(wiki.listed, subjects, usage)
    subjects = _ranked(subjects)
    _add_short_names(subjects)
    return _ranked([*subjects, *_without_pages(subjects, usage, measured)])[:most]


def _of_pages(wiki: Wiki, measured: Excluded) -> list[Subject]:
    by_title: dict[str, Subject] = {}
    taxonomy, subjects = Taxonomy(), []
    for page in wiki.pages:
        # Of the titles and redirects, take the one with the fewest words missing from the opening.
        opening = set(page.sentences[0].split()[:12])
        title = min(page.titles, key=lambda t: len(set(tokenise(without_brackets(t))) - opening))
        if _NO_SUBJECT.match(title) or not without_brackets(title).strip():
            continue
        if not (subject := next((by_title[t] for t in page.titles if t in by_title), None)):
            subjects.append(subject := Subject())
            subject.call(title_names(title))
        for other in page.titles:
            by_title.setdefault(other, subject)
            subject.call((name, Form.ALIAS) for name, _ in title_names(other))
        subject.call(defined_names(page.sentences[0]))
        if sentences := list(
            takewhile(lambda sentence: sentence not in measured, page.sentences[:3])
        ):
            subject.learn(Page(page.titles, sentences), taxonomy)
        if not subject.predicates and title.endswith(")"):
            subject.learn(described(title, title[:-1].rpartition("(")[2]), taxonomy)
        # Copies of Wikipedia hold only some pages, so a better known subject is in more of them. It
        # also has a longer lead.
        subject.renown += 1 + len(page.sentences) / 4
    for name, title in wiki.links:
        if linked := by_title.get(title[:1].upper() + title[1:]):
            linked.renown += 1
            if name.count(" ") < 6 and any(map(str.isalpha, name)):
                linked.links[name] += 1
    return subjects


def _count_uses(subjects: Sequence[Subject], usage: Usage) -> None:
    """Add each name's uses to the renown of its subjects. One whose title it is gets most."""
    holders: dict[str, dict[int, float]] = defaultdict(dict)
    for index, subject in enumerate(subjects):
        for name, form in subject.names.items():
            claim = subject.renown * (10 if form == Form.TITLE else 1)
            holders[name_key(name)].setdefault(index, claim)
    for key, claims in holders.items():
        # A one-word name may also belong to something with no page here, so hold a share back.
        total = sum(claims.values()) + 5 * (" " not in key)
        for index, claim in claims.items():
            subjects[index].renown += usage.counts[key] * claim / total


def _of_lists(pages: Sequence[Page], known: Sequence[Subject], usage: Usage) -> list[Subject]:
    """New subjects for brands and companies. One that has a page adds to that subject instead."""
    taxonomy, by_key = Taxonomy(), dict[str, Subject]()
    titles = {name_key(s.name): s for s in _ranked(known)[::-1] if s.root == "organization"}
    others = Counter(name_key(s.name) for s in known)
    for page in pages:
        name = without_brackets(page.titles[0])
        if key := name_key(name):
            renown = 1 + usage.counts[key] / (1 + 10 * others[key])
            subject = titles.get(key) or by_key.setdefault(
                key, Subject({name: Form.LISTED}, renown=renown)
            )
            # Such names are commoner in news than in an encyclopedia.
            subject.renown += 2
            subject.learn(page, taxonomy)
    return [listed for listed in by_key.values() if listed.predicates]


def _add_short_names(subjects: Sequence[Subject]) -> None:
    organizations = [subject for subject in subjects if subject.root == "organization"]
    shorten = Shortener(subject.name for subject in organizations)
    for subject in organizations:
        subject.call(shorten(subject.name, subject.fame >= _WELL_KNOWN))
    for subject in subjects:
        if subject.root == PERSON and subject.fame >= _WELL_KNOWN:
            subject.call(surname(subject.name))
        subject.links = Counter(
            {name: n for name, n in subject.links.items() if name not in subject.names}
        )
        subject.call((name, Form.ALIAS) for name in subject.links)


def _without_pages(known: Sequence[Subject], usage: Usage, measured: Excluded) -> Iterator[Subject]:
    keys = {name_key(name) for subject in known for name in subject.names}
    for key, count in usage.counts.items():
        is_told = count >= _LEAST_USES or (" " in key and usage.is_introduced(key))
        if is_told and key not in keys and (readings := usage.readings(key, measured)):
            words, start, end = readings[0]
            yield Subject({" ".join(words[start:end]): Form.MENTIONED}, uses=readings, renown=count)


def _ranked(subjects: Sequence[Subject]) -> list[Subject]:
    ranked = sorted(subjects, key=lambda candidate: (-candidate.renown, candidate.name))
    for rank, subject in enumerate(ranked):
        subject.fame = max(round(MOST_FAME - 1.15 * math.log2(1 + rank / 40)), 0)
    return ranked
