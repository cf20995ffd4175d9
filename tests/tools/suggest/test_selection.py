from collections import Counter
from types import SimpleNamespace

import pytest
import torch

from spacy_c2f.tools.suggest.selection import Candidate, draw_evenly, select


def test_every_mention_has_the_same_chance_and_every_stratum_its_share():
    strata = [("common",)] * 6 + [("rare",)] * 3 + [("single",)]
    draws = [draw_evenly(strata, [1] * 10, 5, seed) for seed in range(2000)]
    assert all(len(set(drawn)) == 5 and sum(i < 6 for i in drawn) == 3 for drawn in draws)
    chances = [n / 2000 for n in Counter(i for drawn in draws for i in drawn).values()]
    assert chances == pytest.approx([0.5] * 10, abs=0.04)


def test_a_name_is_drawn_as_often_as_it_occurs_but_never_twice():
    draws = Counter(draw_evenly([()] * 2, [3, 1], 1, seed)[0] for seed in range(1000))
    assert draws[0] == pytest.approx(750, abs=50)
    assert sorted(draw_evenly([()] * 2, [3, 1], 4, 0)) == [0, 1]


def test_a_rare_label_gets_a_row_before_a_common_one_gets_its_second():
    split = SimpleNamespace(parent="ORG", whitening=lambda vectors: vectors)
    scores = [[0.55, 0.45]] * 9 + [[0.3, 0.7]]
    candidates = list(map(Candidate, [split] * 10, torch.eye(10), scores))
    assert 9 in select(candidates, [5] * 9 + [1], 2, seed=0)[1]


def test_a_chosen_mention_stands_for_a_doubtful_group_that_has_no_drawn_one():
    split = SimpleNamespace(parent="ORG", whitening=lambda vectors: vectors)
    kinds = [0] * 100 + [1] * 3 + [2] * 3 + [3]
    scores = [[1.0, 0.0], [1.0, 0.0], [0.5, 0.5], [0.5, 0.5]]
    candidates = [Candidate(split, torch.eye(4)[kind], scores[kind]) for kind in kinds]
    drawn, chosen = select(candidates, [1] * len(kinds), 3, seed=0)
    assert [[kinds[i] for i in own] for own in (drawn, chosen)] == [[0], [2, 3]]
    assert sorted(select([None] * 3, [1, 9, 1], 5, seed=0)[0]) == [0, 1, 2]
