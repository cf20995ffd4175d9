"""Writes typed mentions for `python -m spacy_c2f train-types`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from .corpus import read_corpus
from .exclusion import Excluded
from .gathering import gather_lessons


def build(
    data: Annotated[Path, typer.Argument(help="The folder with wiki/passages.json.gz and open/.")],
    output: Annotated[Path, typer.Argument(help="The .jsonl file to write.")],
    count: Annotated[int, typer.Option(help="How many texts to draw.")] = 400_000,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(help="A corpus folder whose sentences stay out. Repeatable."),
    ] = None,
    seed: int = 0,
) -> None:
    """Type the mentions in Wikipedia by each page's own definition, and draw training texts."""
    measured = Excluded(exclude or ())
    lessons = gather_lessons(data, read_corpus(data, measured), measured, count, seed)
    records = [text.record() for text in lessons.draw(count)]
    output.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    output.write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(records):,} texts with {sum(len(r['spans']) for r in records):,} mentions.")


if __name__ == "__main__":
    typer.run(build)
