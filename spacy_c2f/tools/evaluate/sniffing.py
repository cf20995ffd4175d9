"""Whether the input of `compare` has marks. Faulty marks count, so that their reader objects."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...data.files import files_below, read_lines
from ...data.formats import (
    bioc_xml,
    brat,
    columns,
    conllu,
    detection,
    inline,
    joined_tags,
    pubtator,
    rasa,
    sheets,
    webanno,
)
from ...data.formats.docbin import iter_docs
from ...data.formats.json_records import add_value
from ...data.formats.json_values import iter_values
from ...data.formats.marked_text import is_pair
from ...data.formats.tags import is_sure_tag
from ...data.reading import Reading, ReadOptions
from ...data.records import Record
from ...data.spans import BadRecord
from ...data.wording import count, quote
from ...errors import C2FError, option

_ALWAYS_MARKED = (
    brat.is_brat,
    pubtator.is_pubtator,
    bioc_xml.is_bioc_xml,
    webanno.is_webanno,
    rasa.is_rasa,
    joined_tags.has_joined_tags,
    sheets.has_header,
)
# A Markdown link to a site, a heading or a file.
_LINK = re.compile(r"\]\((\w+://|www\.|mailto:|#|\.\.?/|[^()]*\.(md|html?|png|jpg)\b)[^()]*\)")
_NO_ENTITY = {"O", "0", "-", "_", ""}
# The readers of tokens hold all their lines at once, and unlabelled text can be of any size.
_TOKEN_LINES = 100_000
# Prose and code have the odd [a](b) too. Marked text has a mark in at least this share of lines.
_MIN_MARKED_SHARE = 0.1


class Sniffed(NamedTuple):
    source: Any
    """To read in place of the one given, which may have been a generator."""
    is_marked: bool
    notes: list[str]


def sniff(source: Any, nlp: Language, options: ReadOptions, marked: bool | None) -> Sniffed:
    """Whether the source has marks. `marked`, `format` or `tag_names` settles it without a look."""
    if marked is not None or options.format or options.tag_names:
        return Sniffed(source, marked is not False, [])
    notes: list[str] = []

    def has_marks(item: object) -> bool:
        if isinstance(item, os.PathLike):
            with nlp.memory_zone():
                return _file_has_marks(Path(item), nlp, options.encoding, notes)
        if isinstance(item, Doc):
            return _doc_has_marks(item)
        if isinstance(item, Record):
            return bool(item.entities or item.drawn)
        return not isinstance(item, str)

    def unmarked(items: Iterable[object]) -> Iterator[object]:
        for number, item in enumerate(items, 1):
            if has_marks(item):
                raise _mixed(number)
            yield item

    if isinstance(source, str | os.PathLike):
        return Sniffed(source, has_marks(Path(source)), notes)
    is_one = isinstance(source, Doc) or is_pair(source) or not isinstance(source, Iterable)
    rest = iter([source] if is_one else source)
    items = list(islice(rest, 1))
    if items and isinstance(first := items[0], str):
        if os.path.isfile(first):
            raise C2FError(
                f"{quote(first)} names a file, but a string in a list is taken for a text. "
                "Pass a Path."
            )
        # Strings stay a stream, since there may be more of them than fit in memory.
        return Sniffed(unmarked(chain(items, rest)), False, notes)
    items += rest
    at = next((number for number, item in enumerate(items, 1) if has_marks(item)), None)
    if at and any(isinstance(item, str) for item in items):
        raise _mixed(at)
    return Sniffed(items, bool(at), notes)


def _mixed(number: int) -> C2FError:
    return C2FError(
        f"Item {number} is no unlabelled text, as others are. Pass marked examples alone, or "
        "unlabelled texts alone."
    )


def _doc_has_marks(doc: Doc) -> bool:
    return bool(doc.ents) or (any(doc.spans.values()) and not doc.has_annotation("ENT_IOB"))


def _file_has_marks(path: Path, nlp: Language, encoding: str, notes: list[str]) -> bool:
    if path.is_dir() and not files_below(path, ".spacy"):
        return bool(files_below(path, ".ann"))
    if detection.is_docbin(path):
        return any(_doc_has_marks(doc) for _, doc in iter_docs(path))
    if detection.is_workbook(path):
        return True
    detection.refuse_other_programs(path)
    rest = read_lines(path, encoding)
    head = list(islice(rest, detection.HEAD_LINES))
    lines = chain(head, rest)
    if not "".join(head).strip() and not detection.is_json(path, head):
        return _has_inline_marks(path, lines, notes)
    if detection.is_json(path, head):
        return any(
            _value_has_marks(value, nlp) for _, value in iter_values(path, lines, strict=False)
        )
    is_conllu = conllu.is_conllu(path, head)
    if not is_conllu and any(matches(path, head) for matches in _ALWAYS_MARKED):
        return True
    if is_conllu or columns.is_columns(path, head):
        return _has_tags(path, list(islice(lines, _TOKEN_LINES)), is_conllu, nlp)
    if columns.could_be_columns(head) and _has_tags(path, head, False, nlp):
        return True
    return _has_inline_marks(path, lines, notes)


def _value_has_marks(value: object, nlp: Language) -> bool:
    if isinstance(value, str | BadRecord):
        return False
    # Only the readers of annotations know records of another shape.
    if not isinstance(value, dict) or value.keys().isdisjoint({"text", "tokens"}):
        return True
    others = {key: field for key, field in value.items() if field and key not in ("text", "tokens")}
    if not others:
        return False
    reading = Reading(nlp, ReadOptions())
    try:
        add_value(value, "", reading)
    except (BadRecord, C2FError):
        # Spans that cannot be read still count, unlike a label for the whole text.
        lists = (field for field in others.values() if isinstance(field, list))
        return "entity" in others or any(isinstance(i, list | dict) for i in chain(*lists))
    return _found_marks(reading)


def _has_tags(path: Path, lines: Sequence[str], is_conllu: bool, nlp: Language) -> bool:
    reading = Reading(nlp, ReadOptions(skip_bad=True))
    try:
        (conllu.read_conllu if is_conllu else columns.read_columns)(path, lines, reading)
    except C2FError:
        # In a treebank, a lemma such as B-52 looks like a tag.
        cells = () if is_conllu else (cell for line in lines for cell in line.split()[1:])
        return any(cell != "O" and is_sure_tag(cell) for cell in cells)
    return _found_marks(reading)


def _has_inline_marks(path: Path, lines: Iterable[str], notes: list[str]) -> bool:
    total, marked, first = 0, 0, 0
    for number, line in enumerate(lines, 1):
        total += bool(line.strip())
        if "[" in line and inline.has_mark(_LINK.sub("", line)):
            marked, first = marked + 1, first or number
    if 0 < marked < _MIN_MARKED_SHARE * total:
        notes.append(
            f"{path}, line {first} seems to have a mark, but only {marked:,} of "
            f"{count(total, 'line')} do, so the file was taken for unlabelled text. To score on "
            f"its marks, pass {option('marked')}."
        )
        return False
    return bool(marked)


def _found_marks(reading: Reading) -> bool:
    tags = (tag for sentence in reading.sentences for layer in sentence.layers for tag in layer)
    return any(record.entities for record in reading.records) or not _NO_ENTITY.issuperset(tags)
