"""A bounded random sample of unlabelled text."""

import heapq
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

from spacy.tokens import Doc

from ..errors import C2FError
from .docs import doc_to_record
from .files import read_lines
from .formats import bioc, bioc_xml, columns, conllu, detection, pubtator
from .formats.docbin import iter_docs
from .formats.json_values import iter_values
from .formats.marks import token_offsets
from .records import Record, seeded_rank
from .spans import BadRecord, check_symbols, check_text
from .wording import locate, quote
from .words import join_words

TextSource: TypeAlias = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Doc | Record]

# A text as found: its string, its words, or an object that holds both. Working out token offsets
# waits until the text enters the sample.
_Found: TypeAlias = str | list[str] | dict[str, Any] | Doc | Record


def sample_texts(
    source: TextSource, limit: int, seed: int, encoding: str = "utf-8"
) -> list[Record]:
    """Up to `limit` distinct texts, as records with no entities, in a seeded random order.

    A bare string is a path. Inside an iterable, strings are texts and `Path`s are paths. The
    sample is the texts with the lowest seeded hashes, so it needs one pass and room for `limit`
    texts, does not depend on their order, and any prefix of it is a sample too.
    """
    if limit < 1:
        raise C2FError(f"Cannot sample {limit} texts. Ask for at least 1.")
    kept: dict[int, Record] = {}
    highest: list[int] = []  # negated, as heapq keeps its smallest item on top
    for place, found in _iter_source(source, encoding):
        key = _key(found)
        if not key or key.isspace():
            continue
        rank = seeded_rank(seed, key)
        if len(kept) == limit and rank > -highest[0]:
            continue
        record = _to_record(found, place)
        if record.tokens is None and _stalls_tokenizer(record.text):
            continue
        if rank in kept:
            kept[rank] = max(kept[rank], record, key=lambda r: (r.tokens or (), r.text))
            continue
        kept[rank] = record
        heapq.heappush(highest, -rank)
        if len(kept) > limit:
            del kept[-heapq.heappop(highest)]
    if not kept:
        name = source if isinstance(source, str | os.PathLike) else "The unlabelled input"
        raise C2FError(f"{name} has no texts. Give at least one, such as one text a line.")
    return [_checked(kept[rank]) for rank in sorted(kept)]


def _key(found: _Found) -> str:
    if isinstance(found, list):
        return " ".join(found)
    if isinstance(found, dict):
        return found["text"]
    return found if isinstance(found, str) else found.text


def _to_record(found: _Found, place: str) -> Record:
    if isinstance(found, str):
        return Record(found, complete=False, source=place)
    if isinstance(found, list):
        text, tokens = join_words([word.strip() or word for word in found if word])
        return Record(text, tokens=tokens, complete=False, source=place)
    if isinstance(found, dict):
        offsets = token_offsets(found["text"], found.get("tokens"))
        return Record(found["text"], tokens=offsets, complete=False, source=place)
    record = doc_to_record(found) if isinstance(found, Doc) else found
    return replace(
        record, entities=(), drawn=(), sampled=(), complete=False, source=record.source or place
    )


def _stalls_tokenizer(text: str) -> bool:
    try:
        check_symbols(text)
    except BadRecord:
        return True
    return False


def _checked(record: Record) -> Record:
    try:
        check_text(record.text)
    except BadRecord as fault:
        raise C2FError(f"{record.source}: {fault}") from None
    return record


def _iter_source(source: TextSource, encoding: str) -> Iterator[tuple[str, _Found]]:
    if isinstance(source, str | os.PathLike):
        source = [Path(source)]
    elif isinstance(source, Doc | Record):
        source = [source]
    for number, item in enumerate(source, 1):
        if isinstance(item, os.PathLike):
            yield from _iter_file(Path(item), encoding)
        elif isinstance(item, str | Doc | Record):
            yield f"text {number}", item
        else:
            raise C2FError(f"text {number}: cannot read {quote(item)}. Pass a string, Doc or Path.")


def _iter_file(path: Path, encoding: str) -> Iterator[tuple[str, _Found]]:
    if detection.is_docbin(path):
        yield from iter_docs(path)
        return
    detection.refuse_other_programs(path)
    lines = read_lines(path, encoding)
    head = [] if detection.is_workbook(path) else list(islice(lines, detection.HEAD_LINES))
    name = str(path)
    unfenced = detection.without_fences(chain(head, lines))
    if detection.is_json(path, list(detection.without_fences(head))):
        for place, value in iter_values(path, unfenced, strict=False):
            yield from _iter_json(place, value)
    elif pubtator.is_pubtator(path, head):
        yield from pubtator.iter_texts(path, unfenced)
    elif bioc_xml.is_bioc_xml(path, head):
        for place, document in bioc_xml.iter_documents(path, unfenced):
            yield from bioc.iter_texts(document, place)
    elif conllu.is_conllu(path, head):
        for rows, _ in conllu.iter_sentences(chain(head, lines)):
            yield f"{name}, line {rows[0].number}", conllu.forms(rows)
    elif columns.is_columns(path, head):
        for number, words in columns.iter_words(head, chain(head, lines)):
            yield f"{name}, line {number}", words
    elif detection.is_workbook(path) or path.suffix.lower() in (".csv", ".tsv"):
        raise C2FError(
            f"{path} is a spreadsheet, which is not read as unlabelled text. Save its column of "
            "texts as a .txt file, one text a line."
        )
    else:
        for number, line in enumerate(chain(head, lines), 1):
            yield f"{name}, line {number}", line.strip()


def _iter_json(place: str, value: object) -> Iterator[tuple[str, _Found]]:
    at = place
    try:
        if (documents := bioc.documents_in(value)) is not None:
            for number, document in enumerate(documents, 1):
                at = f"{place}, document {number}"
                yield from bioc.iter_texts(document, at)
        elif bioc.is_document(value):
            yield from bioc.iter_texts(value, place)
        else:
            yield place, _json_text(value)
    except BadRecord as fault:
        raise C2FError(locate(at, fault)) from None


def _json_text(value: object) -> _Found:
    if isinstance(value, BadRecord):
        raise value
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        text, tokens = value.get("text"), value.get("tokens")
        if isinstance(text, str):
            return value
        for words in (tokens, text):
            if isinstance(words, list) and all(isinstance(word, str) for word in words):
                return words
        if text is None and "text" in value:
            return ""
    raise BadRecord(
        f'{quote(value)} has no text. Give each record a "text" string or a "tokens" list.'
    )
