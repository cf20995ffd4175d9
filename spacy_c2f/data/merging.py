"""Merging the records that repeat a text."""

from collections import defaultdict
from dataclasses import replace

from .reading import Reading
from .records import Record
from .spans import describe, iter_overlaps
from .wording import count
from .words import token_edges


def merge_repeats(reading: Reading) -> list[Record]:
    """One record a text with the entities of all its repeats, placed where the text first came.

    Overlapping entities cannot be merged. From an annotation tool that is a mistake to correct.
    Public corpora do tag one sentence in two ways, and nobody can correct those, so there each
    version is kept.
    """
    groups: defaultdict[str, list[Record]] = defaultdict(list)
    for record in reading.records:
        groups[record.text].append(record)

    merged: list[Record] = []
    absorbed = 0
    disputed = []
    for text, group in groups.items():
        entities = {entity for record in group for entity in record.entities}
        overlaps = list(iter_overlaps(entities))
        if not overlaps:
            versions = [_unite(group)]
        elif text in reading.marked_texts:
            overlap = overlaps[0]
            first, second = (next(r.source for r in group if e in r.entities) for e in overlap)
            reading.refuse(
                f"{first} and {second}",
                f"the same text is marked {describe(text, overlap[0])} in one and "
                f"{describe(text, overlap[1])} in the other. Keep one of the two.",
                len(entities.difference(*overlaps)),
            )
            continue
        else:
            taggings = sorted({record.entities for record in group})
            versions = [_unite([r for r in group if r.entities == tagging]) for tagging in taggings]
            disputed.append(group[0].source)
        merged += versions
        absorbed += len(group) - len(versions)

    if absorbed:
        reading.notes.append(f"Merged {count(absorbed, 'record')} into others of the same text.")
    if disputed:
        reading.notes.append(
            f"Kept every version of {count(len(disputed), 'text')} repeated with conflicting tags "
            f"(first at {disputed[0]})."
        )
    return merged


def _unite(group: list[Record]) -> Record:
    if len(group) == 1:
        return group[0]
    entities = tuple(sorted({entity for record in group for entity in record.entities}))
    cuts = token_edges(entity[:2] for entity in entities)
    tokens = min(
        {record.tokens for record in group if record.tokens is not None},
        key=lambda tokens: (len(cuts - token_edges(tokens)), tokens),
        default=None,
    )
    complete = any(record.complete for record in group)
    drawn = tuple(sorted({mention for record in group for mention in record.drawn}))
    sampled = tuple(sorted({mention for record in group for mention in record.sampled}))
    return replace(
        group[0], entities=entities, tokens=tokens, complete=complete, drawn=drawn, sampled=sampled
    )
