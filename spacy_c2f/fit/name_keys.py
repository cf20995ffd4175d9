"""After a fit, drops the checksums that could confirm a guess at a name in the examples."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import torch
from spacy.language import Language

from ..data.name_forms import name_checksum
from ..data.records import Record, checksum
from ..model.memory import NEIGHBOURS
from ..model.terms.finder import TermFinder
from ..model.terms.spans import Terms, term_key
from ..pipeline.component import find_all
from ..pipeline.kept_examples import kept_examples
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from ..saved.taught import Taught
from ..training.privacy import forget_in_memory, without_lone_names
from .terms.marks import marks_of, place_key


def forget_names(nlp: Language, examples: Sequence[Record]) -> None:
    """Only the names in kept examples keep their checksums. `examples` are those of this fit.

    A dropped checksum becomes a negative number, which equal names still share.
    """
    kept = [example.text[slice(*example.entities[0][:2])] for example in kept_examples(nlp)]
    bare = [record for record in examples if _is_bare(record)]
    for refiner in find_all(nlp, Refiner):
        names = {name_checksum(name) for name in kept}
        refiner.splits = [
            replace(split, marked={k: v for k, v in split.marked.items() if k in names})
            if split.marked
            else split
            for split in refiner.splits
        ]
        if refiner.taught:
            refiner.taught = _forget_in_marks(refiner.taught, names, bare)
        if refiner.memory:
            refiner.memory = forget_in_memory(refiner.memory)
    for miner in find_all(nlp, Miner):
        terms = set(map(term_key, kept))
        miner.terms = [_forget_in_terms(finder, terms, examples, bare) for finder in miner.terms]


def _is_bare(record: Record) -> bool:
    """Whether the text has at most one word outside its marks, as "Dr Venn." does.

    The checksum of such a text would give the name away.
    """
    rest = list(record.text)
    for start, end, _ in marks_of(record):
        rest[start:end] = " " * (end - start)
    return sum(any(map(str.isalnum, word)) for word in "".join(rest).split()) <= 1


def _forget_in_marks(taught: Taught, kept: Collection[int], bare: Sequence[Record]) -> Taught:
    # An earlier fit's text is gone. A mark with no neighbouring words was a name on its own.
    has_neighbours = taught.vectors.vectors[:, NEIGHBOURS].any(dim=1).tolist()
    lone = {
        row.sentence
        for row, has_any in zip(taught.marks, has_neighbours, strict=True)
        if not has_any
    }
    lone |= {checksum(record.text) for record in bare}
    sentences = _renumbered((row.sentence for row in taught.marks), lambda key: key not in lone)
    names = _renumbered((row.name for row in taught.marks), kept.__contains__)
    marks = [
        mark._replace(sentence=sentence, name=name)
        for mark, sentence, name in zip(taught.marks, sentences, names, strict=True)
    ]
    return replace(taught, marks=marks, vectors=without_lone_names(taught.vectors, taught.reader))


def _forget_in_terms(
    finder: TermFinder, kept: set[int], examples: Sequence[Record], bare: Sequence[Record]
) -> TermFinder:
    marks, scorer = finder.lessons.marks, finder.scorer
    allowed = kept | set(finder.lessons.own_keys.flatten().tolist())
    # A mark that still has a checksum, and is not from this fit, may have been a bare name.
    checked = zip(marks.places.tolist(), marks.terms.keys.tolist(), strict=True)
    safe = {place for place, key in checked if key < 0 or key in kept}
    safe = (safe | _places(examples)) - _places(bare)
    places = torch.tensor(_renumbered(marks.places.tolist(), safe.__contains__), dtype=torch.long)
    both = Terms.join([marks.terms, marks.rivals]).keys.tolist()
    keys = torch.tensor(_renumbered(both, allowed.__contains__), dtype=torch.long)
    marked_keys, rival_keys = keys.split([len(marks.terms), len(marks.rivals)])
    marks = replace(
        marks,
        places=places,
        terms=replace(marks.terms, keys=marked_keys),
        rivals=replace(marks.rivals, keys=rival_keys),
    )
    is_kept = torch.isin(scorer.keys, torch.tensor(sorted(allowed)))
    return replace(
        finder,
        scorer=replace(scorer, keys=scorer.keys[is_kept], evidence=scorer.evidence[is_kept]),
        lessons=replace(finder.lessons, marks=marks),
    )


def _places(records: Iterable[Record]) -> set[int]:
    return {place_key(record.text, *mark[:2]) for record in records for mark in marks_of(record)}


def _renumbered(keys: Iterable[int], may_stay: Callable[[int], bool]) -> list[int]:
    """Replace the keys that may not stay with negative numbers. Equal keys stay equal.

    The numbers start at -2, since -1 means "no key" in `Lessons.own_keys`.
    """
    numbers: dict[int, int] = {}
    return [
        key if key >= 0 and may_stay(key) else numbers.setdefault(key, -2 - len(numbers))
        for key in keys
    ]
