"""Which mentions in one Doc name the same entity, judged from their words alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from spacy.tokens import Span

from ..data.name_forms import bare_name, is_person, name_key, without_titles

Words = tuple[str, ...]

# Only organisations and people are shortened by dropping words. Mexico City is not Mexico.
_ORGANISATIONS = frozenset({"org", "organization", "organisation", "orgname", "company"})
# These bound the work for each mention.
_LONGEST_SHORT_FORM, _LONGEST_ACRONYM, _LONGEST_GAP = 4, 12, 4
_INTRODUCES = re.compile(r"""([(（\[]|,\s*or)\s*(the)?\s*["“'‘]?""")


def group_mentions(mentions: Sequence[Span], coarse: str) -> list[list[int]]:
    """The indices of each entity's mentions. All are in one Doc, and have the label `coarse`."""
    order = sorted(range(len(mentions)), key=lambda i: (mentions[i].start, -mentions[i].end))
    spans = [mentions[index] for index in order]
    keys = [name_key(span.text) for span in spans]
    names = [tuple(key.split(" ")) for key in (_untitled(keys) if is_person(coarse) else keys)]
    full = _full_names(spans, names, coarse.casefold())
    meanings: dict[Words, set[Words]] = defaultdict(set)
    for short, long in _definitions(spans):
        meanings[full[names[short]]].add(full[names[long]])
    defined = {
        short: long_forms.pop() for short, long_forms in meanings.items() if len(long_forms) == 1
    }
    groups: dict[Words, list[int]] = defaultdict(list)
    for index, name in zip(order, names, strict=True):
        groups[defined.get(full[name], full[name])].append(index)
    return list(groups.values())


def _untitled(keys: Sequence[str]) -> list[str]:
    """Titles stay only where they tell two people apart, as with Mr Smith and Mrs Smith."""
    titled = Counter(without_titles(key) for key in set(keys) if without_titles(key) != key)
    return [key if titled[without_titles(key)] > 1 else without_titles(key) for key in keys]


def _full_names(spans: Sequence[Span], names: Sequence[Words], coarse: str) -> dict[Words, Words]:
    """Each name's longest form. One that could be short for two others stands for itself."""
    first: dict[Words, Span] = {}
    for name, span in zip(names, spans, strict=True):
        first.setdefault(name, span)
    full = {name: name for name in first}
    is_personal = is_person(coarse)
    if not is_personal and coarse not in _ORGANISATIONS:
        return full
    longer: dict[Words, set[Words]] = defaultdict(set)
    for name in sorted(first, key=len, reverse=True):
        if len(longer[name]) == 1:
            (long,) = longer[name]
            # An organisation is named in full first, and the UN is not the UN Security Council.
            is_introduced = first[long].start < first[name].start
            if is_personal or (is_introduced and not _is_acronym(bare_name(first[name].text))):
                full[name] = long
        for short in _short_forms(name, is_personal):
            longer[short].add(full[name])
    return full


def _short_forms(name: Words, is_personal: bool) -> Iterator[Words]:
    for size in range(1, min(len(name), _LONGEST_SHORT_FORM + 1)):
        yield name[-size:]
        # Martin Luther is not short for Martin Luther King.
        if size == 1 or not is_personal:
            yield name[:size]
    if is_personal and len(name) > 2:
        yield name[0], name[-1]


def _definitions(spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """The indices of an acronym and its name, as in `Red Cross (RC)` or `RC (Red Cross)`."""
    for index, (left, right) in enumerate(pairwise(spans)):
        if not 0 < right.start - left.end <= _LONGEST_GAP:
            continue
        if _INTRODUCES.fullmatch(left.doc[left.end : right.start].text):
            if _abbreviates(right.text, left.text):
                yield index + 1, index
            elif _abbreviates(left.text, right.text):
                yield index, index + 1


def _is_acronym(name: str) -> bool:
    return len(name) <= _LONGEST_ACRONYM and " " not in name and sum(map(str.isupper, name)) > 1


def _abbreviates(short: str, long: str) -> bool:
    """Whether both start alike, and the letters of `short` come in order in `long`."""
    letters, name = (bare_name(text).casefold() for text in (short, long))
    if not _is_acronym(bare_name(short)) or len(name) <= len(letters) or name[0] != letters[0]:
        return False
    remaining = iter(name)
    return all(letter in remaining for letter in letters if letter.isalnum())
