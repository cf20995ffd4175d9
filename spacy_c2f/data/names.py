"""Label names as words that a sentence model can read."""

import re
from collections.abc import Callable

_BOUNDARY = re.compile(r"[-_.:\s]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
# The customary short forms of entity types, which mean nothing to a sentence model.
_SHORT_FORMS = {
    "ORG": "organization",
    "PER": "person",
    "LOC": "location",
    "FAC": "facility",
    "GPE": "country/city/state",
    "NORP": "nationality/religious group/political group",
}
_LINKS = ("of", "to", "in", "on", "and")


def label_words(label: str) -> list[str]:
    return [word for word in _BOUNDARY.split(label) if word]


def label_phrases(label: str, parent: str, is_word: Callable[[str], bool]) -> list[str]:
    """A label's phrases: `org-carmaker/SteelMill` under `org` has "car maker" and "steel mill".

    `is_word` says whether the model knows a word whole.
    """
    phrases = []
    for part in label.removeprefix(f"{parent}-").split("/"):
        words = [_SHORT_FORMS.get(word, word.lower()) for word in label_words(part)]
        phrases += " ".join(_pulled_apart(word, is_word) for word in words).split("/")
    return [phrase for phrase in phrases if phrase] or [label]


def _pulled_apart(run: str, is_word: Callable[[str], bool]) -> str:
    """Two whole words, perhaps with a link between, if `run` is made of them and is not one."""
    if is_word(run):
        return run
    for cut in range(len(run) - 3, 2, -1):
        head, rest = run[:cut], run[cut:]
        for link in ("", *_LINKS):
            tail = rest.removeprefix(link)
            if rest.startswith(link) and len(tail) > 2 and is_word(head) and is_word(tail):
                return " ".join(filter(None, (head, link, tail)))
    return run
