"""What changed between two pipelines, on text that nobody has labelled."""

from collections import defaultdict
from collections.abc import Sequence

from spacy.language import Language

from ...data.docs import make_doc
from ...data.records import Record
from ...data.texts import TextSource, sample_texts
from ...pipeline.refine import spans_key_of
from ...pipeline.spans import mentions_in
from ...progress import progress_bar
from ..groups import Change, Comparison, Quote, quote_mention
from .outcomes import finest_label

_SHOWN = 3


def compare(
    nlp: Language,
    old: Language,
    texts: TextSource,
    *,
    max_texts: int = 5000,
    seed: int = 0,
    encoding: str = "utf-8",
) -> Comparison:
    """List the entities whose finest label differs between two pipelines, commonest first.

    Args:
        nlp, old: The new pipeline and the old one.
        texts: Unlabelled text, in any form that `refine` takes.
        max_texts: The size of the sample that both pipelines tag.
        seed, encoding: As for `refine`.
    """
    records = sample_texts(texts, max_texts, seed, encoding)
    before, after = _entities(old, records), _entities(nlp, records)
    quotes: dict[tuple[str | None, str | None], list[Quote]] = defaultdict(list)
    unchanged = 0
    for place in sorted({*before, *after}):
        was, now = (side[place][0] if place in side else None for side in (before, after))
        if was == now:
            unchanged += 1
        else:
            quotes[was, now].append((after.get(place) or before[place])[1])
    changes = [Change(*labels, len(own), own[:_SHOWN]) for labels, own in quotes.items()]
    return Comparison(len(records), unchanged, sorted(changes, key=lambda change: -change.size))


def _entities(
    nlp: Language, records: Sequence[Record]
) -> dict[tuple[int, int, int], tuple[str, Quote]]:
    found, spans_key = {}, spans_key_of(nlp)
    with nlp.memory_zone(), progress_bar("Tagging", len(records), "text") as bar:
        for index, doc in enumerate(nlp.pipe(make_doc(nlp, record) for record in records)):
            for ent in mentions_in(doc, spans_key):
                found[index, ent.start_char, ent.end_char] = finest_label(ent), quote_mention(ent)
            bar.update()
    return found
