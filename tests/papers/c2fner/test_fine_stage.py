"""Eq. 6 to 10 of C2FNER, on points along a line."""

from math import exp, inf, log

import pytest
import torch

from spacy_c2f.model.memory import Prototypes, merge_prototypes
from spacy_c2f.papers.c2fner.losses import (
    fine_prototype_loss,
    mixture_prototype_loss,
    prototype_distance_loss,
)
from spacy_c2f.papers.c2fner.retrieval import (
    UNASSIGNED,
    bootstrap_prototypes,
    cover_classes,
    retrieve_prototypes,
)

t = torch.tensor


def line(*places):
    return t(places, dtype=torch.float)[:, None]


def test_eq6_each_example_takes_its_nearest_prototype():
    distances = torch.cdist(line(1, 19, 22), line(0, 10, 20))
    assert retrieve_prototypes(distances, t([0, 1, 1])).tolist() == [0, -1, 1]


@pytest.mark.parametrize(("examples", "winner"), [((9, 12), 0), ((7, 12), 1)])
def test_eq7_the_nearest_claimant_wins_and_the_loser_gets_no_second_choice(examples, winner):
    distances = torch.cdist(line(*examples), line(0, 10, 20))
    assert retrieve_prototypes(distances, t([0, 1])).tolist() == [-1, winner, -1]


def test_eq6_searches_only_the_prototypes_within_reach():
    distances = t([[inf, 9.0], [inf, inf]])
    assert retrieve_prototypes(distances, t([0, 1])).tolist() == [-1, 0]


def test_eq7_a_class_that_lost_everything_gets_the_mean_of_its_examples():
    prototypes, assigned = cover_classes(line(0, 10), t([-1, 0]), line(9, 12, 14), t([0, 1, 1]))
    assert (prototypes[:, 0].tolist(), assigned.tolist()) == ([0, 10, 13], [-1, 0, 1])


@pytest.mark.parametrize(
    ("assigned", "votes", "expected"),
    [
        # The three neighbours of the prototype at 3 are those at 2, 5 and 0, in that order.
        ([0, 0, -1, 1, 1], 2, [0, 0, 0, 1, 1]),
        ([0, 0, -1, 1, 1], 3, [0, 0, -1, 1, 1]),
        ([0, 0, 1, 0, 0], 2, [0, 0, 1, 0, 0]),
        ([0, -1, -1, 1, -1], 2, [0, -1, -1, 1, -1]),
        ([0, 2, -1, 1, 1], 1, [0, 2, 2, 1, 1]),
    ],
    ids=["at least T", "too few", "owned stays", "free ones have no vote", "tie to the nearest"],
)
def test_eq8_a_free_prototype_follows_its_neighbours(assigned, votes, expected):
    assert bootstrap_prototypes(line(0, 2, 3, 5, 50), t(assigned), 3, votes).tolist() == expected


def test_eq8_counts_the_votes_from_before_the_round():
    found = bootstrap_prototypes(line(0, 1, 3), t([0, -1, -1]), neighbours=1, votes=1)
    assert found.tolist() == [0, 0, -1]


def test_eq9_scores_a_class_by_its_mean_distance():
    # From 0, class 0 lies 1 and 3 away, and class 1 lies 5 away.
    prototypes, classes = line(1, -3, 5), t([0, 0, 1])
    right, wrong = log(1 + exp(-3)), log(1 + exp(3))
    assert mixture_prototype_loss(line(0), t([0]), prototypes, classes) == pytest.approx(right)
    both = mixture_prototype_loss(line(0, 0), t([0, 1]), prototypes, classes)
    assert both == pytest.approx((right + wrong) / 2)


def test_eq10_averages_the_pairs_within_a_class():
    # The pairs are 1, 3 and 2 apart in class 0, and 6 apart in class 1.
    assert prototype_distance_loss(line(0, 1, 3, 10, 16, 99), t([0, 0, 0, 1, 1, 2])) == 3
    assert prototype_distance_loss(line(0, 1), t([0, 1])) == 0


def test_the_prototype_terms_add_up_and_stay_finite_where_points_meet():
    inputs = line(0), t([0]), line(1, -3, 5), t([0, 0, 1])
    assert fine_prototype_loss(*inputs) == pytest.approx(log(1 + exp(-3)) + 4)
    assert fine_prototype_loss(*inputs, mixture_weight=0, distance_weight=0.5) == 2
    prototypes = line(0, 0, 5).requires_grad_()
    fine_prototype_loss(line(0), t([0]), prototypes, t([0, 0, 1])).backward()
    assert prototypes.grad.isfinite().all()


def test_merged_prototypes_are_the_means_of_their_mentions():
    memory = Prototypes(t([3.0, 1, 2]), line(0, 4, 100)[:, None], torch.zeros(3, 1, 0))
    assert sorted(merge_prototypes(memory, 0, 2, seed=0)[:, 0].tolist()) == [1, 100]


def test_eq_6_and_7_give_a_contested_prototype_to_the_nearest_example():
    distances = torch.tensor([[1.0, 5, 9], [0.5, 4, 9], [7, 6, 2], [0.7, 3, 9]])
    assert retrieve_prototypes(distances, torch.tensor([0, 1, 0, 2])).tolist() == [1, UNASSIGNED, 0]
