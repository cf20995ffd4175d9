"""The mathematics of new labels, on cases small enough to work out on paper."""

import pytest
import torch

from spacy_c2f.model.terms.settings import WEIGHTS, weights_for
from spacy_c2f.model.terms.spans import apart, best_around, best_beside, term_key

# "acute lung cancer , gout": three nested spans, then one that stands apart.
STARTS, SIZES = torch.tensor([0, 1, 1, 4]), torch.tensor([3, 2, 1, 1])
ODDS = torch.tensor([[0.2], [0.7], [0.9], [0.5]])


def test_a_span_is_compared_with_the_longer_ones_that_hold_it():
    assert best_around(ODDS, STARTS, SIZES)[:, 0].tolist() == pytest.approx([0, 0.2, 0.7, 0])


def test_a_span_is_compared_with_those_one_or_two_tokens_away():
    assert best_beside(ODDS, STARTS, SIZES)[:, 0].tolist() == pytest.approx([0.5, 0.5, 0.5, 0.9])


def test_the_best_spans_are_kept_and_neighbours_stay_apart():
    assert apart([(0, 2), (0, 1), (1, 2), (2, 3)], [0.4, 0.6, 0.5, 0.1]) == [1, 2, 3]
    assert apart([(0, 1), (0, 2)], [1.0, 1.0]) == [1]


def test_weights_move_from_one_example_to_five_and_then_stay():
    none, one, five = WEIGHTS["kind.type"]
    found = weights_for(torch.tensor([0.0, 1, 2, 5, 50]))["kind.type"].tolist()
    assert found == pytest.approx([none, one, (one + five) / 2, five, five])


def test_a_key_ignores_case_and_how_a_term_is_tokenised():
    assert term_key("Parkinson ’s  Disease") == term_key("parkinson's disease") != term_key("gout")
