"""The examples that a user chose to keep in a pipeline, so that explanations can quote them."""

from collections.abc import Collection, Sequence

from spacy.language import Language

from ..data.docs import make_doc
from ..data.records import Entity, Record
from ..model.mentions import surroundings_of

META_KEY = "c2f_examples"


def kept_examples(nlp: Language) -> list[Record]:
    """Each record has one entity."""
    return [
        Record(own["text"], (Entity(own["start"], own["end"], own["label"]),))
        for own in nlp.meta.get(META_KEY, [])
    ]


def store_examples(nlp: Language, records: Sequence[Record], refitted: Collection[str]) -> None:
    """Keep the sentences of the `refitted` labels' marks, in place of their earlier ones.

    Of two marks at one place, the later record's is kept.
    """
    alive = {label for _, pipe in nlp.components for label in getattr(pipe, "labels", ())}
    kept = [own for own in nlp.meta.get(META_KEY, []) if own["label"] in alive - set(refitted)]
    new = {}
    with nlp.memory_zone():
        for record in records:
            doc = make_doc(nlp, record)
            for start, end, label in record.entities:
                if label in refitted and (span := doc.char_span(start, end)):
                    around = surroundings_of(span)
                    new[around.text, start - around.start_char, end - around.start_char] = label
    keys = ("text", "start", "end", "label")
    kept += [dict(zip(keys, (*place, new[place]), strict=True)) for place in sorted(new)]
    nlp.meta.pop(META_KEY, None)
    if kept:
        nlp.meta[META_KEY] = kept
