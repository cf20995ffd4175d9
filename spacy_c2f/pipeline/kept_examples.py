"""The examples that a user chose to keep in a pipeline, so that explanations can quote them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from spacy.language import Language

from ..data.docs import make_doc
from ..data.records import Entity, Record
from ..model.mentions import surroundings_of

META_KEY = "c2f_examples"


def kept_examples(nlp: Language) -> list[Record]:
    """Each record has one entity."""
    return [
        Record(example["text"], (Entity(example["start"], example["end"], example["label"]),))
        for example in nlp.meta.get(META_KEY, [])
    ]


def store_examples(nlp: Language, records: Sequence[Record], refitted: Collection[str]) -> None:
    """Keep the sentences of the `refitted` labels' marks, in place of their earlier ones.

    Of two marks at one place, the later record's is kept.
    """
    alive = {label for _, pipe in nlp.components for label in getattr(pipe, "labels", ())}
    kept = [
        example
        for example in nlp.meta.get(META_KEY, [])
        if example["label"] in alive - set(refitted)
    ]
    new = {place: label for place, label in _places(nlp, records) if label in refitted}
    keys = ("text", "start", "end", "label")
    kept += [dict(zip(keys, (*place, new[place]), strict=True)) for place in sorted(new)]
    _store(nlp, kept)


def drop_examples(nlp: Language, records: Sequence[Record]) -> None:
    """Forget the kept examples that overlap a mark of these `records`."""
    if kept := nlp.meta.get(META_KEY):
        spans = defaultdict(list)
        for (text, *span), _ in _places(nlp, records):
            spans[text].append(span)
        _store(
            nlp,
            [
                k
                for k in kept
                if not any(s < k["end"] and k["start"] < e for s, e in spans[k["text"]])
            ],
        )


def relabel_examples(nlp: Language, moves: Mapping[str, str]) -> None:
    """An example whose label moves to "" is forgotten."""
    kept = nlp.meta.get(META_KEY, [])
    moved = (example | {"label": moves.get(example["label"], example["label"])} for example in kept)
    _store(nlp, [example for example in moved if example["label"]])


def _places(nlp: Language, records: Sequence[Record]) -> list[tuple[tuple[str, int, int], str]]:
    """Each mark's sentence and its offsets there, with its label, or "" for no entity."""
    places = []
    with nlp.memory_zone():
        for record in records:
            doc = make_doc(nlp, record)
            for start, end, label in (*record.sampled, *record.entities):
                if span := doc.char_span(start, end):
                    around = surroundings_of(span)
                    at = around.start_char
                    places.append(((around.text, start - at, end - at), label))
    return places


def _store(nlp: Language, kept: list[dict]) -> None:
    nlp.meta[META_KEY] = kept
    if not kept:
        del nlp.meta[META_KEY]
