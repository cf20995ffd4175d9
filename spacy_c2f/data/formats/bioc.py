"""BioC documents, in the shape that its JSON gives them."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ..reading import Reading
from ..spans import BadRecord
from ..wording import quote
from .marks import objects, whole_number
from .standoff import Standoff, add_text

_Node = Mapping[str, Any]

# Other tools' records hold their text under these keys, and may have passages as extra data.
_OTHER_TOOLS = ("text", "tokens", "data", "fields", "content", "annotation_id")
_WIDEST_SPACING = 100  # between two sentences, so that a wrong offset cannot fill the memory


@dataclass
class _Piece:
    """A passage or sentence that has text. Its spans count from the start of the document."""

    place: str
    offset: int
    text: str
    spans: list[Standoff] = field(default_factory=list)
    fault: str | None = None


def is_document(value: object) -> bool:
    if not isinstance(value, Mapping) or any(key in value for key in _OTHER_TOOLS):
        return False
    passages = value.get("passages")
    return isinstance(passages, list) and (
        "infons" in value
        or any(isinstance(p, Mapping) and ("offset" in p or "infons" in p) for p in passages)
    )


def documents_in(value: object) -> list[Any] | None:
    """The documents of a collection or of PubTator3's export, or None for any other value."""
    if not isinstance(value, Mapping) or any(key in value for key in _OTHER_TOOLS):
        return None
    if isinstance(value.get("PubTator3"), list):
        return value["PubTator3"]
    documents = value.get("documents")
    if isinstance(documents, list) and ("infons" in value or any(map(is_document, documents))):
        return documents
    return None


def add_document(document: _Node, place: str, reading: Reading) -> None:
    """Add one text for each passage or sentence. Those that a mark runs across are joined."""
    pieces = []
    for passage_place, passage in _iter_passages(document, place):
        passage_pieces = [
            _to_piece(node, at, reading) for at, node in _holders(passage, passage_place)
        ]
        if _has_only_sentences(passage):
            _share_out(passage, passage_pieces, reading)
        pieces += passage_pieces
    _share_out(document, pieces, reading)
    for group in _iter_joined(pieces):
        first = group[0]
        spans = [
            span._replace(offsets=[offset - first.offset for offset in span.offsets])
            for piece in group
            for span in piece.spans
        ]
        with reading.at(first.place):
            for piece in group:
                if piece.fault:
                    reading.spoil(piece.fault)
            forms = [_join(group, in_bytes) for in_bytes in (False, True)]
            add_text(forms, spans, first.place, reading)


def iter_texts(document: object, place: str) -> Iterator[tuple[str, str]]:
    """The place and text of each passage or sentence."""
    for passage_place, passage in _iter_passages(document, place):
        yield from ((at, _text(node).strip()) for at, node in _holders(passage, passage_place))


def _iter_passages(document: object, place: str) -> Iterator[tuple[str, _Node]]:
    if not isinstance(document, Mapping) or "passages" not in document:
        raise BadRecord(
            f'{quote(document)} is not a BioC document. Give it "passages", each with an "offset" '
            'and a "text".'
        )
    name = f" (id {quote(document['id'])})" if document.get("id") else ""
    for number, passage in enumerate(objects(document, "passages"), 1):
        yield f"{place}{name}, passage {number}", passage


def _text(node: _Node) -> str:
    text = node.get("text")
    if not isinstance(text, str | None):
        raise BadRecord(f"has {quote(text)} as a text. Give a string.")
    return text or ""


def _has_only_sentences(passage: _Node) -> bool:
    return bool(objects(passage, "sentences")) and not _text(passage).strip()


def _holders(passage: _Node, place: str) -> list[tuple[str, _Node]]:
    """The passage, or its sentences if they hold its text, with their places."""
    if not _has_only_sentences(passage):
        return [(place, passage)]
    return [(f"{place}, sentence {n}", node) for n, node in enumerate(passage["sentences"], 1)]


def _to_piece(node: _Node, place: str, reading: Reading) -> _Piece:
    text, offset = _text(node), whole_number(node.get("offset"))
    if offset is None:
        raise BadRecord(
            f"the text {quote(text)} has the offset {quote(node.get('offset'))}. Give the place "
            "where it starts in the document, as a whole number."
        )
    piece = _Piece(place, offset, text)
    for level in (node, *objects(node, "sentences")):
        reading.leave_out("relation", len(objects(level, "relations")))
        for annotation in objects(level, "annotations"):
            try:
                piece.spans += _parse(annotation, reading)
            except BadRecord as fault:
                piece.fault = piece.fault or str(fault)
    return piece


def _share_out(node: _Node, pieces: Sequence[_Piece], reading: Reading) -> None:
    """Give each annotation of a level that has no text to the piece in which it starts."""
    reading.leave_out("relation", len(objects(node, "relations")))
    ordered = sorted(pieces, key=lambda piece: piece.offset)
    for annotation in objects(node, "annotations"):
        for span in _parse(annotation, reading):
            if not ordered:
                raise BadRecord("has annotations but no passage. Export it with its text.")
            after = bisect_right(ordered, span.offsets[0], key=lambda piece: piece.offset)
            ordered[max(after - 1, 0)].spans.append(span)


def _parse(annotation: _Node, reading: Reading) -> list[Standoff]:
    """The annotation's span, or nothing if it has no location or is part of a composite one."""
    infons, mention = annotation.get("infons"), _text(annotation).strip()
    infons = {str(k).lower(): v for k, v in infons.items()} if isinstance(infons, Mapping) else {}
    name = "the annotation" + (f" {quote(annotation['id'])}" if annotation.get("id") else "")
    parts = []
    for location in objects(annotation, "locations"):
        start, length = whole_number(location.get("offset")), whole_number(location.get("length"))
        if start is None or length is None:
            raise BadRecord(
                f"{name} has the location {quote(location)}. Give an offset and a length, as "
                "whole numbers."
            )
        parts.append((start, start + length))
    if not parts or (not mention and all(start == end for start, end in parts)):
        reading.leave_out("unlocated annotation")
        return []
    # BC5CDR marks "renal and hepatic failure" whole, and again as two mentions, one with a gap.
    if infons.get("compositerole") == "IndividualMention":
        reading.leave_out("nested span")
        return []
    offsets = [offset for part in sorted(parts) for offset in part]
    name, label = f"{name} at offset {offsets[0]}", infons.get("type")
    if not isinstance(label, str):
        raise BadRecord(f'{name} has no type. Give its label in an infon with the key "type".')
    return [Standoff(name, label, offsets, mention or None)]


def _iter_joined(pieces: Sequence[_Piece]) -> Iterator[list[_Piece]]:
    """Runs of pieces that marks tie together, as when a splitter has cut "E. coli" in two."""
    group, reach = list[_Piece](), 0
    for piece in pieces:
        # Some files start every passage at 0, and those passages are not neighbours.
        if group and not group[-1].offset + len(group[-1].text) <= piece.offset < reach:
            yield group
            group, reach = [], 0
        group.append(piece)
        reach = max([reach, *(span.offsets[-1] for span in piece.spans)])
    if group:
        yield group


def _join(group: Sequence[_Piece], in_bytes: bool) -> str:
    """The texts, with the spaces between them that their offsets leave room for."""
    texts = []
    for piece, following in pairwise(group):
        width = len(piece.text.encode(errors="surrogatepass") if in_bytes else piece.text)
        spaces = min(following.offset - piece.offset - width, _WIDEST_SPACING)
        texts.append(piece.text + " " * spaces)
    return "".join(texts) + group[-1].text
