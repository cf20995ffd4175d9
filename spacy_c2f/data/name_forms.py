"""The forms under which two spellings of an entity's name count as the same."""

import re
import unicodedata

_ARTICLE = re.compile(r"^the (?=\S)", re.IGNORECASE)
_POSSESSIVE = re.compile(r"(?<=\S) ?'[sS]?$")
_DOT_AFTER_LETTER = re.compile(r"(?<=[^\W\d])\.")
_TYPOGRAPHY = str.maketrans("’‘ʼ", "'''", "\u00ad\u200b\ufeff")


def clean_name(name: str) -> str:
    """The name with single spaces, straight apostrophes and one way to store accents."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_TYPOGRAPHY).split())


def bare_name(name: str) -> str:
    """`the U.S.'s` becomes `US`: no leading "the", no possessive and no dots after letters."""
    name = clean_name(name)
    return _DOT_AFTER_LETTER.sub("", _POSSESSIVE.sub("", _ARTICLE.sub("", name)))


def name_key(name: str) -> str:
    """What all spellings of a name share: `bare_name`, whatever the case."""
    return bare_name(name).casefold()
