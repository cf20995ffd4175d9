"""WebAnno TSV 3, which WebAnno and INCEpTION export."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ...errors import C2FError
from ..reading import Reading
from ..records import Entity, Record, TokenOffsets
from ..spans import BadRecord
from ..wording import quote
from ..words import lay_out, token_edges
from .offsets import utf16_ruler

_ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,9})-\d+\t")
_FIRST_ROW = re.compile(r"\d+-1\t")
_ESCAPE = re.compile(r"\\(.)")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_ID = re.compile(r"(?<!\\)\[\d+\]$")
_BUILT_IN = "de.tudarmstadt.ukp.dkpro."  # parts of speech, lemmas and so on
_LABEL_FEATURES = ("value", "label", "type", "tag", "category")
_AGAIN = "Export the document again as WebAnno TSV 3."


def is_webanno(path: Path, head: Sequence[str]) -> bool:
    return any(line.lstrip('" ').startswith("#FORMAT=WebAnno TSV 3") for line in head[:10])


def read_webanno(path: Path, lines: Iterable[str], reading: Reading) -> None:
    lines = [line.removesuffix("\n").lstrip() for line in lines]
    column = _find_labels(path, lines, reading)
    for number, texts, rows in _iter_sentences(lines):
        place = f"{path}, line {number}"
        with reading.at(place):
            record = _to_record("\n".join(texts), rows, column, place, reading)
            reading.add(record, from_corpus=True, nested=True)


def _iter_sentences(lines: Sequence[str]) -> Iterator[tuple[int, list[str], list[str]]]:
    """The number of each sentence's first line, the lines of its text, and its rows."""
    first, texts, rows = 0, list[str](), list[str]()
    for number, line in enumerate(lines, 1):
        is_text = line.startswith("#Text=")
        if rows and (is_text or _FIRST_ROW.match(line)):
            yield first, texts, rows
            first, texts, rows = 0, [], []
        if is_text:
            texts.append(_unescape(line.removeprefix("#Text=").rstrip("\t")))
        elif line and not line.startswith("#"):
            rows.append(line)
        first = first or (number if texts or rows else 0)
    if first:
        yield first, texts, rows


def _find_labels(path: Path, lines: Sequence[str], reading: Reading) -> int:
    """The column of the named-entity layer's values, or else of a custom span layer's labels."""
    features = []
    for line in lines:
        if line.startswith("#T_SP="):
            layer, *names = line[6:].strip().split("|")
            features += [(layer, name) for name in names or [""]]
    rows = [line.split("\t")[3:] for line in lines if _ROW.match(line)]
    filled = {n for cells in rows for n, c in enumerate(cells) if c.strip()[:1] not in "_*"}
    usable = {
        n: (layer.rpartition(".")[2], name)
        for n, (layer, name) in enumerate(features)
        if n in filled and (layer.endswith(".NamedEntity") or not layer.startswith(_BUILT_IN))
        if name != "identifier" and not name.startswith("ROLE_") and "." not in name
    }
    if not usable:
        raise C2FError(
            f"{path} has no labelled entity in its span layers, "
            f"{quote(sorted({layer.rpartition('.')[2] for layer, _ in features}))}. Give each "
            "entity a value on the layer Named entity, or on a span layer of your own."
        )
    best = min(
        usable,
        key=lambda n: (usable[n][0] != "NamedEntity", usable[n][1].lower() not in _LABEL_FEATURES),
    )
    if others := [".".join(names) for n, names in usable.items() if n != best]:
        reading.notes.append(
            f"{path}: read the labels from {'.'.join(usable[best])}, and left out "
            f"{', '.join(others)}."
        )
    return best + 3


def _to_record(text: str, rows: Sequence[str], column: int, place: str, reading: Reading) -> Record:
    table = [row.split("\t") for row in rows]
    for row, cells in zip(rows, table, strict=True):
        if not _ROW.match(row) or len(cells) <= column:
            raise BadRecord(f"{quote(row)} is not a whole row. {_AGAIN}")
    if not table or "." in table[0][0]:
        raise BadRecord(f"has a text with no row for its first token. {_AGAIN}")
    # The tokens are looked up in the text, which spares counting in Java's UTF-16 units.
    words = [_unescape(cells[2]).strip() for cells in table if "." not in cells[0]]
    text, tokens = lay_out(words, text)
    spans: dict[object, Entity] = {}
    for (start, end), cells in zip(_iter_extents(text, table, tokens), table, strict=True):
        for value in _STACKED.findall(cells[column].strip()):
            label = _ID.sub("", value)
            if label == "*":
                reading.spoil(f"{quote(text[start:end])} is marked with no label. Give it one.")
            elif label != "_":
                # The tokens of one entity share the number in brackets.
                key = (start, end, label) if label == value else value
                first = spans.get(key, Entity(start, end, _unescape(label)))
                spans[key] = Entity(min(first.start, start), max(first.end, end), first.label)
    # A mark on part of a token is deliberate, so the token is split there.
    edges = sorted(token_edges([*tokens, *(span[:2] for span in spans.values())]))
    tokens = tuple((start, end) for start, end in pairwise(edges) if text[start:end].strip())
    return Record(text, tuple(spans.values()), tokens, source=place)


def _iter_extents(
    text: str, table: Sequence[list[str]], tokens: TokenOffsets
) -> Iterator[tuple[int, int]]:
    """Each row's place in the text. A row such as 1-3.1 is a part of the token above it."""
    remaining, start, end, token_begin = iter(tokens), 0, 0, 0
    for id, offsets, word, *_ in table:
        begin = int(offsets.partition("-")[0])
        if "." in id:
            first = start + utf16_ruler(text[start:end]).to_index(begin - token_begin)
            yield first, first + len(_unescape(word))
        else:
            (start, end), token_begin = next(remaining), begin
            yield start, end


def _unescape(text: str) -> str:
    controls = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
    return _ESCAPE.sub(lambda match: controls.get(match[1], match[1]), text)
