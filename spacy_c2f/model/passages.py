"""Cuts documents into passages, so that no step holds vectors for a whole long document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spacy.tokens import Doc, Span

from .windows import cut_windows

PASSAGE_TOKENS = 2048
PASSAGE_OVERLAP = 128
GROUP_TOKENS = 8192


@dataclass(frozen=True)
class Passage:
    """The encoder reads `span`. Only the entities that start in `owned` are taken from it."""

    doc_index: int
    span: Span
    owned: range


def cut_passages(docs: Sequence[Doc]) -> list[Passage]:
    return [
        Passage(index, doc[window.start : window.end], range(window.keep_start, window.keep_end))
        for index, doc in enumerate(docs)
        for window in cut_windows(len(doc), PASSAGE_TOKENS, PASSAGE_OVERLAP)
    ]


def group_passages(passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    """Yield groups of bounded size. Passages of like length go together, to save padding."""
    group: list[Passage] = []
    tokens = 0
    for passage in sorted(passages, key=lambda p: p.span.end_char - p.span.start_char):
        if group and tokens + len(passage.span) > GROUP_TOKENS:
            yield group
            group, tokens = [], 0
        group.append(passage)
        tokens += len(passage.span)
    if group:
        yield group
