"""What changed between two pipelines, and with marked examples, which is the better."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from spacy.language import Language
from spacy.tokens import Doc

from ...data.annotations import Annotations, ReadOptions, Source
from ...data.docs import make_doc
from ...data.records import Record, checksum
from ...data.texts import TextSource, sample_texts
from ...data.wording import count
from ...errors import C2FError, in_command, option
from ...pipeline.component import find_all
from ...pipeline.refine import Refiner, spans_key_of
from ...pipeline.spans import mentions_in
from ...progress import progress_bar
from ..groups import Quote, quote_mention
from .evaluate import read_gold, score_on
from .judgement import SHOWN, Answers, Judgement, Place, judge
from .outcomes import Outcome, finest_label
from .sniffing import sniff

_Found = dict[Place, tuple[str, Quote]]


@dataclass(frozen=True)
class Change:
    """The mentions whose label went from `old` to `new`. None stands for no entity."""

    old: str | None
    new: str | None
    size: int
    typical: list[Quote]


@dataclass(frozen=True)
class Comparison:
    texts: int
    unchanged: int
    changes: list[Change]
    judgement: Judgement | None = None
    """None for unlabelled text."""
    notes: list[str] = field(default_factory=list)


def compare(
    nlp: Language,
    old: Language,
    texts: TextSource | Source,
    *,
    marked: bool | None = None,
    max_texts: int = 5000,
    seed: int = 0,
    format: str | None = None,
    encoding: str = "utf-8",
    tag_names: Sequence[str] | None = None,
    skip_bad: bool = False,
    whole_words: bool = False,
) -> Comparison:
    """List the entities whose finest label differs between two pipelines, commonest first.

    If the texts have marks, the result's `judgement` also says which pipeline is better.

    Args:
        nlp, old: The new pipeline and the old one.
        texts: Unlabelled text or marked examples, in any form that `refine` takes.
        marked: Whether the texts have marks to judge by. By default, their content decides.
        max_texts: The size of the sample of unlabelled text. Marked examples are all used.
        seed: Decides that sample, and the draws of the permutation test.
        format, encoding, tag_names, skip_bad, whole_words: How files are read, as for `refine`.
    """
    options = ReadOptions(format, encoding, tag_names, skip_bad, whole_words)
    source, is_marked, notes = sniff(texts, nlp, options, marked)
    if not is_marked:
        records = sample_texts(source, max_texts, seed, encoding)
        changes = _changes(_tag(old, records), _tag(nlp, records), len(records))
        return replace(changes, notes=notes)
    try:
        gold = read_gold(nlp, source, options)
    except C2FError as error:
        if marked:
            raise
        flag = "--no-marked" if in_command() else "`marked=False`"
        raise C2FError(f"{error}\nIf this is meant as unlabelled text, pass {flag}.") from None
    (before, old_answers), (after, new_answers) = _score(old, gold), _score(nlp, gold)
    quotes = {place: quote for place, (_, quote) in (before | after).items()}
    notes = [*new_answers.evaluation.notes, *_bias_notes(nlp, old, gold.records)]
    if len(gold.records) > max_texts:
        notes.append(f"Every text was scored. {option('max_texts')} is for unlabelled text.")
    judgement = judge(old_answers, new_answers, gold.records, quotes, seed)
    return replace(_changes(before, after, len(gold.records)), judgement=judgement, notes=notes)


def _changes(before: _Found, after: _Found, texts: int) -> Comparison:
    quotes: dict[tuple[str | None, str | None], list[Quote]] = defaultdict(list)
    unchanged = 0
    for place in sorted({*before, *after}):
        was, now = (side[place][0] if place in side else None for side in (before, after))
        if was == now:
            unchanged += 1
        else:
            quotes[was, now].append((after.get(place) or before[place])[1])
    changes = [
        Change(*labels, len(mentions), mentions[:SHOWN]) for labels, mentions in quotes.items()
    ]
    return Comparison(texts, unchanged, sorted(changes, key=lambda change: -change.size))


def _tag(nlp: Language, records: Sequence[Record]) -> _Found:
    found: _Found = {}
    with nlp.memory_zone(), progress_bar("Tagging", len(records), "text") as bar:
        for index, doc in enumerate(nlp.pipe(make_doc(nlp, record) for record in records)):
            found |= _entities(index, doc, spans_key_of(nlp))
            bar.update()
    return found


def _score(nlp: Language, gold: Annotations) -> tuple[_Found, Answers]:
    found: _Found = {}
    outcomes: dict[Place, Outcome] = {}

    def collect(index: int, doc: Doc, text_outcomes: Sequence[Outcome]) -> None:
        found.update(_entities(index, doc, spans_key_of(nlp)))
        outcomes.update({(index, outcome.start, outcome.end): outcome for outcome in text_outcomes})

    return found, Answers(score_on(nlp, gold, on_text=collect), outcomes)


def _entities(index: int, doc: Doc, spans_key: str | None) -> _Found:
    return {
        (index, ent.start_char, ent.end_char): (finest_label(ent), quote_mention(ent))
        for ent in mentions_in(doc, spans_key)
    }


def _bias_notes(nlp: Language, old: Language, records: Sequence[Record]) -> list[str]:
    """The ways in which these examples favour one of the pipelines."""
    notes = []
    for side, pipeline in {"new": nlp, "old": old}.items():
        taught = (pipe.taught for pipe in find_all(pipeline, Refiner) if pipe.taught)
        known = {mark.sentence for lessons in taught for mark in lessons.marks}
        if seen := sum(checksum(record.text) in known for record in records):
            notes.append(
                f"The {side} pipeline was fitted on {seen:,} of the "
                f"{count(len(records), 'text')}, so its score is too high. Compare on examples "
                "that neither pipeline has seen."
            )
    if any(
        row.label and row not in example.drawn for example in records for row in example.sampled
    ):
        notes.append(
            "Some rows were chosen because a pipeline was unsure of them, which counts against "
            f"that pipeline. For a fair sample, run suggest with {option('audit')}."
        )
    return notes
