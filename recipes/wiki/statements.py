"""Whether a real sentence says outright what a mention is."""

import re

from .definitions import PERSON, Definition, Taxonomy
from .passages import Words

# Types that fit nearly any name of their kind, so they do not count as stating what it is.
BROAD = frozenset([
    "person", "organization", "company", "firm", "corporation", "business", "enterprise", "group",
    "conglomerate", "subsidiary", "body", "institution", "association", "place", "area", "region",
    "facility", "product", "brand", "event", "concept",
])  # fmt: skip
_OPENERS = (",", "is", "was", "(")
_ARTICLES = ("a", "an", "the")
_PHRASE_END = re.compile(r"of|in|on|at|by|for|from|with|to|who|which|that|[,.;)]")
_LONGEST_PHRASE = 6


def is_stated(
    words: Words, start: int, end: int, definition: Definition, taxonomy: Taxonomy
) -> bool:
    """True for "the poet X", "X, a Welsh poet", "X is a poet" and "the city of X"."""
    root = (definition.broader or definition.nouns)[-1]

    def is_type(word: str) -> bool:
        return word not in BROAD and taxonomy.root_of(word, root == PERSON) == root

    earlier, before = (word.lower() for word in ("", "", *words[:start])[-2:])
    if is_type(before) or (before == "of" and root == "place" and earlier in definition.nouns):
        return True
    opener, article = (*words[end:], "", "")[:2]
    if opener not in _OPENERS or article not in _ARTICLES:
        return False
    for word in words[end + 2 : end + 2 + _LONGEST_PHRASE]:
        if _PHRASE_END.fullmatch(word):
            break
        if is_type(word):
            return True
    return False
