"""Keeps the sentences of the corpora that we measure on out of the training data."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import typer

_SHARED_WORDS = 10


class Excluded:
    def __init__(self, folders: Iterable[Path]) -> None:
        texts = (text for folder in folders for text in _texts_in(folder))
        self._keys = {key for text in texts for key in _keys(text)}

    def __contains__(self, sentence: str) -> bool:
        return not self._keys.isdisjoint(_keys(sentence))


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
