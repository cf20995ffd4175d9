"""The permutation test, on cases that can be worked out on paper."""

from math import comb

import pytest

from spacy_c2f.tools.evaluate.chance import Tally, p_value

WRONG, RIGHT = Tally(0, 1), Tally(1, 1)


def test_three_texts_on_paper():
    # The texts gain 3, 2 and -1, in all 4. The eight swaps give ±6, ±4, ±2, 0 and 0.
    old, new = [Tally(0, 3), Tally(0, 2), RIGHT], [Tally(3, 3), Tally(2, 2), WRONG]
    assert p_value(old, new) == p_value(new, old) == 4 / 8
    assert p_value([*old, RIGHT, WRONG], [*new, RIGHT, WRONG]) == 4 / 8


def test_a_swap_moves_the_denominator_too():
    # 0/2 and 2/4 against 2/2 and 2/2 are 2/6 against 1. One swap gives 4/6 against 2/4.
    assert p_value([Tally(0, 2), Tally(2, 4)], [Tally(2, 2)] * 2) == 2 / 4


def test_mentions_in_one_text_are_one_piece_of_evidence():
    assert p_value([WRONG] * 6, [RIGHT] * 6) == 2 / 64
    assert p_value([Tally(0, 600)], [Tally(600, 600)]) == 1


def test_equal_pipelines_differ_by_chance_alone():
    assert p_value([RIGHT, WRONG], [RIGHT, WRONG]) == 1
    assert p_value([Tally(0, 0)], [Tally(0, 0)]) == 1


def test_the_draws_agree_with_the_sign_test_and_repeat_in_any_order():
    old, new = [WRONG] * 21 + [RIGHT] * 9, [RIGHT] * 21 + [WRONG] * 9
    exact = 2 * sum(comb(30, k) for k in range(10)) / 2**30
    assert p_value(old, new) == pytest.approx(exact, abs=0.005)
    assert p_value(old, new) == p_value(old[::-1], new[::-1]) != p_value(old, new, seed=1)
    assert p_value([WRONG] * 100, [RIGHT] * 100) == 1 / 20_001
