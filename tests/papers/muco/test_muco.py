"""MUCO's equations, on cases small enough to work out on paper."""

import math

import pytest
import torch

from spacy_c2f.model.cosine import PrototypeNetwork, distance, prototype_loss
from spacy_c2f.papers.muco import grouping
from spacy_c2f.papers.muco.grouping import (
    PLAIN,
    group_by_pairs,
    group_by_similarity,
    link_groups,
    soft_labels,
)
from spacy_c2f.papers.muco.lookalikes import LookalikeSettings, lookalike_margins
from spacy_c2f.papers.muco.mining import joint_targets
from spacy_c2f.papers.muco.pairs import (
    PairClassifier,
    draw_pairs,
    fit_pair_classifier,
    pair_features,
    pair_loss,
)

T = torch.tensor
AXES = T([[2.0, 0.0], [0.0, 5.0], [-1.0, 0.0]])


def blobs(kinds, size, width=16, noise=0.05):
    """Tokens (n, 2, width) that stay where they are, around one axis for each kind."""
    classes = torch.tensor(kinds).repeat_interleave(size)
    jitter = torch.randn(len(classes), width, generator=torch.Generator().manual_seed(0))
    return (torch.eye(width)[classes] + noise * jitter)[:, None].repeat(1, 2, 1), classes


def test_eq_1_above_a_trained_encoder_a_token_is_its_vector():
    network = PrototypeNetwork(2, None)
    assert torch.equal(network(network.prepare(AXES)), AXES)
    assert network.scale.item() == 10


def test_eq_2_is_minus_the_cosine():
    assert distance(T([[3.0, 4.0]]), AXES)[0].tolist() == pytest.approx([-0.6, -0.8, 0.6])


@pytest.mark.parametrize(
    ("prototypes", "scale", "expected"),
    [
        (2, 1.0, math.log(1 + math.exp(-1))),
        (3, 1.0, math.log(1 + math.exp(-1) + math.exp(-2))),
        (3, 2.0, math.log(1 + math.exp(-2) + math.exp(-4))),
    ],
    ids=["Eq. 3", "Eq. 6, with an undefined class", "Eq. 7"],
)
def test_the_loss_of_a_token_on_its_prototype(prototypes, scale, expected):
    target = torch.eye(prototypes)[:1]
    loss = prototype_loss(T([[7.0, 0.0]]), AXES[:prototypes], target, T(scale))
    assert loss.item() == pytest.approx(expected)


def test_eq_7_takes_soft_labels_and_trains_the_scale():
    scale = T(1.0, requires_grad=True)
    loss = prototype_loss(T([[1.0, 0.0]]), AXES[:2], T([[0.75, 0.25]]), scale)
    assert loss.item() == pytest.approx(math.log(1 + math.e) - 0.75)
    loss.backward()
    assert scale.grad.item() == pytest.approx(math.e / (1 + math.e) - 0.75, abs=1e-6)


def test_eq_4_has_eight_parts_in_the_papers_order():
    first, second = T([[[1.0], [4.0]]]), T([[[3.0], [9.0]]])
    assert pair_features(first, second).flatten().tolist() == [1, 3, 4, 9, 2, 5, 3, 6]
    classifier = PairClassifier(torch.arange(8.0)[:, None], T(-100.0))
    assert classifier(first, second).item() == 3 + 8 + 27 + 8 + 25 + 18 + 42 - 100


def test_the_table_of_all_pairs_is_eq_4():
    torch.manual_seed(0)
    classifier, first, second = (
        PairClassifier(torch.randn(8, 5), T(0.3)),
        torch.randn(4, 2, 5),
        torch.randn(3, 2, 5),
    )
    direct = classifier(first.repeat_interleave(3, dim=0), second.repeat(4, 1, 1))
    torch.testing.assert_close(classifier.table(first, second).flatten(), direct)


def test_eq_5_is_binary_cross_entropy():
    loss = pair_loss(T([math.log(3), math.log(3)]), T([True, False]))
    assert loss.item() == pytest.approx((-math.log(0.75) - math.log(0.25)) / 2)


def test_pairs_are_balanced_and_a_rare_class_is_heard():
    classes = T([7] * 1000 + [3] * 2)
    first, second = draw_pairs(classes, 400, torch.Generator().manual_seed(0))
    assert (classes[first] == classes[second]).sum() == 200
    assert 150 < (classes[first] == 3).sum() < 250


@pytest.mark.parametrize("count", [None, 2])
def test_step_3_finds_classes_that_step_2_never_saw(count):
    pairs = fit_pair_classifier(*blobs(range(16), 10), seed=0)
    mixed = (torch.eye(16)[:4].sum(dim=0), torch.eye(16)[4:8].sum(dim=0))
    tokens = torch.stack([mixed[0]] * 30 + [mixed[1]] * 50 + [-mixed[0]])[:, None].repeat(1, 2, 1)
    groups = group_by_pairs(tokens, pairs, count, threshold=0.68, seed=0)
    assert groups.tolist() == [1] * 30 + [0] * 50 + [PLAIN]


def test_links_do_not_chain_into_one_group():
    places = torch.arange(30.0)
    groups = link_groups((places[:, None] - places).abs() <= 2)
    assert [group.tolist() for group in groups] == [list(range(n, n + 5)) for n in range(0, 30, 5)]


def test_the_pairs_scored_grow_linearly(monkeypatch):
    scored, table = [], PairClassifier.table
    monkeypatch.setattr(grouping, "_SAMPLE", 50)
    monkeypatch.setattr(
        PairClassifier, "table", lambda s, a, b: scored.append(len(a) * len(b)) or table(s, a, b)
    )
    pairs = fit_pair_classifier(*blobs(range(4), 10), seed=0)
    group_by_pairs(blobs(range(2), 1000)[0], pairs, 2, threshold=0.5, seed=0)
    assert sum(scored) == 50 * 50 + 2000 * 2 * 5


def test_the_kmeans_baseline_numbers_the_largest_group_first():
    tokens, _ = blobs([0, 1, 1], 10)
    assert group_by_similarity(tokens[:, 0], 2, seed=0).tolist() == [1] * 10 + [0] * 20


def test_soft_labels_are_a_softmax_of_cosines_to_the_class_means():
    labels = soft_labels(T([[1.0, 1.0], [1.0, -1.0], [0.0, 1.0], [5.0, 5.0]]), T([0, 0, 1, PLAIN]))
    far = 1 / (1 + math.exp(10))
    assert labels[[0, 2, 3]].flatten().tolist() == pytest.approx([0.5, 0.5, far, 1 - far, 0, 0])


def test_a_mined_token_leaves_plain_o():
    targets = joint_targets(T([0, 1, 0]), 2, T([[0.0, 0.0], [0.0, 0.0], [0.25, 0.75]]))
    assert targets.tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0.25, 0.75]]


@pytest.mark.parametrize("others", [4, 300], ids=["common", "rare"])
def test_unmarked_tokens_like_the_marks_pass_the_bar(others):
    tokens, classes = blobs([0] + [1 + n % 15 for n in range(others)], 10)
    unmarked = torch.arange(len(classes)) > 1
    marks = [(range(1), 0), (range(1, 2), 0)]
    margins = lookalike_margins(tokens[:, 0], unmarked, marks, None, LookalikeSettings())
    assert torch.equal(margins[:, 0] > 0, classes == 0)
