"""Tells a label that is probably mistyped from one that only looks like another."""

from collections import Counter
from collections.abc import Collection, Iterable

from ..errors import C2FError
from .names import label_words
from .wording import quote

# Word lengths. In a short word, changing one letter often gives another real word.
_SHORT, _LONG = 4, 6


def question_typos(
    marked: Iterable[tuple[str, str]], listed: Collection[str], known: Collection[str], stop: bool
) -> list[str]:
    """A question on each `marked` label that is very like a `known` or a commoner one.

    Each mark comes with its place. Labels `listed` in the label file are meant as they are. With
    `stop`, a likely typo of a `known` label raises an error instead.
    """
    marked = list(marked)
    uses, places = Counter(label for label, _ in marked), dict(reversed(marked))
    notes = []
    for label in sorted(uses.keys() - {*listed, *known}):
        commoner = (other for other in uses if (uses[other], label) > (uses[label], other))
        choices = [*sorted(known), *sorted(listed), *sorted(commoner)]
        if meant := next((other for other in choices if is_typo(label, other, uses[label])), None):
            question = (
                f"{places[label]}: {quote(label)} would be a label of its own. Did you mean "
                f"{quote(meant)}? If they are two labels, list {quote(label)} in the label file."
            )
            if stop and meant in known:
                raise C2FError(question)
            notes.append(question.replace(" would be a label ", " is now a label "))
    return notes


def is_typo(label: str, meant: str, uses: int) -> bool:
    """Whether they differ in one word, by a plural or one slip. Repeated `uses` suggest intent."""
    words, meant_words = (
        [word.casefold() for word in label_words(spelling)] for spelling in (label, meant)
    )
    pairs = [pair for pair in zip(words, meant_words, strict=False) if pair[0] != pair[1]]
    if len(words) != len(meant_words) or len(pairs) != 1:
        return False
    short, long = sorted(pairs[0], key=len)
    if len(long) < _SHORT or not (short + long).isalpha():
        return False
    if long in (f"{short}s", f"{short}es", f"{short.removesuffix('y')}ies"):
        return True
    at = next((at for at, char in enumerate(short) if char != long[at]), len(short))
    a, b = short[at:], long[at:]
    if a == b[1:]:
        return uses == 1 or len(short) >= _LONG
    return a == b[1::-1] + b[2:] or (uses == 1 and len(a) == len(b) and a[1:] == b[1:])
