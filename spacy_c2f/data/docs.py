"""Records to spaCy's `Doc` and `Example`, and back."""

from collections.abc import Iterable
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from .records import Entity, Record, TokenOffsets
from .words import token_edges


def make_doc(nlp: Language, record: Record) -> Doc:
    """A Doc of the record's text with no entities, whose tokens end wherever an entity does.

    The tokens are the record's own if it has them, else the pipeline's.
    """
    cuts = token_edges(entity[:2] for entity in record.entities)
    if record.tokens is not None:
        return _cut_into_doc(nlp, record.text, record.tokens, cuts)
    doc = nlp.make_doc(record.text)
    tokens = locate_tokens(doc, record.text)
    if cuts <= token_edges(tokens) and doc.text == record.text:
        return doc
    return _cut_into_doc(nlp, record.text, tokens, cuts)


def make_example(nlp: Language, record: Record) -> Example:
    """An Example whose reference has the entities. An incomplete record leaves the rest missing."""
    predicted = make_doc(nlp, record)
    reference = predicted.copy()
    starts = {token.idx: token.i for token in reference}
    ends = {token.idx + len(token): token.i + 1 for token in reference}
    spans = [
        Span(reference, starts[start], ends[end], label) for start, end, label in record.entities
    ]
    reference.set_ents(spans, default="outside" if record.complete else "missing")
    return Example(predicted, reference)


def doc_to_record(doc: Doc, source: str = "") -> Record:
    """The Doc's text, tokens and entities. Any token with no annotation makes it incomplete."""
    return Record(
        text=doc.text,
        entities=tuple(Entity(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents),
        tokens=tuple((token.idx, token.idx + len(token)) for token in doc),
        complete=all(token.ent_iob != 0 for token in doc),
        source=source,
    )


def locate_tokens(doc: Doc, text: str) -> TokenOffsets:
    """The offsets of a Doc's tokens in its original text, whose spaces some tokenizers change."""
    offsets = []
    end = 0
    for token in doc:
        start = text.find(token.text, end)
        if start >= 0 and not token.is_space:
            end = start + len(token)
            offsets.append((start, end))
    return tuple(offsets)


def _cut_into_doc(nlp: Language, text: str, tokens: TokenOffsets, cuts: Iterable[int]) -> Doc:
    starts = {start for start, _ in tokens}
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted({0, len(text), *token_edges(tokens), *cuts})):
        piece = text[start:end]
        if words and start not in starts and piece.startswith(" ") and not spaces[-1]:
            spaces[-1] = True
            piece = piece[1:]
        if piece:
            words.append(piece)
            spaces.append(False)
    return Doc(nlp.vocab, words=words, spaces=spaces)
