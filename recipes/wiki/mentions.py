"""Finds the mentions of typed pages in the passages, which have no links."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .definitions import PERSON, Definition
from .passages import Page, Words, title_words

# "( EU )" and "( U.S. or US )"
_ACRONYM = re.compile(r"(?<= )(?:[A-Z][A-Za-z]?[A-Z]{1,5}|(?:[A-Z]\.){2,4})(?= [);,/]| or )")
_JOINERS = frozenset(["of", "de", "del", "van", "von", "da", "di", "du", "la", "&"])
_IS = ("is", "was", "are", "were")
_LONGEST_NAME, _COMMON_WORD = 8, 1000


class Mention(NamedTuple):
    start: int
    end: int
    page: int


class Sentence(NamedTuple):
    words: Words
    mentions: list[Mention]


class MentionFinder:
    def __init__(self, pages: Sequence[Page], definitions: Sequence[Definition | None]) -> None:
        self._pages, self._definitions = pages, definitions
        # A sentence's first word is capitalised whatever it is, so it is not counted.
        self._counts = Counter(w for p in pages for s in p.sentences for w in s.split()[1:])
        self.names = [self._names_of(page) for page in range(len(pages))]
        """Each page's names, the main one first."""
        owners: dict[Words, set[int]] = defaultdict(set)
        for page, passage in enumerate(pages):
            for name in (*self.names[page], *map(title_words, passage.titles)):
                owners[name].add(page)
        self._owner = {
            name: self._likeliest(name, candidates) for name, candidates in owners.items()
        }
        self._first_words = {name[0] for name in self._owner if name}

    def _names_of(self, page: int) -> list[Words]:
        """The titles whose words are all in the first sentence's subject, and its acronyms."""
        definition, passage = self._definitions[page], self._pages[page]
        if definition is None:
            return []
        subject = set(definition.subject.lower().split())
        names = []
        for words in map(title_words, passage.titles):
            words = words[: words.index(",")] if "," in words[1:] else words
            # A redirect may lead to a page on something else, such as a singer's band.
            if 0 < len(words) <= _LONGEST_NAME and {w.lower() for w in words} <= subject:
                names.append(words)
        names = [
            self._as_written(name, passage)
            for name in sorted(set(names), key=lambda n: (len(n), n))
        ]
        if names and PERSON not in definition.broader:
            opening = re.split(f" (?:{'|'.join(_IS)}) ", passage.sentences[0])[0] + " "
            initials = {name[0][0] for name in names if len(name) > 1}
            if not re.search(r"\b(IATA|ISO|code)\b", opening):
                names += [(a,) for a in _ACRONYM.findall(opening) if a[0] in initials]
        return list(dict.fromkeys(names))

    def _as_written(self, name: Words, page: Page) -> Words:
        """The name in lower case if it is a common noun, so "Rock music" becomes "rock music"."""
        lower = (name[0].lower(), *name[1:])
        is_term = " ".join(lower).islower() and f" {' '.join(lower)} " in " ".join(page.sentences)
        return lower if is_term and self._counts[lower[0]] > self._counts[name[0]] else name

    def _likeliest(self, name: Words, pages: set[int]) -> int | None:
        """The page that a name means elsewhere. None if that is unsure, or has no type."""
        titled = [
            p for p in pages if " ".join(name).lower() in map(str.lower, self._pages[p].titles)
        ]
        is_acronym = len(name) == 1 and name[0].isupper()
        if not titled and not is_acronym and (len(pages) > 1 or len(name) == 1):
            return None
        # A subject that is better known has a longer passage.
        page = max(titled or sorted(pages), key=lambda p: len(self._pages[p].sentences))
        is_plain_word = len(name) == 1 and name[0].istitle() and self._is_plain(name[0])
        # The commonest words, such as "year" and "second", have too many senses.
        is_vague = len(name) == 1 and name[0].islower() and self._counts[name[0]] > _COMMON_WORD
        return page if name in self.names[page] and not (is_plain_word or is_vague) else None

    def _is_plain(self, word: str) -> bool:
        """Whether a capitalised word is often written in lower case, and so no name."""
        return self._counts[word.lower()] > 0.2 * self._counts[word]

    def sentences(self, page: int) -> Iterator[Sentence]:
        """The page's sentences with a mention. The definition's subject is skipped as too easy."""
        page_names = self.own_names(page)
        for number, sentence in enumerate(self._pages[page].sentences):
            words = tuple(sentence.split())
            if number:
                words = self._with_subject(words, page, number)
            first = 0 if number else next((i for i, w in enumerate(words) if w in _IS), 0)
            found = [m for m in self.mentions_in(words, page_names, page) if m.start >= first]
            if found:
                yield Sentence(words, found)

    def own_names(self, page: int) -> set[Words]:
        """The names that mean this page within it. For a person, the surname alone is one."""
        names, definition = self.names[page], self._definitions[page]
        is_person = definition and PERSON in (*definition.nouns, *definition.broader)
        surnames = [
            name[-1:] for name in names if is_person and name[-1].isalpha() and "of" not in name
        ]
        return {*names, *surnames}

    def _with_subject(self, words: Words, page: int, number: int) -> Words:
        """Put one of the page's names in place of an opening "He", "It" or "The company"."""
        names, definition = sorted(self.own_names(page)), self._definitions[page]
        if not names or not definition or len(words) < 4:
            return words
        is_person = PERSON in (*definition.nouns, *definition.broader)
        name = names[(page + number) % len(names)]
        if words[0] in (("He", "She") if is_person else ("It",)):
            return (*name, *words[1:])
        if words[0] == "The" and words[1] in definition.nouns and words[2].endswith(("s", "ed")):
            return (*name, *words[2:])
        return words

    def mentions_in(self, words: Words, page_names: set[Words], page: int) -> Iterator[Mention]:
        """The longest name at each place. Any of `page_names` always means `page`."""
        first_words, start = {name[0] for name in page_names}, 0
        while start < len(words):
            size = 1
            if words[start] in self._first_words or words[start] in first_words:
                for size in range(min(_LONGEST_NAME, len(words) - start), 0, -1):
                    name = words[start : start + size]
                    if name in page_names or name in self._owner:
                        owner = page if name in page_names else self._owner[name]
                        if owner is not None and self._is_whole(words, start, start + size):
                            yield Mention(start, start + size, owner)
                        break
            start += size

    def _is_whole(self, words: Words, start: int, end: int) -> bool:
        """False for a part of a longer name, such as "York" in "Duke of York"."""
        earlier, before = ("", "", *words[:start])[-2:]
        after, later = (*words[end:], "", "")[:2]
        if words[start].islower():
            return True
        # "President" in "President Barack Obama" is a plain word, and no part of the name.
        is_plain = self._is_plain(before)
        return not (
            (before[:1].isupper() and not (is_plain and (start == 1 or end - start > 1)))
            or after[:1].isupper()
            or (before in _JOINERS and earlier[:1].isupper() and (before != "of" or start > 2))
            or (after in _JOINERS and later[:1].isupper() and (after != "of" or end - start == 1))
        )
