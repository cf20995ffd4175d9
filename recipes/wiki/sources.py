"""The open data as pages: Wikipedia's leads, and lists of brands and companies."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .passages import Page, read_pages, split_sentences, tokenise, without_brackets

_CAPTION = re.compile(r"^.*\.(?:jpe?g|png|svg|gif)\s", re.IGNORECASE | re.DOTALL)
_ABOUT = re.compile(r"This article is about (?:the|an?) ([^.]+)")
_HATNOTE = re.compile(r"(?:For|This|Not to be) |.*redirects here")
_IS = re.compile(r"\b(?:is|was|are|were)\b")
_LONGEST_DESCRIPTION = 14


def read_rows(data: Path, name: str) -> Iterator[dict[str, Any]]:
    with gzip.open(data / "open" / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def wikipedia_pages(data: Path) -> list[Page]:
    """From wiki/passages.json.gz and open/leads. A title may come in both."""
    leads = (lead_page(row["title"], row["text"]) for row in read_rows(data, "leads"))
    return [*read_pages(data / "wiki" / "passages.json.gz"), *leads]


def lead_page(title: str, text: str) -> Page:
    """The text may open with a caption, a note on other pages, or a short description."""
    name = without_brackets(title)
    text = _CAPTION.sub("", text).lstrip('" ').replace(name.upper(), name)
    if about := _ABOUT.match(text):
        return described(title, about[1])
    if _HATNOTE.match(text):
        return Page([title], [f"{name} ."])
    is_description = text.count(" ") < _LONGEST_DESCRIPTION and not _IS.search(text)
    if is_description and name not in text:
        return described(title, text.rstrip(". "))
    return Page([title], split_sentences(" ".join(tokenise(text))))


def described(title: str, description: str) -> Page:
    """A page whose one sentence says that the `title` is a `description`."""
    # "State of Mexico" opens with a capital only because it stands first.
    if re.match(r"\w+(?:$| (?:of|in|and|from) )", description):
        description = description[0].lower() + description[1:]
    return Page([title], [" ".join(tokenise(f"{without_brackets(title)} is a {description}."))])


def brand_pages(data: Path) -> list[Page]:
    """A row with no description is left out, since the operator of a school need not be one.

    So is one with the description of a brand that its name starts with. A shop's bank or petrol
    station often has the shop's description.
    """
    rows = read_rows(data, "brands")
    described_rows = {(row["name"], row["description"]) for row in rows if row.get("description")}
    return [
        described(name, description)
        for name, description in sorted(described_rows)
        if not any(
            (name[: gap.start()], description) in described_rows for gap in re.finditer(" ", name)
        )
    ]


def company_pages(data: Path) -> list[Page]:
    rows = {(row["name"], row["types"][0].lower()) for row in read_rows(data, "companies")}
    return [described(name, _company_of(industry)) for name, industry in sorted(rows)]


def _company_of(industry: str) -> str:
    """From "banks", "bank", and from "metals & mining", "metal and mining company"."""
    trade = re.sub(r"(?<![sc])(?<!ga)(?<!service)(?<!good)s\b", "", industry.replace("&", "and"))
    return trade if trade in ("bank", "airline") else f"{without_brackets(trade)} company"
