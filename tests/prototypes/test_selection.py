from collections import Counter
from types import SimpleNamespace

import pytest
import torch

from spacy_c2f.prototypes.evidence import Evidence
from spacy_c2f.prototypes.fast import fit_split
from spacy_c2f.prototypes.frequencies import correct_shares
from spacy_c2f.prototypes.memory import single_mentions
from spacy_c2f.prototypes.selection import Candidate, draw_evenly, select


def test_every_mention_has_the_same_chance_and_every_stratum_its_share():
    strata = [("common",)] * 6 + [("rare",)] * 3 + [("single",)]
    draws = [draw_evenly(strata, 5, seed) for seed in range(2000)]
    assert all(len(set(drawn)) == 5 and sum(i < 6 for i in drawn) == 3 for drawn in draws)
    chances = [n / 2000 for n in Counter(i for drawn in draws for i in drawn).values()]
    assert chances == pytest.approx([0.5] * 10, abs=0.04)


def test_a_chosen_mention_stands_for_a_doubtful_group_that_has_no_drawn_one():
    split = SimpleNamespace(parent="ORG", whitening=lambda vectors: vectors)
    kinds = [0] * 100 + [1] * 3 + [2] * 3 + [3]
    scores = [[1.0, 0.0], [1.0, 0.0], [0.5, 0.5], [0.5, 0.5]]
    candidates = [Candidate(split, torch.eye(4)[kind], scores[kind]) for kind in kinds]
    drawn, chosen = select(candidates, 5, seed=0)
    assert [[kinds[i] for i in own] for own in (drawn, chosen)] == [[0, 0, 0], [2, 3]]
    assert sorted(select([None] * 3, 5, seed=0)[0]) == [0, 1, 2]


def test_shares_follow_many_draws_and_resist_a_few():
    estimated = torch.tensor([0.5, 0.5])
    assert correct_shares(estimated, torch.tensor([900.0, 100.0]), 4)[0] == pytest.approx(
        0.9, abs=0.01
    )
    assert correct_shares(estimated, torch.tensor([2.0, 0.0]), 4)[0] == pytest.approx(0.6)


def test_random_draws_move_the_border_between_two_labels():
    vectors = torch.randn(206, 3, 16, generator=torch.Generator().manual_seed(0))
    memory, examples = (single_mentions(own, None) for own in vectors.split(200))

    def share(drawn):
        evidence = Evidence(memory, examples, torch.arange(6) % 2, None, [None] * 2, True, drawn)
        return fit_split("ORG", ("a", "b"), evidence, "").shares["a"]

    assert (
        share(torch.tensor([5.0, 45, 0]))
        < 0.2
        < share(None)
        < 0.8
        < share(torch.tensor([45.0, 5, 0]))
    )
