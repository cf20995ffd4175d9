from collections import Counter
from types import SimpleNamespace

import pytest
import torch

from spacy_c2f.fit.splits import fast
from spacy_c2f.fit.splits.correction import correct_assignment
from spacy_c2f.fit.splits.evidence import Evidence
from spacy_c2f.fit.splits.fast import fit_split
from spacy_c2f.model.memory import single_mentions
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


def test_an_error_moves_the_prototypes_that_are_like_the_example():
    assigned, errors = torch.full((2, 2), 0.5), torch.tensor([[0.5, -0.5]])
    similarity = torch.tensor([[1.0], [0.0], [1.0]])
    corrected = correct_assignment(assigned, errors, torch.ones(1), similarity)
    # The weight is 0.5 / (1 + 3).
    assert corrected.flatten().tolist() == pytest.approx([0.625, 0.375, 0.5, 0.5])


@pytest.fixture
def fitted_shares(monkeypatch):
    """The prototypes are first given the probabilities `belief`, whatever the examples say."""

    def fit(belief, sampled, shares=(None, None)):
        assigned = torch.tensor(belief).expand(246, 3)
        monkeypatch.setattr(fast.Fitter, "_guesses", lambda self, _: assigned[: len(self.places)])
        noise = torch.randn(246, 4, 64, generator=torch.Generator().manual_seed(0))
        vectors = torch.eye(64)[torch.arange(246) % 2, None] + 0.03 * noise
        memory, examples = (single_mentions(own, None) for own in vectors.split(200))
        # Three examples of each label, then forty that nearly all show label a.
        targets = torch.tensor([0, 1] * 3 + [0] * 36 + [1] * 4)
        flags = (torch.arange(46) >= 6) & sampled
        evidence = Evidence(memory, examples, targets, None, shares, not belief[2], flags)
        split = fit_split("ORG", ("a", "b"), evidence, "").split
        return split(memory.vectors).mean(dim=0).tolist()

    return fit


@pytest.mark.parametrize("most_examples", [1500, 44])
def test_sampled_examples_correct_the_frequencies(fitted_shares, most_examples, monkeypatch):
    monkeypatch.setattr(fast, "_MAX_EXAMPLES", most_examples)
    ordinary, sampled = (fitted_shares([0.2, 0.8, 0.0], flag) for flag in (False, True))
    assert ordinary[0] < 0.3 and sampled[0] > 0.7
    assert sampled[2] == 0


def test_a_share_from_the_user_outweighs_the_sample(fitted_shares):
    assert fitted_shares([0.2, 0.8, 0.0], True, shares=(0.1, 0.9))[0] < 0.2


def test_a_sample_with_no_none_of_these_makes_that_answer_rare(fitted_shares):
    ordinary, sampled = (fitted_shares([0.2, 0.2, 0.6], flag) for flag in (False, True))
    assert ordinary[2] > 0.5 and sampled[2] < 0.1
