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
    """Up to `count` questions, one for each term not yet answered. The labels take turns."""
    answered = {key for finder in miner.terms for key in finder.lessons.marks.terms.keys.tolist()}
    places = {key for finder in miner.terms for key in finder.lessons.marks.places.tolist()}
    found: dict[str, dict[int, list[Question]]] = defaultdict(lambda: defaultdict(list))
    mentions = tokens = 0
    for docs in Upstream(miner.nlp, miner).tag_in_chunks(texts):
        for doc, scored in zip(docs, miner.score_spans(docs), strict=True):
            for label, question in _questions(miner, doc, scored):
                row = question.row
                # Most pipelines save no terms, so find an answered one by its text and offsets.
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
        """A random sort key. More doubt, summed over a term's mentions, tends to lower it."""
        return chooser.expovariate(sum(row.score * (1 - row.score) + 1e-3 for row, _ in questions))

    fresh = (
        [asked for key, asked in found[k].items() if key not in answered] for k in sorted(found)
    )
    queues = [[asked[0] for asked in sorted(terms, key=wait)] for terms in fresh]
    turns = (offer for turn in zip_longest(*queues) for offer in turn if offer)
    return list({term_key(offer.row.entity): offer for offer in turns}.values())[:count]


def _questions(
    miner: Miner, doc: Doc, scored: Sequence[list[Scored]]
) -> Iterator[tuple[str, Question]]:
    """Each span's question, with the label that it has or nearly has. Known names get none."""
    room, coarse = miner.room_in(doc), {(ent.start, ent.end): ent.label_ for ent in doc.ents}
    room.take(list(miner.search.search(doc)))
    for finder, spans in zip(miner.terms, scored, strict=True):
        given = {
            answer
            for answer in allowed_answers(finder, spans, room)
            if answer.score >= miner.cfg["threshold"]
        }
        odds = {(candidate.start, candidate.end): candidate.odds for candidate in spans}
        for answer in room.take(allowed_answers(finder, spans, room, bar=0.0)):
            span, parent = doc[answer.start : answer.end], coarse.get(answer[:2], "")
            text, start = place_in_row(span)
            guess = answer.label if answer in given else parent or NOT_AN_ENTITY
            score = round(answer.score if answer in given else 1 - answer.score, 2)
            if len(text) <= LONGEST_CELL:
                mention = text[start : start + len(span.text)]
                row = Suggestion(mention, text, guess, score, parent, start, CHOSEN)
                by_label = zip(finder.columns, odds[answer.start, answer.end].tolist(), strict=True)
                yield answer.label, Question(row, {k: p for k, p in by_label if k in finder.labels})
