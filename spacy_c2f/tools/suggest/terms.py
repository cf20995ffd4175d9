"""The rows of `suggest` for new labels: doubtful mentions, and spans that were nearly mentions."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from spacy.tokens import Doc

from ...data.formats.suggestion_rows import CHOSEN, NOT_AN_ENTITY
from ...data.records import Record
from ...fit.terms.marks import place_key
from ...model.terms.finder import Scored, allowed_answers
from ...model.terms.spans import term_key
from ...pipeline.miner import Miner
from ...training.upstream import Upstream
from .rows import LONGEST_CELL, Question, Suggestion, place_in_row

# Reading stops after this many tokens for each of `max_mentions`, however rare the labels are.
_TOKENS_A_MENTION = 40


def suggest_terms(
    miner: Miner,
    texts: Sequence[Record],
    marked: Collection[tuple[str, int]],
    count: int,
    cap: int,
    seed: int,
) -> list[Question]:
    """A term comes once, and none that the user has answered. The labels take turns."""
    answered = {key for own in miner.terms for key in own.lessons.marks.terms.keys.tolist()}
    places = {key for own in miner.terms for key in own.lessons.marks.places.tolist()}
    found: dict[str, dict[int, list[Question]]] = defaultdict(lambda: defaultdict(list))
    mentions = tokens = 0
    for docs in Upstream(miner.nlp, miner).tag_in_chunks(texts):
        for doc, scored in zip(docs, miner.score_spans(docs), strict=True):
            for label, question in _questions(miner, doc, scored):
                row = question.row
                # Most pipelines remember no term, so one is known by a place where it was answered.
                place = place_key(row.text, row.start, row.start + len(row.entity))
                if place in places or (row.text, row.start) in marked:
                    answered.add(term_key(row.entity))
                elif term_key(row.entity) not in answered:
                    found[label][term_key(row.entity)].append(question)
                    mentions += 1
        tokens += sum(map(len, docs))
        if mentions >= cap or tokens >= _TOKENS_A_MENTION * cap:
            break
    chooser = random.Random(seed)

    def wait(questions: list[Question]) -> float:
        """A term's chance to come early follows its doubt, summed over its mentions."""
        return chooser.expovariate(sum(row.score * (1 - row.score) + 1e-3 for row, _ in questions))

    fresh = ([own for key, own in found[k].items() if key not in answered] for k in sorted(found))
    queues = [[own[0] for own in sorted(terms, key=wait)] for terms in fresh]
    turns = (own for turn in zip_longest(*queues) for own in turn if own)
    return list({term_key(own.row.entity): own for own in turns}.values())[:count]


def _questions(
    miner: Miner, doc: Doc, scored: Sequence[list[Scored]]
) -> Iterator[tuple[str, Question]]:
    """Each with the label that it has or nearly has. A known name needs no checking."""
    room, coarse = miner.room_in(doc), {(ent.start, ent.end): ent.label_ for ent in doc.ents}
    room.take(list(miner.search.search(doc)))
    for finder, spans in zip(miner.terms, scored, strict=True):
        given = {
            own
            for own in allowed_answers(finder, spans, room)
            if own.score >= miner.cfg["threshold"]
        }
        odds = {(own.start, own.end): own.odds for own in spans}
        for own in room.take(allowed_answers(finder, spans, room, bar=0.0)):
            span, parent = doc[own.start : own.end], coarse.get(own[:2], "")
            text, start = place_in_row(span)
            guess = own.label if own in given else parent or NOT_AN_ENTITY
            score = round(own.score if own in given else 1 - own.score, 2)
            if len(text) <= LONGEST_CELL:
                mention = text[start : start + len(span.text)]
                row = Suggestion(mention, text, guess, score, parent, start, CHOSEN)
                said = zip(finder.columns, odds[own.start, own.end].tolist(), strict=True)
                yield own.label, Question(row, {k: p for k, p in said if k in finder.labels})
