"""Drawing K examples of each label."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..errors import C2FError, option
from .records import Entity, Record, seeded_rank


def draw_shots(records: Iterable[Record], shots: int, seed: int) -> list[Record]:
    """Keep `shots` entities of each label, or all that it has, and the records that hold them.

    A record that loses a mark becomes incomplete. The result does not depend on the order of the
    records, and with one seed a larger draw contains a smaller one.
    """
    if shots < 1:
        raise C2FError(f"{option('shots')} is {shots}. Ask for at least 1 example a label.")
    ordered = sorted(records, key=lambda r: (r.text, r.entities, r.tokens or (), r.complete))
    mentions = []
    for index, record in enumerate(ordered):
        text_rank = seeded_rank(seed, record.text)
        mentions += [(seeded_rank(text_rank, repr(tuple(e))), index, e) for e in record.entities]

    taken: Counter[str] = Counter()
    drawn: defaultdict[int, list[Entity]] = defaultdict(list)
    for _, index, entity in sorted(mentions):
        if taken[entity.label] < shots:
            taken[entity.label] += 1
            drawn[index].append(entity)
    return [_keep(ordered[index], drawn[index]) for index in sorted(drawn)]


def draw_whole_records(records: Sequence[Record], shots: int, seed: int) -> list[Record]:
    """The records that `draw_shots` draws from, with all their marks."""
    drawn = {record.text for record in draw_shots(records, shots, seed)}
    return [record for record in records if record.text in drawn]


def _keep(record: Record, entities: list[Entity]) -> Record:
    complete = record.complete and len(entities) == len(record.entities)
    return replace(
        record, entities=tuple(sorted(entities)), complete=complete, drawn=(), sampled=()
    )
