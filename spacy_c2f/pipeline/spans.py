"""The spans of a Doc that c2f_refine works on."""

from spacy.tokens import Doc, Span


def place_of(span: Span) -> tuple[int, int, int]:
    return span.start, span.end, span.label


def mentions_in(doc: Doc, spans_key: str | None) -> list[Span]:
    """`doc.ents`, then `doc.spans[spans_key]`. A span that is in both comes once."""
    if spans_key is None:
        return list(doc.ents)
    found: dict[tuple[int, int, int], Span] = {}
    for span in (*doc.ents, *doc.spans.get(spans_key, ())):
        found.setdefault(place_of(span), span)
    return list(found.values())
