"""Recognising a file's format, and handing the file to its reader."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ...errors import C2FError, option
from ..files import files_below, read_lines
from ..reading import Reading
from ..wording import quote, suggest
from . import (
    bioc_xml,
    brat,
    columns,
    conllu,
    docbin,
    inline,
    joined_tags,
    json_records,
    pubtator,
    rasa,
    sheets,
    tags,
    webanno,
)

HEAD_LINES = 200

_FENCE = re.compile(r"\s*```\w*\s*")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(\[\s*){0,2}(\{\s*"[^"\n]*"\s*:|"(\\.|[^"\\\n])*"\s*,\s*\{)')
_OTHER_PROGRAMS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Save it as .xlsx or CSV."),
    **dict.fromkeys((".doc", ".docx", ".odt", ".pdf", ".rtf"), "Save it as plain text."),
    **dict.fromkeys((".zip", ".gz", ".bz2", ".xz", ".zst", ".tar"), "Unpack it first."),
    **dict.fromkeys((".parquet", ".arrow", ".pkl", ".pickle"), "Export it as JSON Lines."),
}


def is_json(path: Path, head: Sequence[str]) -> bool:
    return path.suffix.lower() in _JSON_SUFFIXES or bool(_JSON_START.match("".join(head)))


class TextFormat(NamedTuple):
    matches: Callable[[Path, Sequence[str]], bool]
    """Takes the file and its first lines."""
    read: Callable[[Path, Iterable[str], Reading], None]


# A file is read by the first format that matches it.
_TEXT_FORMATS = {
    "json": TextFormat(is_json, json_records.read_json),
    "brat": TextFormat(brat.is_brat, brat.read_brat),
    "pubtator": TextFormat(pubtator.is_pubtator, pubtator.read_pubtator),
    "bioc": TextFormat(bioc_xml.is_bioc_xml, bioc_xml.read_bioc_xml),
    "webanno": TextFormat(webanno.is_webanno, webanno.read_webanno),
    "conllu": TextFormat(conllu.is_conllu, conllu.read_conllu),
    "rasa": TextFormat(rasa.is_rasa, rasa.read_rasa),
    "joined-tags": TextFormat(joined_tags.has_joined_tags, joined_tags.read_joined_tags),
    "sheet": TextFormat(sheets.has_header, sheets.read_delimited),
    "columns": TextFormat(columns.is_columns, columns.read_columns),
    "inline": TextFormat(inline.is_inline, inline.read_inline),
}
FORMATS = ("spacy", *(_TEXT_FORMATS | json_records.RECORD_FORMATS))


def read_file(path: Path, reading: Reading) -> None:
    """Read one file, or a folder of .spacy or brat files."""
    name = reading.options.format
    if name is not None and name not in FORMATS:
        raise C2FError(
            f"Unknown {option('format')} {quote(name)}. The formats are {', '.join(FORMATS)}."
            + suggest(name, FORMATS)
        )
    is_brat = path.is_dir() and (name == "brat" or not (name or files_below(path, ".spacy")))
    if is_brat and (files := files_below(path, ".ann")):
        for file in files:
            brat.read_brat(file, (), reading)
    elif name == "spacy" or (name is None and is_docbin(path)):
        docbin.read_docbins(path, reading)
    elif name in (None, "sheet") and is_workbook(path):
        sheets.read_workbook(path, reading)
    else:
        refuse_other_programs(path)
        rest = without_fences(read_lines(path, reading.options.encoding))
        head = list(islice(rest, HEAD_LINES))
        # The format "bioc" covers both XML and JSON, which have different readers.
        if name == "bioc" and "".join(head).lstrip().startswith(("{", "[")):
            name = "json"
        format = _TEXT_FORMATS.get(name or _recognise(path, head), _TEXT_FORMATS["json"])
        format.read(path, chain(head, rest), reading)
    tags.add_sentences(reading)


def without_fences(lines: Iterable[str]) -> Iterator[str]:
    """Blank the Markdown fences around a file's content, which is often pasted with them."""
    is_fenced = None
    for line in lines:
        if is_fenced is None and line.strip():
            is_fenced = bool(_FENCE.fullmatch(line))
        yield "\n" if is_fenced and _FENCE.fullmatch(line) else line


def _recognise(path: Path, head: Sequence[str]) -> str:
    for name, format in _TEXT_FORMATS.items():
        if format.matches(path, head):
            return name
    if columns.could_be_columns(head):
        return "columns"
    if path.suffix.lower() in (".csv", ".tsv"):
        return "sheet"
    first = next(line.strip() for line in head if line.strip())
    raise C2FError(
        f"{path}: cannot tell the format of a file that starts with {quote(first)}. Mark entities "
        "as [mention](label), give a spreadsheet the header text,entity,label, put a tab between "
        f"each token and its tag, or name the format with {option('format')}: {', '.join(FORMATS)}."
    )


def is_docbin(path: Path) -> bool:
    return path.suffix.lower() == ".spacy" or path.is_dir()


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def refuse_other_programs(path: Path) -> None:
    """Name the remedy for a file that would otherwise fail as badly encoded text."""
    if remedy := _OTHER_PROGRAMS.get(path.suffix.lower()):
        raise C2FError(f"{path}: {path.suffix} files are not read. {remedy}")
