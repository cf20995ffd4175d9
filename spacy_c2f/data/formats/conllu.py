"""CoNLL-U, with the tags in any column or as an attribute, such as `name=B-PER` in MISC."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from spacy_c2f.data.formats.token_table import Row, find_layers, no_tags
from spacy_c2f.data.reading import Reading
from spacy_c2f.data.records import Sentence
from spacy_c2f.data.wording import count, quote

_FIRST_WORD = re.compile(r"1\t([^\t]+\t){5}(\d+|_)(\t[^\t]+){3}")
_RANGE = re.compile(r"\d+-(\d+)")
_EMPTY_NODE = re.compile(r"\d+\.\d+")
_FORM, _MISC = 1, 9


def is_conllu(path: Path, head: Sequence[str]) -> bool:
    first = next((line for line in head if line.startswith("1\t")), "")
    return bool(_FIRST_WORD.match(first))


def read_conllu(path: Path, lines: Iterable[str], reading: Reading) -> None:
    sentences = list(iter_sentences(lines))
    rows = [row for words, _ in sentences for row in words]
    width = max([_MISC + 1, *(len(row.cells) for row in rows)])
    columns = [[cells[n] if n < len(cells) else "_" for _, cells in rows] for n in range(width)]
    layers = find_layers(columns, _FORM) if rows else []
    if rows and not layers:
        raise no_tags(f"{path}, line", rows[0])
    end = 0
    for words, text in sentences:
        start, end = end, end + len(words)
        tags = [layer.tags[start:end] for layer in layers]
        odd = next((row for row in words if len(row.cells) <= _MISC), None)
        fault = odd and (
            f"{quote(' '.join(odd.cells))} has {count(len(odd.cells), 'column')}, not 10. Give it "
            "the columns of the other rows, with tabs between them, or delete it."
        )
        place = f"{path}, line {(odd or words[0]).number}"
        reading.sentences.append(Sentence(forms(words), tags, place, text, fault or None))


def forms(words: Iterable[Row]) -> list[str]:
    return [cells[_FORM] if len(cells) > _FORM else "" for _, cells in words]


def iter_sentences(lines: Iterable[str]) -> Iterator[tuple[list[Row], str]]:
    """Each sentence's words, and its text as SpaceAfter=No spaces it."""
    for _, block in groupby(enumerate(lines, 1), key=lambda item: not item[1].strip()):
        rows = [
            Row(number, [cell.strip() for cell in line.strip().split("\t")])
            for number, line in block
            if line.strip() and not line.lstrip().startswith("#")
        ]
        words = [row for row in rows if not _is_no_word(row.cells[0])]
        if words:
            yield words, _text(rows)


def _is_no_word(id: str) -> bool:
    return bool(_RANGE.fullmatch(id) or _EMPTY_NODE.fullmatch(id))


def _text(rows: Sequence[Row]) -> str:
    """The words of a range such as 1-2 are joined if they spell it, as in "don't" but not "du"."""
    pieces: list[str] = []
    last, token, token_gap, first = None, "", "", 0
    for (_, cells), form in zip(rows, forms(rows), strict=True):
        gap = "" if any("SpaceAfter=No" in cell for cell in cells[_MISC:]) else " "
        if match := _RANGE.fullmatch(cells[0]):
            last, token, token_gap, first = match[1], form, gap, len(pieces)
        elif not _is_no_word(cells[0]):
            pieces += [form, gap]
            if cells[0] == last:
                parts = pieces[first::2]
                pieces[first:] = [token if "".join(parts) == token else " ".join(parts), token_gap]
    return "".join(pieces[:-1])
