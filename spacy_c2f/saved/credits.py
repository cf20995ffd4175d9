"""The credits and terms of the models in a pipeline, for its meta.json and its NOTICE.txt files."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..model import type_model
from ..model.folders import is_absolute, is_alias
from ..model.published import ENGLISH_SENTENCES, MULTILINGUAL_SENTENCES, PUBLISHED

NOTICE = "NOTICE.txt"
_HUB = "https://huggingface.co/"
_UNKNOWN = "LicenseRef-the-model's-own-terms"


class Credit(NamedTuple):
    """An entry of `sources` in meta.json, which `spacy package` lists in its README."""

    name: str
    url: str
    author: str
    license: str


WIKIPEDIA = Credit(
    "English Wikipedia's lead passages, collected for OTT-QA (Chen et al. 2021), from which "
    "spacy_c2f's type model and term head were learned",
    "https://github.com/wenhuchen/OTT-QA",
    "Wikipedia's contributors",
    "CC BY-SA",
)
WORDNET = Credit(
    "WordNet 3.0, from which the term head's lexicon is derived (its licence is in term_head.txt)",
    "https://wordnet.princeton.edu",
    "Princeton University",
    "WordNet 3.0 License",
)
_OPEN_DATA = [
    Credit(
        "English and Simple English Wikipedia, from which spacy_c2f's type model and name table "
        "were learned",
        "https://www.wikipedia.org",
        "Wikipedia's contributors",
        "CC BY-SA",
    ),
    Credit(
        "MedMentions, from which spacy_c2f's type model was learned",
        "https://github.com/chanzuckerberg/MedMentions",
        "Mohan and Li (2019)",
        "CC0-1.0",
    ),
]
# Their licences must go with every copy.
_NAME_LISTS = [
    Credit(
        "The name-suggestion-index, whose brands are in spacy_c2f's name table",
        "https://github.com/osmlab/name-suggestion-index",
        "its contributors",
        "BSD-3-Clause",
    ),
    Credit(
        "FinanceDatabase, whose companies are in spacy_c2f's name table",
        "https://github.com/JerBouma/FinanceDatabase",
        "Jeroen Bouma",
        "MIT",
    ),
]
# For each type model, the data that it learned from and the sentence model that it started from.
_TYPE_MODELS = {
    type_model.ENGLISH: ([WIKIPEDIA, *_OPEN_DATA, *_NAME_LISTS], ENGLISH_SENTENCES),
    type_model.FIRST_ENGLISH: ([WIKIPEDIA], ENGLISH_SENTENCES),
    type_model.MULTILINGUAL: ([WIKIPEDIA], MULTILINGUAL_SENTENCES),
}


def credits_of(source: str | None) -> list[Credit]:
    """The credits for a model, given its name or folder, and for what it was trained from."""
    if source is None:
        return []
    if source in _TYPE_MODELS:
        data, base = _TYPE_MODELS[source]
        return [*data, *credits_of(base)]
    if published := PUBLISHED.get(source):
        return [
            Credit(source, _HUB + source, published.author, published.license),
            *credits_of(published.base),
        ]
    if is_alias(source) or is_absolute(source):
        return [Credit("A model from a folder of this pipeline's author", "", "", _UNKNOWN)]
    return [Credit(source, _HUB + source, "", _UNKNOWN)]


def notice(held: Iterable[Credit], consulted: Iterable[Credit]) -> bytes:
    """The text of a component's NOTICE.txt, which stays with it when another pipeline takes it."""
    held, lines = list(dict.fromkeys(held)), ["This component was made with spacy_c2f."]
    parts = {
        "It holds weights that come from these sources. Pass their credits and terms on.": held,
        "It holds no weights of these sources, only vectors that were computed with them.": [
            credit for credit in dict.fromkeys(consulted) if credit not in held
        ],
    }
    for heading, listed in parts.items():
        lines += ["", heading] if listed else []
        for name, url, author, terms in listed:
            lines += ["", name, *filter(None, [author and f"By {author}", url]), f"Terms: {terms}"]
    if any(credit in held for credit in _NAME_LISTS):
        lines += [
            "",
            (type_model.folder_of(type_model.ENGLISH) / NOTICE).read_text("utf-8").strip(),
        ]
    return "\n".join([*lines, ""]).encode()


def add_credits(meta: dict[str, Any], credits: Iterable[Credit]) -> None:
    """Add new credits to `sources`, and their terms to `license`. The user's entries stay."""
    for credit in credits:
        sources, terms = list(meta.get("sources") or ()), str(meta.get("license") or "")
        if any(
            isinstance(source, dict) and source.get("name") == credit.name for source in sources
        ):
            continue
        meta["sources"] = [*sources, credit._asdict()]
        if credit.license not in terms.split(" AND "):
            meta["license"] = " AND ".join(filter(None, [terms, credit.license]))
