"""The forms under which two spellings of an entity's name count as the same."""

import re
import unicodedata

from .records import checksum

_ARTICLE = re.compile(r"^the (?=\S)", re.IGNORECASE)
_POSSESSIVE = re.compile(r"(?<=\S) ?'[sS]?$")
_DOT_AFTER_LETTER = re.compile(r"(?<=[^\W\d])\.")
_TYPOGRAPHY = str.maketrans("’‘ʼ", "'''", "\u00ad\u200b\ufeff")
# Latin letters that Unicode does not build from an accent, and every kind of hyphen.
_PLAIN = str.maketrans("øłđıØŁĐ-‐‑‒–—―−－", "oldiOLD" + " " * 9)
# Only accents on Latin letters are dropped. In other scripts they make a different letter.
_LATIN_ACCENTS = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
# Short legal forms must match in case, so that the Spa of Bath Spa is not taken for S.p.A.
_LEGAL_FORM = re.compile(
    r"(?<=\S)(?: ?,? (?:& |and )?(?:AG|AB|ASA|A/S|BV|KG|LP|NV|SA|SE|SpA|(?i:co|company|corp|inc"
    r"|corporation|incorporated|ltd|limited|llc|llp|plc|gmbh|kgaa|oyj|pjsc|pty)))+$"
)
_TITLES = re.compile(
    r"^(?:(?:mr|mrs|ms|miss|mx|dr|doctor|prof|professor|sir|dame|lord|lady|rev|reverend|president"
    r"|vice|prime|minister|chancellor|senator|sen|rep|governor|gov|mayor|judge|justice|general|gen"
    r"|colonel|col|captain|capt|lt|sgt) )+"
)
# Thai, Japanese and Chinese part no words with spaces, so a space there comes from a tokenizer.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\s!-/:-@\u0e00-\u0e7f\u3040-\u9fff]+|[^\s,]")
_INITIALS = re.compile(r"(?<=(?<!\S)[a-z]) (?=[a-z](?!\S))")
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_PEOPLE = frozenset({"per", "pers", "person", "persname", "prs"})


def clean_name(name: str) -> str:
    """The name with single spaces, straight apostrophes and one way to store accents."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_TYPOGRAPHY).split())


def bare_name(name: str) -> str:
    """`the U.S.'s` becomes `US`: no leading "the", no possessive and no dots after letters."""
    name = clean_name(name)
    return _DOT_AFTER_LETTER.sub("", _POSSESSIVE.sub("", _ARTICLE.sub("", name)))


def unaccented(name: str) -> str:
    """With no accents on Latin letters, and with spaces for hyphens."""
    letters = unicodedata.normalize("NFKD", name.translate(_PLAIN))
    return unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", letters))


def name_key(name: str) -> str:
    """What all spellings of a name share: `The Coca-Cola Co.'s` becomes `coca cola`."""
    return _key(_LEGAL_FORM.sub("", bare_name(name)))


def name_keys(name: str) -> list[str]:
    """Two names match if they share a key. `ExxonMobil` also has the key of `Exxon Mobil`.

    Saved name tables hold hashes of these keys, so changing a key breaks look-ups in them.
    """
    name = _LEGAL_FORM.sub("", bare_name(name))
    parted = _INNER_CAPITAL.sub(" ", name)
    return [_key(name)] if parted == name else [_key(name), _key(parted)]


def _key(name: str) -> str:
    return _INITIALS.sub("", " ".join(_WORD.findall(unaccented(name).casefold())))


def without_titles(key: str) -> str:
    """`dr jane okoro` becomes `jane okoro`. Only for people, since General Mills is not Mills."""
    return _TITLES.sub("", key)


def is_person(label: str) -> bool:
    return label.casefold() in _PEOPLE


def name_checksum(name: str) -> int:
    """Saved pipelines store this in place of an example's name, so it must never change."""
    return checksum(bare_name(name).casefold())
