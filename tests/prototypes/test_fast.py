from dataclasses import replace

import pytest
import torch
from spacy_c2f.prototypes.bootstrapping import Task, assign_prototypes

from spacy_c2f.prototypes import fast
from spacy_c2f.prototypes.evidence import Evidence, Names
from spacy_c2f.prototypes.frequencies import estimate_shares, match_shares
from spacy_c2f.prototypes.memory import single_mentions
from spacy_c2f.prototypes.naming import score_names, trust_names
from spacy_c2f.prototypes.retrieval import UNASSIGNED, retrieve_prototypes
from spacy_c2f.prototypes.settings import FastSettings

t = torch.tensor
WIDTH = 32


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def near(axes, count, noise=0.1):
    """Vectors (count, 3, WIDTH) around the sum of some axes."""
    return torch.eye(WIDTH)[list(axes)].sum(dim=0) + noise * torch.randn(count, 3, WIDTH)


def mentions(*groups, read=False):
    vectors = torch.cat(groups)
    return single_mentions(vectors, vectors if read else None)


def fit(memory, examples, targets, names=None, shares=(None, None), exhaustive=True, **settings):
    evidence = Evidence(memory, examples, t(targets, dtype=torch.long), names, shares, exhaustive)
    return fast.fit_split("P", ("a", "b"), evidence, "any", FastSettings(**settings))


def answers(fitted, vectors):
    return set(fitted.split(vectors).argmax(dim=1).tolist())


def test_eq_6_and_7_give_a_contested_prototype_to_the_nearest_example():
    distances = t([[1.0, 5, 9], [0.5, 4, 9], [7, 6, 2], [0.7, 3, 9]])
    assert retrieve_prototypes(distances, t([0, 1, 0, 2])).tolist() == [1, UNASSIGNED, 0]


def test_retrieved_prototypes_carry_the_prediction():
    """Axis 2 is in no example. Only the prototypes that an example retrieves can explain it."""
    examples, probe = mentions(near([0], 1), near([1], 1)), near([2], 20)
    one = mentions(near([0, 2], 40), near([1, 3], 40))
    other = mentions(near([0, 3], 40), near([1, 2], 40))
    assert answers(fit(one, examples, [0, 1]), probe) == {0}
    assert answers(fit(other, examples, [0, 1]), probe) == {1}
    split = fit(one, examples, [0, 1]).split
    weights = split.mixture.weights.clone()
    weights[:80] = 0
    gutted = replace(split, mixture=replace(split.mixture, weights=weights))
    assert gutted(probe)[:, 0].mean() < 0.55 < 0.65 < split(probe)[:, 0].mean()


def test_bootstrapping_wins_a_prototype_that_is_nearer_to_a_rivals_example():
    """On a circle, with examples at 0 and 100 degrees. The prototype at 55 ends the first group."""
    angles = t([0.0, 20, 35, 45, 55, 120, 135, 145, 155, 165, 0, 100]).deg2rad()
    task = Task(
        similarity=(angles[:, None] - angles).cos(),
        counts=torch.ones(10),
        members=torch.eye(3)[:2],
        name_logits=torch.zeros(12, 3),
        name_trust=0.0,
        shares=torch.full((3,), torch.nan),
        exhaustive=True,
    )
    once, bootstrapped = (
        assign_prototypes(task, FastSettings(rounds=n)).argmax(dim=1).tolist() for n in (0, 4)
    )
    assert once == [0] * 4 + [1] * 6
    assert bootstrapped == [0] * 5 + [1] * 5


def names_along(*axes):
    readings = torch.eye(WIDTH)[list(axes)]
    return Names(readings, readings[:, None].expand(-1, 3, -1))


@pytest.mark.parametrize("size", [0, 40])
def test_names_alone_are_enough(size):
    memory = mentions(near([0], size), near([1], size), read=True)
    fitted = fit(memory, memory.take([]), [], names_along(1, 0))
    assert (answers(fitted, near([0], 9)), answers(fitted, near([1], 9))) == ({1}, {0})


def test_examples_overrule_misleading_names():
    memory = mentions(near([0], 40), near([1], 40), read=True)
    examples = mentions(near([0], 3), near([1], 3), read=True)
    fitted = fit(memory, examples, [0, 0, 0, 1, 1, 1], names_along(1, 0), name_weight=20)
    assert answers(fitted, near([0], 9)) == {0}


def test_name_scores_are_standardised_by_count():
    readings = t([[[1.0]], [[6.0]]])  # with counts 4 and 1: mean 2, deviation 2
    scores = score_names(readings, t([4.0, 1]), t([[1.0]]), (1.0,))
    assert scores.flatten().tolist() == pytest.approx([-0.5, 2])


def test_trust_is_full_without_examples_and_falls_with_disagreement():
    assert trust_names(torch.zeros(0, 2), torch.zeros(0, 2), 0.5).tolist() == [1, 1]
    # Overall (0 + 3 * 0.5) / 8, then (0 + 5 * 0.1875) / 10, over 0.5.
    assert trust_names(torch.zeros(5, 1), torch.ones(5, 1), 0.5).item() == pytest.approx(0.1875)


def test_shares_follow_the_counts_and_never_collapse():
    logits, even = t([[20.0, 0, 0], [0, 20, 0]]), torch.full((3,), 1 / 3)
    shares = estimate_shares(logits, t([9.0, 1]), even, floor=0.1)
    assert shares.tolist() == pytest.approx([1.0 / 1.3, 0.2 / 1.3, 0.1 / 1.3])


def test_given_shares_are_met():
    logits = match_shares(torch.randn(50, 3), torch.ones(50), t([0.7, torch.nan, torch.nan]))
    assert logits.softmax(dim=1).mean(dim=0)[0].item() == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize("exhaustive", [True, False])
def test_a_given_share_moves_the_boundary(exhaustive):
    memory = mentions(near([0], 100, 0.5), near([1], 100, 0.5))
    examples = mentions(near([0], 2), near([1], 2))
    for share in (0.2, 0.8):
        fitted = fit(memory, examples, [0, 0, 1, 1], shares=(share, None), exhaustive=exhaustive)
        assert fitted.shares["a"] == pytest.approx(share, abs=0.15)


@pytest.mark.parametrize("size", [0, 40])
def test_none_of_these_with_and_without_a_memory(size):
    memory = mentions(*(near([axis], size) for axis in range(4)))
    fitted = fit(memory, mentions(near([0], 5), near([1], 5)), [0] * 5 + [1] * 5, exhaustive=False)
    assert [answers(fitted, near([axis], 9, 0.05)) for axis in range(3)] == [{0}, {1}, {2}]


@pytest.mark.parametrize("size", [0, 40])
@pytest.mark.parametrize("exhaustive", [True, False])
def test_identical_vectors_still_give_probabilities(size, exhaustive):
    memory, examples = (mentions(near([0], count, 0)) for count in (2 * size, 2))
    probabilities = fit(memory, examples, [0, 1], exhaustive=exhaustive).split(near([0], 3))
    torch.testing.assert_close(probabilities.sum(dim=1), torch.ones(3))


def test_many_examples_are_condensed_and_all_counted(monkeypatch):
    monkeypatch.setattr(fast, "_MAX_EXAMPLES", 20)
    memory = mentions(near([0], 30), near([1], 30))
    fitted = fit(memory, mentions(near([0], 70), near([1], 30)), [0] * 70 + [1] * 30)
    assert len(fitted.split.points) == 80
    assert fitted.examples == fitted.right_when_left_out == {"a": 70, "b": 30}
