"""The head's inputs, and the regression that a split is made with."""

import pytest
import torch
from torch.nn.functional import normalize

from spacy_c2f.model.label_head.evidence import Evidence, Mentions
from spacy_c2f.model.label_head.features import describe, rank
from spacy_c2f.model.label_head.network import consult
from spacy_c2f.model.mixture import fit_mixture
from spacy_c2f.model.types import Types


@pytest.fixture
def evidence():
    torch.manual_seed(0)
    names, known = normalize(torch.randn(5, 16)), normalize(torch.randn(9, 16))
    types = Types(list("abcdefghi"), known, torch.arange(1.0, 10), torch.randn(40, 16))
    examples, text = (
        Mentions.read(types, torch.randn(n, 16), torch.randn(n, 8), torch.ones(n)) for n in (9, 20)
    )
    targets, sampled = torch.tensor([0, 0, 0, 1, 1, 2, 2, 3, 3]), torch.arange(9) > 6
    return Evidence(types, names[:3], *names[3:], examples, targets, sampled, text, True, False)


def test_a_rank_is_the_log_of_the_share_above():
    others, counts = torch.tensor([[1.0], [3.0]]), torch.tensor([2.0, 1.0])
    ranks = rank(torch.tensor([[0.0], [2.0], [4.0]]), others, counts)
    assert ranks.exp().flatten().tolist() == pytest.approx([4 / 4, 2 / 4, 1 / 4])


def test_an_examples_row_is_what_it_gets_when_it_is_left_out(evidence, monkeypatch):
    monkeypatch.setattr(Evidence, "usual_rows", lambda _: torch.arange(40))
    first = torch.arange(9) == 0
    asked = evidence.examples.take(first)
    among, without = (describe(own, asked) for own in (evidence, evidence.with_examples(~first)))
    # The first four are ranks, for which the unlabelled mentions are scored with all the examples.
    torch.testing.assert_close(among.pairs[-9, :, 4:], without.pairs[0, :, 4:], atol=1e-4, rtol=0)
    torch.testing.assert_close(among.by_neighbours[-9], without.by_neighbours[0])
    assert not torch.allclose(among.pairs[-9], among.pairs[0], atol=0.1)


def test_an_answer_does_not_depend_on_what_else_is_asked(evidence):
    whole, one = (consult(evidence, evidence.text.take(torch.arange(n))).logits for n in (20, 1))
    torch.testing.assert_close(whole[:1], one, atol=1e-4, rtol=0)


def test_the_regressions_left_out_logits_are_those_of_a_fit_without_the_point():
    torch.manual_seed(0)
    points, logits, bias = normalize(torch.randn(6, 4)), torch.randn(6, 3), torch.zeros(3)
    cosines = points @ points.T
    _, left_out = fit_mixture(cosines, logits, torch.ones(6), 0.1, bias)
    without, _ = fit_mixture(cosines[1:, 1:], logits[1:], torch.ones(5), 0.1, bias)
    torch.testing.assert_close(left_out[:1], without.logits(cosines[:1, 1:]), atol=1e-4, rtol=0)


def test_the_likeliest_types_come_first():
    types = Types(list("abc"), torch.eye(3), torch.ones(3), torch.zeros(0, 3))
    assert types.likeliest(torch.tensor([[0.0, 1, 2], [0, 0, 1]]), 2) == ["c", "b"]
