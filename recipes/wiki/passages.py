"""Wikipedia's lead passages, as pages of tokenised sentences."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

Words = tuple[str, ...]

# A full stop ends a sentence unless it follows an initial or a short title.
_SENTENCE_END = re.compile(
    r"(?<! [A-Z])(?<! (?:Mr|Dr|St|Mt|No|Lt|Jr|Sr|vs))(?<!\.[A-Z]) \. (?=[A-Z])"
)
_TOKEN = re.compile(
    r"(?:[A-Z]\.)+|(?:Mrs?|Ms|Dr|St|Mt|Jr|Sr|Inc|Ltd|Co|Corp)\.|'s\b|\w+(?:[-&]\w+|[.,]\d+)*|\S"
)
_FOOTNOTE = re.compile(r"\[ [^\[\]]{0,40} \] ?")
_BRACKETS = re.compile(r" \([^()]*\)")


@dataclass(frozen=True)
class Page:
    titles: list[str]
    """Its own title, and those that redirect to it."""
    sentences: list[str]
    """Tokens are separated by spaces."""


def read_pages(path: Path) -> list[Page]:
    """From OTT-QA's folder of JSON files, or from one gzipped file of the same shape."""
    titles = defaultdict(set)
    for passages in _read_files(path):
        for address, text in passages.items():
            if address.startswith("/wiki/") and text.strip():
                titles[text].add(unquote(address.removeprefix("/wiki/")).replace("_", " "))
    pages = (
        Page(sorted(page_titles), split_sentences(text)) for text, page_titles in titles.items()
    )
    return sorted(pages, key=lambda page: page.titles)


def _read_files(path: Path) -> Iterator[dict[str, str]]:
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as opened:
            yield json.load(opened)


def tokenise(text: str) -> list[str]:
    """Split the text much as OTT-QA's passages are tokenised."""
    return _TOKEN.findall(text)


def split_sentences(text: str) -> list[str]:
    sentences: list[str] = []
    for part in _SENTENCE_END.split(_FOOTNOTE.sub("", text).strip().removesuffix(" .")):
        if sentences and sentences[-1].count("(") > sentences[-1].count(")"):
            sentences[-1] += f" {part} ."
        else:
            sentences.append(f"{part} .")
    return sentences


def without_brackets(sentence: str) -> str:
    while (shorter := _BRACKETS.sub("", sentence)) != sentence:
        sentence = shorter
    return sentence


def title_words(title: str) -> Words:
    """As the passages write it, without a qualifier: `Paris, Texas (film)` is Paris , Texas."""
    return tuple(re.sub(r"('s\b|[,:;!?&](?!\d))", r" \1 ", without_brackets(title)).split())
