"""Picking the mentions that are most worth labelling."""

import math
import os
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Span

from ...data.annotations import ReadOptions, Source, read_annotations
from ...data.docs import make_doc
from ...data.formats.suggestion_rows import CHOSEN, RANDOM
from ...data.name_forms import name_key
from ...data.records import Record
from ...data.texts import TextSource, sample_texts
from ...errors import C2FError, option
from ...fit.components import find_miner
from ...pipeline.answers import Trace
from ...pipeline.component import Component, find_all, find_last
from ...pipeline.refine import Refiner
from ...training.tagged_sample import entities_until_full
from ...training.upstream import Upstream
from ..evaluate.outcomes import finest_label
from ..output import check_output_file, staged_file, write_text
from .review_page import review_page
from .rows import LONGEST_CELL, Question, Suggestion, place_in_row
from .selection import Candidate, select
from .sheet import write_sheet
from .terms import suggest_terms


class _Mention(NamedTuple):
    row: Suggestion
    odds: dict[str, float]
    candidate: Candidate | None
    name: str | None
    """The key that all mentions of its name share. None if the context decides its label."""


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
        output: A new file for the rows: a review page (.html), or a spreadsheet (.xlsx or .csv).
        count: The number of rows.
        audit: Draw purely at random, to measure the pipeline with evaluate.
        examples: Mentions that are labelled already, and are left out.
        max_mentions: Stop tagging after this many entities.
        seed, encoding: As for `refine`.
    """
    if min(count, max_mentions) < 1:
        raise C2FError(f"{option('count')} and {option('max_mentions')} must each be at least 1.")
    if output:
        check_review_path(Path(output))
    records = sample_texts(texts, max(max_mentions, count, 10_000), seed, encoding)
    with nlp.memory_zone():
        known = read_annotations(examples, nlp, ReadOptions(encoding=encoding)).records
        marked, cap = _marked(nlp, known), max(max_mentions, count)
        miner, refiner = find_miner(nlp), find_last(nlp, Refiner)
        new = miner.term_labels if miner and not audit else {}
        terms = suggest_terms(miner, records, marked, count, cap, seed) if miner and new else []
        splits = len(refiner.labels) if refiner else 0
        has_more = splits or not new or (miner and miner.finders)
        mentions = _read_mentions(nlp, records, marked, cap) if has_more else []
    # New labels get their share of the rows, and any that the splits cannot fill.
    mentions = [
        mention for mention in mentions if mention.candidate or mention.row.guess not in new
    ]
    share = math.ceil(count * len(new) / max(len(new) + splits, 1))
    terms = terms[: max(share, count - len(mentions))]
    taken = {(row.text, row.start + at) for row, _ in terms for at in range(len(row.entity))}
    mentions = [
        mention for mention in mentions if (mention.row.text, mention.row.start) not in taken
    ]
    if not mentions and not terms:
        raise C2FError(
            "No mention in the texts gets a fine label or a score, apart from the examples. Refine "
            "the pipeline first, and give text like that which it will tag. To see what a coarse "
            "label holds, use explore."
        )
    chooser = random.Random(seed)
    questions = terms + _pick(mentions, known, count - len(terms), audit, chooser, seed)
    chooser.shuffle(questions)
    rows = [question.row for question in questions]
    if output:
        labels = {label for pipe in find_all(nlp, Component, enabled=True) for label in pipe.labels}
        if is_page(path := Path(output)):
            write_text(path, review_page(path.stem, questions, labels))
        else:
            with staged_file(path) as staged:
                write_sheet(staged, rows, sorted(labels))
    return rows


def is_page(path: Path) -> bool:
    return path.suffix.lower() in (".html", ".htm")


def check_review_path(path: Path) -> None:
    if not is_page(path) and path.suffix.lower() not in (".xlsx", ".csv"):
        raise C2FError(f"Cannot tell what to write to {path}. End it in .html, .xlsx or .csv.")
    check_output_file(path)
    if path.exists():
        raise C2FError(f"{path} exists, and may hold your answers. Name a new file, or delete it.")


def _pick(
    mentions: Sequence[_Mention],
    known: Sequence[Record],
    count: int,
    audit: bool,
    chooser: random.Random,
    seed: int,
) -> list[Question]:
    def ask(mention: _Mention, drawn: str) -> Question:
        return Question(mention.row._replace(drawn=drawn), mention.odds)

    if audit or not mentions or not count:
        return [
            ask(drawn_mention, RANDOM)
            for drawn_mention in chooser.sample(mentions, min(count, len(mentions)))
        ]
    groups = _by_name(mentions, known)
    mentions = [chooser.choice(group) for group in groups]
    candidates = [mention.candidate for mention in mentions]
    drawn, chosen = select(candidates, list(map(len, groups)), count, seed)
    return [ask(mentions[i], RANDOM) for i in drawn] + [ask(mentions[i], CHOSEN) for i in chosen]


def _by_name(mentions: Sequence[_Mention], known: Sequence[Record]) -> list[list[_Mention]]:
    """The mentions of each name. Those that the examples have are left out, if others remain."""
    labelled = {name_key(r.text[start:end]) for r in known for start, end, _ in r.entities}
    groups: dict[tuple[str | int, str], list[_Mention]] = defaultdict(list)
    for index, mention in enumerate([m for m in mentions if m.name not in labelled] or mentions):
        groups[mention.name or index, mention.row.parent].append(mention)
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
            if (key := place_in_row(entity)) not in known and (
                mention := _describe(entity, trace, refiner)
            ):
                found.setdefault(key, mention)
    return list(found.values())


def _describe(entity: Span, trace: Trace | None, refiner: Refiner | None) -> _Mention | None:
    text, start = place_in_row(entity)
    guess, score, parent = finest_label(entity), entity._.c2f_score, entity._.c2f_coarse
    candidate = name = None
    odds: dict[str, float] = {}
    if refiner and trace and trace.steps and trace.vector is not None:
        odds, (split, scores) = trace.odds, trace.steps[-1]
        guess, score, parent = trace.answer.label, trace.answer.score, split.parent
        candidate = Candidate(split, trace.vector, scores)
        if scores.index(max(scores)) in refiner.pooled_columns(split):
            name = name_key(entity.text)
    if score is None or len(text) > LONGEST_CELL:
        return None
    mention = text[start : start + len(entity.text)]
    row = Suggestion(mention, text, guess, round(score, 2), parent or "", start, RANDOM)
    return _Mention(row, odds, candidate, name)


def _marked(nlp: Language, records: Sequence[Record]) -> set[tuple[str, int]]:
    """Every offset inside a mark, since a mention that starts there would clash with it."""
    keys = set()
    for record in records:
        doc = make_doc(nlp, record)
        for start, end, _ in (*record.entities, *record.drawn, *record.sampled):
            if span := doc.char_span(start, end, alignment_mode="expand"):
                for text, first in (place_in_row(span), (record.text, start)):
                    keys |= {(text, offset) for offset in range(first, first + end - start)}
    return keys
