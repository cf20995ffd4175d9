"""Markdown tables, printed and written into the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean, pstdev

from spacy_c2f import C2FError
from spacy_c2f.tools.output import staged_file

from .harness import Figures


def spread(cells: Sequence[Figures], *keys: str) -> str:
    """Each key's mean in percent, and its standard deviation if there are several cells."""
    columns = ([100 * cell[key] for cell in cells] for key in keys)
    return " / ".join(
        f"{fmean(values):.1f}" + (f" ± {pstdev(values):.1f}" if len(values) > 1 else "")
        for values in columns
    )


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(markdown(header, rows))


def publish(name: str, text: str, page: Path | None) -> None:
    """Print `text`, and put it in `page` between the comments `<!-- name -->` and `<!-- end -->`.

    A page that has no such place gets one at its end.
    """
    print(text)
    if page is None:
        return
    content = page.read_text(encoding="utf-8") if page.exists() else ""
    start = f"<!-- {name} -->"
    block = f"{start}\n{text}\n<!-- end -->"
    place = re.search(rf"{re.escape(start)}(?:(?!<!--).)*<!-- end -->", content, re.DOTALL)
    if place:
        content = content[: place.start()] + block + content[place.end() :]
    elif start in content:
        raise C2FError(f"{page} has {start} with no <!-- end --> after it. Add that line.")
    else:
        content = f"{content}\n{block}\n".lstrip("\n")
    with staged_file(page) as staged:
        staged.write_text(content, encoding="utf-8")
