"""What the table is built from, whether the open data or a whole dump gave it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..wiki.passages import Page, split_sentences, tokenise
from ..wiki.sources import brand_pages, company_pages, read_rows, wikipedia_pages


class Wiki(NamedTuple):
    pages: Sequence[Page]
    """Each page's lead. A title may come several times, from several copies of Wikipedia."""
    links: Sequence[tuple[str, str]]
    """The text of a link or a redirect, and the title that it leads to."""
    bodies: Sequence[Sequence[str]]
    """Further paragraphs, as tokenised sentences."""
    listed: Sequence[Page] = ()
    """Brands and companies."""


def read_open_data(data: Path) -> Wiki:
    """`data` holds wiki/passages.json.gz and the folder `open`."""
    links = [
        (row["name"], unquote(row["page"].removeprefix("/wiki/")).replace("_", " "))
        for row in read_rows(data, "aliases")
    ]
    linked = list(read_rows(data, "linked"))
    links += [(row["text"][start:end], to) for row in linked for start, end, to in row["links"]]
    paragraphs = (row["text"] for row in (*read_rows(data, "bodies"), *linked))
    bodies = [split_sentences(" ".join(tokenise(text))) for text in paragraphs]
    return Wiki(wikipedia_pages(data), links, bodies, [*brand_pages(data), *company_pages(data)])
