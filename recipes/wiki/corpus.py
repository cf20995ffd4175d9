"""All the typed sentences of the open data, and the pages that they mention."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .definitions import Definition, Taxonomy
from .exclusion import Excluded
from .mentions import MentionFinder, Sentence
from .passages import Page, Words
from .sentences import body_sentences, linked_sentences
from .sources import wikipedia_pages


class Corpus(NamedTuple):
    definitions: Sequence[Definition | None]
    names: Sequence[Sequence[Words]]
    """Each page's names, the main one first."""
    leads: list[Sentence]
    bodies: list[Sentence]
    """From below the lead, where a name often stands in a sentence about something else."""


def read_corpus(data: Path, measured: Excluded) -> Corpus:
    """`data` holds wiki/passages.json.gz and the folder `open`."""
    pages, definitions = _one_for_each_title(wikipedia_pages(data))
    finder = MentionFinder(pages, definitions)
    page_of = {t: n for n, page in enumerate(pages) if definitions[n] for t in page.titles}
    leads = [sentence for page in range(len(pages)) for sentence in finder.sentences(page)]
    bodies = [*body_sentences(data, finder, page_of), *linked_sentences(data, page_of)]
    kept = (
        [s for s in sentences if s.mentions and " ".join(s.words) not in measured]
        for sentences in (leads, bodies)
    )
    return Corpus(definitions, finder.names, *kept)


def _one_for_each_title(pages: Sequence[Page]) -> tuple[list[Page], list[Definition | None]]:
    """The first page of each title, preferring those whose definition gives a type."""
    taxonomy, seen, kept = Taxonomy(), set[str](), []
    for page, definition in sorted(
        ((p, taxonomy.define(p)) for p in pages), key=lambda p: not p[1]
    ):
        if not seen.issuperset(page.titles):
            seen.update(page.titles)
            kept.append((page, definition))
    return [page for page, _ in kept], [definition for _, definition in kept]
