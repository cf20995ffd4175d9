import pytest
import torch

from spacy_c2f.model.clustering import cluster, cluster_means
from spacy_c2f.model.memory import condense, single_mentions
from spacy_c2f.papers.c2fner.anchors import fit_anchors
from spacy_c2f.papers.c2fner.losses import prototype_margin_loss

t = torch.tensor


def test_eq_1_is_the_mean_of_each_cluster():
    means = cluster_means(t([[0.0, 0], [9, 9], [2, 4]]), t([0, 1, 0]))
    assert means.tolist() == [[1, 2], [9, 9]]


def test_eq_2_ignores_the_other_prototypes_of_the_same_class():
    prototypes = t([[3.0, 0], [0.5, 0], [0, 4]])
    entities = t([[0.0, 0], [3, 0]])
    # 2 + 3 - 4 for the first, and 2 + 0 - 5, cut to 0, for the second.
    loss = prototype_margin_loss(entities, prototypes, t([0, 0]), t([0, 0, 1]), margin=2)
    assert loss.item() == pytest.approx(0.5)


def test_eq_2_with_one_class_is_zero_with_a_finite_gradient():
    entities = t([[1.0, 1]], requires_grad=True)
    loss = prototype_margin_loss(entities, t([[0.0, 0]]), t([0]), t([0]), margin=2)
    loss.backward()
    assert loss.item() == 0
    assert entities.grad.tolist() == [[0, 0]]


def test_anchors_group_by_one_view_and_average_the_other():
    pretrained, warmed = t([[1.0], [2], [3], [4], [50]]), t([[0.0], [9], [0], [9], [0]])
    anchors, assigned = fit_anchors(pretrained, warmed, t([0, 0, 0, 0, 1]), count=50, seed=0)
    assert anchors.vectors[assigned].flatten().tolist() == [2, 3, 2, 3, 50]
    assert anchors.classes.tolist() == [0, 0, 1]
    assert anchors.vectors[anchors.nearest(t([[49.0]]), t([0]))].item() == 3


def test_repeated_points_leave_no_empty_cluster():
    assert torch.bincount(cluster(t([[0.0]] * 5 + [[1.0]] * 5), 4, seed=0)).tolist() == [5, 5]


def test_the_memory_keeps_each_labels_count_and_mean():
    vectors = torch.randn(90, 3, 8, generator=torch.Generator().manual_seed(0))
    memory = condense(single_mentions(vectors, None), ["A"] * 87 + ["B"] * 3, size=10, seed=0)
    assert (len(memory["A"]), len(memory["B"])) == (10, 3)
    total = (memory["A"].vectors * memory["A"].counts[:, None, None]).sum(dim=0)
    torch.testing.assert_close(total / 87, vectors[:87].mean(dim=0), atol=1e-3, rtol=0)
