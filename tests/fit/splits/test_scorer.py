"""The shipped head and the splits made from it, on the type model's own reference mentions."""

from dataclasses import replace

import pytest
import torch
from torch.nn.functional import normalize

from spacy_c2f.fit.splits import lesson as lessons
from spacy_c2f.fit.splits.held_out import hold_out
from spacy_c2f.fit.splits.lesson import Lesson
from spacy_c2f.fit.splits.scorer import fit_split, match_shares
from spacy_c2f.model.memory import NEIGHBOURS, join, of_type_model
from spacy_c2f.model.type_model import ENGLISH, find_type_model

TYPES = find_type_model(ENGLISH).types
CHILDREN = ("athlete", "musician")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def named(*names):
    return TYPES.vectors[[TYPES.names.index(name) for name in names]]


def mentions(name, rows, beside=None):
    """Some of the 60 that are likeliest to have that type. `beside` picks the words around them."""
    likeliest = TYPES.judged_reference[0][:, TYPES.names.index(name)].topk(60).indices
    vectors = normalize(TYPES.reference[likeliest.sort().values[rows]], dim=1)
    own = of_type_model(torch.ones(len(vectors)), vectors)
    own.vectors[:, NEIGHBOURS] = torch.randn_like(vectors) / vectors.shape[1] ** 0.5
    if beside is not None:
        own.vectors[:, NEIGHBOURS, beside] += 1
    return own


def shown(name, count, **options):
    return mentions(name, slice(0, 2 * count, 2), **options)


def unseen(name, **options):
    return mentions(name, slice(1, None, 2), **options)


def teach(*groups, names=CHILDREN, memory=None, sampled=0, **more):
    """A group of examples for each column. The last `sampled` examples were picked blind."""
    examples = join([shown("athlete", 0), *(own for _, own in groups)])
    fields = {"shares": (None, None), "exhaustive": False} | more
    return Lesson(
        "PERSON",
        CHILDREN,
        examples,
        torch.tensor([column for column, own in groups for _ in range(len(own))], dtype=torch.long),
        torch.arange(len(examples)) >= len(examples) - sampled,
        memory or examples.take([]),
        bool(memory),
        names and of_type_model(torch.ones(2), named(*names)),
        named("person", "unit"),
        types=TYPES,
        **fields,
    )


def both(count):
    return [(column, shown(name, count)) for column, name in enumerate(CHILDREN)]


def shares(lesson, asked, by_type_model=True):
    answers = fit_split(lesson, "", by_type_model)(asked.vectors).argmax(dim=1)
    return (answers.bincount(minlength=3) / len(asked)).tolist()


@pytest.mark.parametrize(
    ("shots", "names"), [(0, CHILDREN), (5, CHILDREN), (5, None), (5, ("river", "film"))], ids=str
)
def test_names_or_examples_are_enough_and_other_kinds_get_no_label(shots, names):
    lesson = teach(*both(shots), names=names)
    for column, name in enumerate([*CHILDREN, "politician"]):
        assert shares(lesson, unseen(name))[column] > (0.8 if names == CHILDREN else 0.7)


def test_examples_overrule_swapped_names():
    assert shares(teach(*both(5), names=CHILDREN[::-1]), unseen("athlete"))[0] > 0.8


def test_the_split_gives_the_heads_answers():
    lesson, asked = teach(*both(5)), join([unseen(n) for n in (*CHILDREN, "politician", "actor")])
    gaps = fit_split(lesson, "", True)(asked.vectors) - lesson.ask(asked).logits.softmax(dim=1)
    assert gaps.abs().mean() < 0.04


@pytest.mark.parametrize("has_text", [False, True])
def test_another_encoder_answers_none_of_these_with_and_without_text(has_text):
    kinds = [*CHILDREN, "politician"]
    lesson = teach(*both(5), memory=join([shown(name, 30 * has_text) for name in kinds]))
    for column, name in enumerate(kinds):
        assert shares(lesson, unseen(name), by_type_model=False)[column] > 0.6


def test_text_that_the_labels_cover_makes_none_of_these_rarer():
    def none(*others):
        memory = join([mentions(name, slice(None)) for name in (*CHILDREN, *others)])
        return teach(*both(5), memory=memory).ask(unseen("actor")).logits.softmax(1)[:, -1].mean()

    assert none() < none("politician", "actor", "writer", "scientist") - 0.1


def test_checked_rows_that_fit_no_label_cost_a_label_none_of_its_mentions():
    rows = join([shown(name, 20) for name in ("politician", "writer")])
    assert shares(teach(*both(5), (2, rows), sampled=40), unseen("musician"))[1] > 0.9


def test_given_shares_are_met():
    guesses = torch.randn(50, 3).softmax(dim=1)
    matched = match_shares(guesses, torch.ones(50), torch.tensor([0.7, torch.nan, torch.nan]))
    assert matched.mean(dim=0)[0].item() == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize("exhaustive", [True, False])
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_given_share_moves_the_boundary(exhaustive, share):
    memory = join([mentions(name, slice(None)) for name in (*CHILDREN, "actor")])
    lesson = teach(*both(2), memory=memory, shares=(share, None), exhaustive=exhaustive)
    assert shares(lesson, memory)[0] == pytest.approx(share, abs=0.15)


@pytest.mark.parametrize("by_type_model", [True, False])
@pytest.mark.parametrize("exhaustive", [True, False])
def test_identical_vectors_still_give_probabilities(exhaustive, by_type_model):
    same = mentions("athlete", [0]).take([0] * 80)
    lesson = teach((0, same.take([0])), (1, same.take([0])), memory=same, exhaustive=exhaustive)
    probabilities = fit_split(lesson, "", by_type_model)(unseen("actor").vectors)
    torch.testing.assert_close(probabilities.sum(dim=1), torch.ones(30))


def test_many_examples_are_condensed_and_all_counted(monkeypatch):
    monkeypatch.setattr(lessons, "MAX_EXAMPLES", 20)
    lesson = teach((0, shown("athlete", 30)), (1, shown("musician", 20)), exhaustive=True)
    assert len(lesson.condensed().examples) == 20
    assert hold_out(lesson) == ({"athlete": 30, "musician": 20},) * 2


def test_labels_that_only_the_neighbours_decide_are_learned():
    groups = [(side, mentions("actor", slice(side, 10, 2), beside=side)) for side in (0, 1)]
    lesson = teach(*groups, names=None, exhaustive=True)
    for side in (0, 1):
        assert shares(lesson, mentions("actor", slice(10, None), beside=side))[side] > 0.9
    assert hold_out(lesson).right == {"athlete": 5, "musician": 5}


def test_labels_that_nothing_decides_get_low_scores():
    """The names and the examples' types both point somewhere, and held-out examples deny it."""
    lesson = teach(*both(10), exhaustive=True)
    lesson = replace(lesson, targets=torch.arange(20) % 2)
    assert fit_split(lesson, "", True)(unseen("athlete").vectors).amax(dim=1).mean() < 0.7


def test_many_bare_names_of_one_label_cost_the_other_none_of_its_mentions():
    bare = mentions("athlete", slice(None))
    bare.vectors[:, NEIGHBOURS] = 0
    assert shares(teach(*both(5), (0, bare)), unseen("musician"))[1] > 0.9
