"""Which labels pass for slips of another."""

import pytest

from spacy_c2f.data.typos import is_typo, question_typos


@pytest.mark.parametrize(
    ("label", "meant", "uses"),
    [
        ("airlnie", "airline", 5),
        ("airlines", "airline", 5),
        ("airlne", "airline", 5),
        ("companies", "company", 5),
        ("ORG-bnak", "ORG-bank", 5),
        ("sports_taem", "sports team", 1),
        ("band", "bank", 1),
    ],
)
def test_a_slip_or_a_plural_is_a_typo(label, meant, uses):
    assert is_typo(label, meant, uses)


@pytest.mark.parametrize(
    ("label", "other", "uses"),
    [
        ("actress", "actor", 1),
        ("T1", "T2", 1),
        ("type1", "type2", 1),
        ("typeA", "typeB", 1),
        ("ORG-a", "PER-a", 1),
        ("ORG-a", "ORG-b", 1),
        ("car", "cat", 1),
        ("band", "bank", 3),
        ("planet", "plane", 3),
        ("painter", "printer", 3),
    ],
)
def test_real_pairs_are_left_alone(label, other, uses):
    assert not is_typo(label, other, uses)


def test_only_the_rarer_label_is_questioned_at_its_first_place():
    marked = [("airlines", "line 1"), ("airlines", "line 2"), *[("airline", "line 3")] * 3]
    (note,) = question_typos(marked, (), (), stop=True)
    assert note.startswith("line 1: 'airlines'") and "Did you mean 'airline'?" in note
    assert question_typos(marked, ["airlines", "airline"], (), stop=True) == []
