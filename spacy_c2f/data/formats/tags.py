"""Tags, one a token, in the IO, IOB1, IOB2, BILOU and BIOES schemes."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from ...errors import C2FError, option
from ..reading import Reading
from ..records import Entity, Record, Sentence
from ..spans import BadRecord
from ..wording import count, quote
from ..words import lay_out

NUMBER = re.compile(r"-?[0-9]{1,9}")
NUMBERING = re.compile(r"[\d.:_-]*")  # token numbers, ids and offsets
UNKNOWN = ("-", "_")
OUTSIDE = ("O", "o", "0", "", *UNKNOWN)  # the cells that mark no entity
_PREFIXED = re.compile(r"(?P<prefix>[BIMLEUS])[-_\u2010-\u2013](?P<label>.+)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(?P<label>.+)[-_](?P<prefix>[BIMLEUS])")
# What shows that a cell holds more than a tag: name=O, B-PER|B-ORG, PER[1] and (PER*.
_NO_LABEL = re.compile(r"[=|]|\[\d+\]$|^\*|\*$")


class _Meaning(NamedTuple):
    prefix: str = "O"
    label: str | None = None
    fault: str | None = None


_Spans: TypeAlias = dict[tuple[int, int], str]
"""The label of each entity, by its first and last token."""


def is_sure_tag(value: str) -> bool:
    """Whether this is a tag whatever column it stands in. A bare label could be any word."""
    return value == "O" or (value[:1].isupper() and bool(_PREFIXED.match(value)))


def label_of(tag: str) -> str:
    match = _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)
    return match["label"] if match else tag


def add_sentences(reading: Reading) -> None:
    """Turn the tagged sentences of a file into records."""
    sentences, reading.sentences = reading.sentences, []
    if not sentences:
        return
    words = [word for sentence in sentences for word in sentence.words]
    if len(words) > 1 and all(NUMBERING.fullmatch(word) or is_sure_tag(word) for word in words):
        raise C2FError(
            f"{sentences[0].place}: no token in the file is a word: they are "
            f"{quote(list(sentences[0].words))} and so on. Give the words themselves as the tokens."
        )
    layers = range(len(sentences[0].layers))
    meanings = [_find_meanings(sentences, layer, reading) for layer in layers]
    found = [[_find_spans(s, s.layers[n], meanings[n]) for s in sentences] for n in layers]
    ranked = _rank_layers([[spans for spans, _ in layer] for layer in found], sentences[0].place)
    for number, sentence in enumerate(sentences):
        with reading.at(sentence.place):
            spans: _Spans = {}
            for layer_spans, fault in (found[layer][number] for layer in ranked):
                if fault := sentence.fault or fault:
                    reading.spoil(fault)
                reading.leave_out(
                    "second label",
                    sum(spans.get(s, layer_spans[s]) != layer_spans[s] for s in layer_spans),
                )
                spans = layer_spans | spans
            record = _to_record(sentence, sentence.layers[ranked[0]], spans)
            reading.add(record, from_corpus=True, nested=len(ranked) > 1)


def _find_meanings(
    sentences: Sequence[Sentence], layer: int, reading: Reading
) -> dict[str, _Meaning]:
    """Each tag's prefix and label. The layer's other tags show if E-commerce has a prefix."""
    tags = {tag for sentence in sentences for tag in sentence.layers[layer]}
    names = {tag: tag for tag in tags.difference(UNKNOWN)}
    first = next((s for s in sentences if names.keys() & s.layers[layer]), sentences[0])
    seen = quote(list(first.layers[layer]))
    if names and all(map(NUMBER.fullmatch, names)):
        if not reading.options.tag_names:
            raise C2FError(
                f"{first.place}: the tags are numbers, {seen}. Give their names in order from 0 "
                f"with {option('tag_names')}, such as {option('tag_names')} O,B-PER,I-PER."
            )
        names = {str(number): name for number, name in enumerate(reading.options.tag_names)}
    marks = set(names.values()) - {"O", ""}
    pattern = _find_pattern(marks)
    has_outside = "O" in names.values() or not tags.isdisjoint(("", "o", "0", *UNKNOWN))
    if not pattern and not has_outside and any(len(set(s.layers[layer])) > 2 for s in sentences):
        raise C2FError(
            f"{first.place}: no tag is O, so {seen} seem to mark something other than entities. "
            "Give entity tags instead, such as B-person, and O outside entities."
        )
    if marks and "O" not in names.values() and "_" in tags:
        reading.notes.append(
            f"{first.place}: took the tag _ for unknown. Write O if it means outside entities."
        )
    unnamed = _Meaning(
        fault=f"{option('tag_names')} gives only 0 to {len(names) - 1}. List every name, in "
        "order from 0."
    )
    meanings = {tag: _meaning(names[tag], pattern) if tag in names else unnamed for tag in tags}
    # Some files leave the cell empty outside entities.
    outside = (*UNKNOWN, "") if "O" not in tags else UNKNOWN
    return meanings | dict.fromkeys(outside, _Meaning())


def _find_pattern(marks: set[str]) -> re.Pattern[str] | None:
    """How the tags hold a prefix and a label, or None if they are bare labels."""
    if any(tag.startswith(("B-", "I-")) for tag in marks):
        return _PREFIXED
    for pattern, openers in ((_PREFIXED, "BIUSbi"), (_SUFFIXED, "B")):
        matches = [match for match in map(pattern.fullmatch, marks) if match]
        if len(matches) == len(marks) and any(match["prefix"] in openers for match in matches):
            return pattern
    return None


def _meaning(tag: str, pattern: re.Pattern[str] | None) -> _Meaning:
    if tag == "O":
        return _Meaning()
    if tag in ("", "o", "0"):
        return _Meaning(fault="Outside entities, the tag is the capital letter O.")
    if _NO_LABEL.search(tag):
        return _Meaning(fault="That is more than a tag. Give the tag alone, such as B-person or O.")
    if pattern and (match := pattern.fullmatch(tag)):
        return _Meaning(match["prefix"].upper(), match["label"])
    if pattern or tag in ("B", "I"):
        return _Meaning(fault="Give every entity tag a prefix and a label, as in B-person.")
    return _Meaning("I", tag)


def _find_spans(
    sentence: Sentence, tags: Sequence[str], meanings: Mapping[str, _Meaning]
) -> tuple[_Spans, str | None]:
    """The entities, and the first fault.

    One pass reads every scheme, since an entity may open on I and need not close on L or E.
    """
    spans: _Spans = {}
    first, current, first_fault = 0, None, None
    for index, (word, tag) in enumerate(zip(sentence.words, tags, strict=False)):
        prefix, label, fault = meanings[tag]
        if current is not None and (label != current or prefix in "BUS"):
            spans[first, index - 1], current = current, None
        if label is not None and current is None:
            if prefix in "LEM":
                fault = f"No {label} entity has begun there. Begin it with B-{label}."
            elif not word.strip():
                fault = "An entity cannot begin with an empty token. Fill it in, or tag it O."
            else:
                first, current = index, label
        if current is not None and prefix in "LEUS":
            spans[first, index], current = current, None
        if fault and not first_fault:
            first_fault = f"{quote(word)} is tagged {quote(tag)}. {fault}"
    if current is not None:
        spans[first, index] = current
    return spans, first_fault


def _rank_layers(layers: Sequence[Sequence[_Spans]], place: str) -> list[int]:
    """The layers, first the one whose label counts where two mark the same tokens.

    That is the one with the most entities, and then the one with the most labels.
    """
    marks = [{(n, *s) for n, spans in enumerate(layer) for s in spans.items()} for layer in layers]
    ranked = sorted(
        range(len(layers)), key=lambda n: (-len(marks[n]), -len({mark[2] for mark in marks[n]}))
    )
    main = marks[ranked[0]]
    for other in (marks[layer] for layer in ranked[1:]):
        if other != main and 2 * len(other & main) > len(other):
            raise C2FError(
                f"{place}: two columns of tags agree on {len(other & main):,} of "
                f"{len(other | main):,} entities, as true and predicted tags would. Delete the "
                "column that is not to be read."
            )
    return ranked


def _to_record(sentence: Sentence, tags: Sequence[str], spans: _Spans) -> Record:
    words = sentence.words
    if len(words) != len(tags):
        raise BadRecord(
            f"has {count(len(words), 'token')} and {count(len(tags), 'tag')}. "
            "Give each token one tag."
        )
    text, offsets = lay_out(words, sentence.text)
    entities = tuple(
        Entity(offsets[first][0], offsets[last][1], label) for (first, last), label in spans.items()
    )
    tokens = tuple(token for token in offsets if token[0] < token[1])
    return Record(text, entities, tokens, set(tags).isdisjoint(UNKNOWN), sentence.place)
