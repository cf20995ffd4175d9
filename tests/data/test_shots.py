import random
from collections import Counter

import pytest

from spacy_c2f.data.records import Entity, Record
from spacy_c2f.data.shots import draw_shots
from spacy_c2f.errors import C2FError

RECORDS = [
    *(Record(f"a b {n}", (Entity(0, 1, "A"), Entity(2, 3, "B"))) for n in range(30)),
    Record("rare", (Entity(0, 4, "C"),)),
    Record("nothing"),
]


def mentions(records):
    return {(record.text, entity) for record in records for entity in record.entities}


def test_each_label_gets_its_shots_or_all_that_it_has():
    drawn = draw_shots(RECORDS, 5, seed=0)
    assert Counter(entity.label for _, entity in mentions(drawn)) == {"A": 5, "B": 5, "C": 1}
    assert all(r.complete == (r.text == "rare" or len(r.entities) == 2) for r in drawn)
    assert not all(record.complete for record in drawn)


def test_the_draw_depends_on_the_seed_and_not_on_order():
    drawn = draw_shots(RECORDS, 5, seed=0)
    assert drawn == draw_shots(random.Random(0).sample(RECORDS, len(RECORDS)), 5, seed=0)
    assert drawn != draw_shots(RECORDS, 5, seed=1)
    assert mentions(draw_shots(RECORDS, 2, seed=0)) < mentions(drawn)


def test_no_shots_is_refused():
    with pytest.raises(C2FError, match="`shots` is 0"):
        draw_shots(RECORDS, 0, seed=0)
