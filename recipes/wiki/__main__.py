"""Writes typed mentions for `python -m spacy_c2f train-types`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from .definitions import Taxonomy
from .mentions import MentionFinder
from .passages import read_pages
from .sampling import Sampler

_SHARED_WORDS = 10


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
    measured = {key for folder in exclude or () for t in _texts_in(folder) for key in _keys(t)}
    found = [sentence for page in range(len(pages)) for sentence in finder.sentences(page)]
    kept = [s for s in found if measured.isdisjoint(_keys(" ".join(s.words)))]
    records = list(Sampler(kept, definitions, seed).draw(count))
    output.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    output.write_text("".join(lines), encoding="utf-8")
    print(
        f"{sum(map(bool, definitions)):,} of {len(pages):,} pages have a type. {len(kept):,} "
        f"sentences mention one, after {len(found) - len(kept):,} were excluded. Wrote "
        f"{len(records):,} texts with {sum(len(r['spans']) for r in records):,} mentions."
    )


def _texts_in(folder: Path) -> Iterator[str]:
    """From JSON Lines with `tokens` or `text`, and from files with a token a line."""
    if not folder.is_dir():
        raise typer.BadParameter(f"{folder} is not a folder.", param_hint="--exclude")
    for file in folder.rglob("*.jsonl"):
        for record in map(json.loads, filter(None, file.read_text(encoding="utf-8").split("\n"))):
            words = record.get("tokens") or record["text"]
            yield words if isinstance(words, str) else " ".join(words)
    for file in folder.rglob("*.txt"):
        for block in file.read_text(encoding="utf-8").split("\n\n"):
            yield " ".join(line.split()[0] for line in block.split("\n") if line.strip())


def _keys(text: str) -> list[int]:
    """Two sentences share a key if they share ten words in a row, or all their words."""
    words = re.findall(r"\w+", text.lower())
    starts = range(max(len(words) - _SHARED_WORDS, 0) + 1)
    return [hash(tuple(words[start : start + _SHARED_WORDS])) for start in starts]


if __name__ == "__main__":
    typer.run(build)
