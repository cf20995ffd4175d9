"""Writes typed mentions for `python -m spacy_c2f train-types`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .definitions import Taxonomy
from .exclusion import Excluded
from .mentions import MentionFinder
from .passages import read_pages
from .sampling import Sampler


def build(
    passages: Annotated[Path, typer.Argument(help="OTT-QA's passages: a folder, or one .json.gz.")],
    output: Annotated[Path, typer.Argument(help="The .jsonl file to write.")],
    count: Annotated[int, typer.Option(help="How many texts to draw.")] = 200_000,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(help="A corpus folder whose sentences stay out. Repeatable."),
    ] = None,
    seed: int = 0,
) -> None:
    """Type the mentions in Wikipedia's lead passages by each page's own definition."""
    pages, taxonomy = read_pages(passages), Taxonomy()
    if not pages:
        raise typer.BadParameter(
            f"{passages} holds no passages. Name OTT-QA's .json files' folder."
        )
    definitions = [taxonomy.define(page) for page in pages]
    finder = MentionFinder(pages, definitions)
    measured = Excluded(exclude or ())
    found = [sentence for page in range(len(pages)) for sentence in finder.sentences(page)]
    kept = [s for s in found if " ".join(s.words) not in measured]
    records = list(Sampler(kept, definitions, seed).draw(count))
    output.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    output.write_text("".join(lines), encoding="utf-8")
    print(
        f"{sum(map(bool, definitions)):,} of {len(pages):,} pages have a type. {len(kept):,} "
        f"sentences mention one, after {len(found) - len(kept):,} were excluded. Wrote "
        f"{len(records):,} texts with {sum(len(r['spans']) for r in records):,} mentions."
    )


if __name__ == "__main__":
    typer.run(build)
