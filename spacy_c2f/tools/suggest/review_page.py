"""The review page of `suggest`: the files in `review/` and the rows, joined into one file."""

import base64
import hashlib
import json
import uuid
from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from string import Template

from markupsafe import escape
from spacy.glossary import GLOSSARY

from ...data.formats.suggestion_rows import COLUMNS, NONE_OF_THESE, NOT_AN_ENTITY, PAGE_GENERATOR
from .rows import Question

# Each script uses only those before it.
_SCRIPTS = ("answers.js", "sheet.js", "words.js", "labels.js", "screen.js", "controls.js")
# Probabilities kept for a row: one for each digit key, plus the guess and the parent.
_MOST_ODDS = 11


def saved_name(name: str) -> str:
    """The file in which the page called `name` saves its answers."""
    return f"{name}-checked.csv"


def review_page(name: str, questions: Sequence[Question], labels: Collection[str]) -> str:
    rows = [row._asdict() | {"odds": _likeliest(odds)} for row, odds in questions]
    parents = {row.parent for row, _ in questions}
    guesses = {row.guess for row, _ in questions}
    data = {
        # A browser may give all local files one storage. The id is random, so that two pages
        # with the same rows, as for two reviewers, keep their answers apart too.
        "id": uuid.uuid4().hex,
        "savedName": saved_name(name),
        "columns": COLUMNS,
        "noneOfThese": NONE_OF_THESE,
        "notAnEntity": NOT_AN_ENTITY,
        "labels": sorted({*labels, *parents, *guesses} - {"", NOT_AN_ENTITY}),
        # spaCy's glossary also explains lower-case words, but as terms of grammar.
        "meanings": [
            (label, GLOSSARY[label]) for label in parents if label.isupper() and label in GLOSSARY
        ],
        "rows": rows,
    }
    script = "\n".join(map(_read, _SCRIPTS))
    return Template(_read("page.html")).substitute(
        generator=PAGE_GENERATOR,
        name=escape(name),
        style=_read("page.css"),
        # With no "<" in it, no text can end the element that holds it.
        data=json.dumps(data, ensure_ascii=False, indent=0).replace("<", "\\u003c"),
        script=script,
        # The page's policy lets only this script run, and lets nothing be fetched.
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _likeliest(odds: Mapping[str, float]) -> list[tuple[str, float]]:
    ranked = sorted(odds, key=lambda label: -odds[label])
    return [(label, round(odds[label], 3)) for label in ranked[:_MOST_ODDS]]


def _read(name: str) -> str:
    return (files(__package__) / "review" / name).read_text(encoding="utf-8")
