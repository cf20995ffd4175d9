"""Picking the mentions that are most worth labelling."""

import os
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Span

from ..data.annotations import ReadOptions, Source, read_annotations
from ..data.docs import make_doc
from ..data.formats.suggestion_rows import CHOSEN, RANDOM
from ..data.name_forms import name_key
from ..data.records import Record
from ..data.texts import TextSource, sample_texts
from ..errors import C2FError
from ..evaluation.outcomes import finest_label
from ..models.mentions import surroundings_of
from ..pipeline.answers import Trace
from ..pipeline.component import Component, find_all, find_last
from ..pipeline.refine import Refiner
from ..prototypes.selection import Candidate, select
from ..reports.sheet import SUFFIXES, Suggestion, write_sheet
from ..training.tagged_sample import entities_until_full
from ..training.upstream import Upstream
from .output import check_output_file, staged_file

# A workbook cannot hold these, or would not give them back.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufeff\ufffe\uffff]")
_LONGEST_CELL = 32_000


class _Mention(NamedTuple):
    row: Suggestion
    candidate: Candidate | None
    name: str | None
    """What it shares with the other mentions of its name. None if the context decides its label."""


def suggest(
    nlp: Language,
    texts: TextSource,
    output: str | os.PathLike[str] | None = None,
    *,
    count: int = 100,
    audit: bool = False,
    examples: Source = (),
    max_mentions: int = 3000,
    seed: int = 0,
    encoding: str = "utf-8",
) -> list[Suggestion]:
    """Pick the mentions that are most worth labelling, and return a row for each.

    Each name is offered once, unless it is an audit. The rows are shuffled, so you can stop
    labelling at any point.

    Args:
        nlp: A refined pipeline.
        texts: Unlabelled text, in any form that `refine` takes.
        output: A new .xlsx or .csv file to write the rows to.
        count: The number of rows.
        audit: Draw purely at random, to measure the pipeline with evaluate.
        examples: Mentions that are labelled already, and are left out.
        max_mentions: Stop tagging after this many entities.
        seed, encoding: As for `refine`.
    """
    if min(count, max_mentions) < 1:
        raise C2FError("--count and --max-mentions must each be at least 1.")
    if output:
        check_sheet_path(Path(output))
    records = sample_texts(texts, max(max_mentions, count, 10_000), seed, encoding)
    with nlp.memory_zone():
        known = read_annotations(examples, nlp, ReadOptions(encoding=encoding)).records
        mentions = _read_mentions(nlp, records, _marked(nlp, known), max(max_mentions, count))
    if not mentions:
        raise C2FError(
            "No mention in the texts gets a fine label or a score, apart from the examples. Refine "
            "the pipeline first, and give text like that which it will tag. To see what a coarse "
            "label holds, use explore."
        )
    chooser = random.Random(seed)
    chosen: list[int] = []
    if audit:
        drawn = chooser.sample(range(len(mentions)), min(count, len(mentions)))
    else:
        groups = _by_name(mentions, known)
        mentions = [chooser.choice(group) for group in groups]
        candidates = [mention.candidate for mention in mentions]
        drawn, chosen = select(candidates, list(map(len, groups)), count, seed)
    rows = [mentions[i].row for i in drawn] + [
        mentions[i].row._replace(drawn=CHOSEN) for i in chosen
    ]
    chooser.shuffle(rows)
    if output:
        labels = {label for pipe in find_all(nlp, Component, enabled=True) for label in pipe.labels}
        with staged_file(output) as staged:
            write_sheet(staged, rows, sorted(labels))
    return rows


def check_sheet_path(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise C2FError(f"Cannot tell what to write to {path}. End it in .xlsx or .csv.")
    check_output_file(path)
    if path.exists():
        raise C2FError(f"{path} exists, and may hold your answers. Name a new file, or delete it.")


def _by_name(mentions: Sequence[_Mention], known: Sequence[Record]) -> list[list[_Mention]]:
    """The mentions of each name. Those that the examples have are left out, if others remain."""
    labelled = {name_key(r.text[start:end]) for r in known for start, end, _ in r.entities}
    groups: dict[tuple[str | int, str], list[_Mention]] = defaultdict(list)
    for index, own in enumerate([m for m in mentions if m.name not in labelled] or mentions):
        groups[own.name or index, own.row.parent].append(own)
    return list(groups.values())


def _read_mentions(
    nlp: Language, records: Sequence[Record], known: set[tuple[str, int]], cap: int
) -> list[_Mention]:
    """The mentions that have a score, each once."""
    refiner = find_last(nlp, Refiner)
    found: dict[tuple[str, int], _Mention] = {}
    for entities in entities_until_full(Upstream(nlp, refiner), records, found, cap):
        traces = refiner.trace(entities) if refiner else [None] * len(entities)
        for entity, trace in zip(entities, traces, strict=True):
            if (key := _place(entity)) not in known and (own := _describe(entity, trace, refiner)):
                found.setdefault(key, own)
    return list(found.values())


def _describe(entity: Span, trace: Trace | None, refiner: Refiner | None) -> _Mention | None:
    text, start = _place(entity)
    guess, score, parent = finest_label(entity), entity._.c2f_score, entity._.c2f_coarse
    candidate = name = None
    if refiner and trace and trace.steps and trace.vector is not None:
        split, scores = trace.steps[-1]
        guess, score, parent = trace.answer.label, trace.answer.score, split.parent
        candidate = Candidate(split, trace.vector, scores)
        if scores.index(max(scores)) in refiner.pooled_columns(split):
            name = name_key(entity.text)
    if score is None or len(text) > _LONGEST_CELL:
        return None
    mention = text[start : start + len(entity.text)]
    row = Suggestion(mention, text, guess, round(score, 2), parent or "", start, RANDOM)
    return _Mention(row, candidate, name)


def _place(entity: Span) -> tuple[str, int]:
    """The text that a row shows, which is what the encoder needs, and the mention's offset."""
    around = surroundings_of(entity)
    text = _CONTROL.sub(" ", around.text)
    start = entity.start_char - around.start_char - (len(text) - len(text.lstrip()))
    return text.strip(), max(start, 0)


def _marked(nlp: Language, records: Sequence[Record]) -> set[tuple[str, int]]:
    """Every offset inside a mark, since a mention that starts there would clash with it."""
    keys = set()
    for record in records:
        doc = make_doc(nlp, record)
        for start, end, _ in (*record.entities, *record.drawn):
            if span := doc.char_span(start, end, alignment_mode="expand"):
                for text, first in (_place(span), (record.text, start)):
                    keys |= {(text, offset) for offset in range(first, first + end - start)}
    return keys
