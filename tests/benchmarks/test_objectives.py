"""The rivals' losses, on cases that can be worked out on paper."""

from math import e, log

import pytest
import torch
from torch.distributions import Normal, kl_divergence

from benchmarks.c2fner.objectives.container import divergences, gaussian_contrastive_loss
from benchmarks.c2fner.objectives.fcdc import self_contrastive_loss
from benchmarks.c2fner.objectives.protonet import episode_loss
from benchmarks.c2fner.objectives.scl import supervised_contrastive_loss

LABELS = torch.tensor([0, 0, 1])


def test_scl_averages_over_the_tokens_that_have_a_partner():
    vectors = torch.tensor([[1.0, 0], [2, 0], [0, 1]])
    assert supervised_contrastive_loss(vectors, LABELS, 0.5).item() == pytest.approx(log(1 + e**-2))
    assert supervised_contrastive_loss(vectors[1:], LABELS[1:], 0.5).item() == 0


def test_protonet_takes_squared_distances_to_the_means_and_skips_an_unshown_label():
    tokens, labels = torch.tensor([[-1.0], [1], [3], [1], [9]]), torch.tensor([0, 0, 2, 2, 1])
    loss = episode_loss(tokens, labels, torch.arange(5) < 3)
    assert loss.item() == pytest.approx(log(1 + e ** (4 - 1)))


def test_container_takes_the_mean_of_both_divergences():
    means, variances = torch.tensor([[0.0, 1], [2, -1]]), torch.tensor([[1.0, 4], [0.5, 2]])
    one, other = (Normal(mean, own.sqrt()) for mean, own in zip(means, variances, strict=True))
    both = (kl_divergence(one, other) + kl_divergence(other, one)).sum().item() / 2
    assert divergences(means, variances).flatten().tolist() == pytest.approx([0, both, both, 0])


def test_container_compares_the_mean_weight_of_a_label_with_the_sum_of_all():
    distances = torch.tensor([[0.0, 1, 3], [1, 0, 3], [3, 3, 0]])
    assert gaussian_contrastive_loss(distances, LABELS).item() == pytest.approx(log(1 + e**-2))
    alike = gaussian_contrastive_loss(torch.zeros(3, 3), torch.zeros(3))
    assert alike.item() == pytest.approx(log(2))


@pytest.mark.parametrize(("classes", "weight"), [([0, 0], 1.0), ([0, 1], 1.4)])
def test_fcdc_pushes_another_class_away_harder(classes, weight):
    vectors = torch.eye(2)
    loss = self_contrastive_loss(vectors, vectors, torch.tensor(classes), -vectors[:, None], 0.5)
    assert loss.item() == pytest.approx(2 * log(weight) - 2 - 2)
