"""Which of two pipelines does better on marked examples, and what was fixed and what broke."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...data.records import Record
from ..groups import Quote
from .chance import LEVEL, Tally, p_value, score
from .outcomes import Outcome
from .scoring import Evaluation

SHOWN = 3
Place = tuple[int, int, int]
"""A text's index, and a span's offsets in it."""


@dataclass(frozen=True)
class Turn:
    """A span that only one of the pipelines has right. None stands for no entity."""

    marked: str | None
    old: str | None
    new: str | None
    quote: Quote


@dataclass(frozen=True)
class Turns:
    size: int
    typical: list[Turn]


@dataclass(frozen=True)
class Judgement:
    verdict: str
    """Either "better" or "worse" if significant, "same" for equal scores, or else "unclear"."""
    is_loss: bool
    """Whether the new score is lower, beyond chance or not."""
    measure: str
    """The "micro_f1" of the fine labels, or the "accuracy" of the rows of a checked sheet."""
    old_score: float
    new_score: float
    p_value: float
    fixed: dict[str, Turns]
    """By the marked label, or by the wrong one where nothing is marked. The largest first."""
    broken: dict[str, Turns]
    old: Evaluation
    new: Evaluation


class Answers(NamedTuple):
    """What one pipeline made of the examples."""

    evaluation: Evaluation
    outcomes: Mapping[Place, Outcome]


def judge(
    old: Answers, new: Answers, records: Sequence[Record], quotes: Mapping[Place, Quote], seed: int
) -> Judgement:
    """`quotes` has every span that either pipeline found."""
    by_row = any(example.drawn for example in records) and not any(
        example.complete for example in records
    )
    before, after = (_judged(side, by_row) for side in (old, new))
    # A corpus may have a text twice, with different marks. It is still one text to the test.
    texts = list(dict.fromkeys(record.text for record in records))
    old_tallies = _tallies(before.values(), old.evaluation.unscored, texts, by_row)
    new_tallies = _tallies(after.values(), new.evaluation.unscored, texts, by_row)
    old_score, new_score = score(old_tallies), score(new_tallies)
    p = p_value(old_tallies, new_tallies, seed)
    fixed, broken = list[Turn](), list[Turn]()
    for place in sorted({*before, *after}):
        was, now = before.get(place), after.get(place)
        # A pipeline with no outcome at a place gave no entity where none is marked.
        was_right, is_right = (outcome is None or outcome.is_right for outcome in (was, now))
        if was_right != is_right:
            marked, given = (now.marked, now.given) if now else (None, None)
            turn = Turn(marked, was.given if was else None, given, quotes[place])
            (fixed if is_right else broken).append(turn)
    if p < LEVEL:
        verdict = "better" if new_score > old_score else "worse"
    else:
        verdict = "same" if new_score == old_score else "unclear"
    return Judgement(
        verdict=verdict,
        is_loss=new_score < old_score,
        measure="accuracy" if by_row else "micro_f1",
        old_score=old_score,
        new_score=new_score,
        p_value=p,
        fixed=_by_label(fixed),
        broken=_by_label(broken),
        old=old.evaluation,
        new=new.evaluation,
    )


def _judged(answers: Answers, by_row: bool) -> dict[Place, Outcome]:
    """The outcomes that count towards the score."""

    def counts(outcome: Outcome) -> bool:
        if by_row:
            return any(row[:2] == (outcome.start, outcome.end) for row in outcome.record.drawn)
        return outcome.given not in answers.evaluation.unscored

    return {
        place: outcome
        for place, outcome in answers.outcomes.items()
        if outcome.marked or counts(outcome)
    }


def _tallies(
    outcomes: Iterable[Outcome], unscored: Collection[str], texts: Sequence[str], by_row: bool
) -> list[Tally]:
    """A tally a text. Accuracy is right rows / rows, and F1 is 2 * hits / (predicted + marked)."""
    points, possible = Counter[str](), Counter[str]()
    for outcome in outcomes:
        is_given = outcome.given is not None and outcome.given not in unscored
        weight = 1 if by_row else is_given + bool(outcome.marked)
        points[outcome.record.text] += weight * outcome.is_right
        possible[outcome.record.text] += weight
    return [Tally(points[text], possible[text]) for text in texts]


def _by_label(turns: Sequence[Turn]) -> dict[str, Turns]:
    groups: dict[str, list[Turn]] = defaultdict(list)
    for turn in turns:
        groups[turn.marked or turn.old or turn.new or ""].append(turn)
    ranked = sorted(groups.items(), key=lambda item: (-len(item[1]), item[0]))
    return {label: Turns(len(group), _varied(group)) for label, group in ranked}


def _varied(turns: Sequence[Turn]) -> list[Turn]:
    """The first few turns, with no entity's name twice."""
    distinct: dict[str, Turn] = {}
    for turn in turns:
        distinct.setdefault(turn.quote.text.casefold(), turn)
    return list(distinct.values())[:SHOWN]
