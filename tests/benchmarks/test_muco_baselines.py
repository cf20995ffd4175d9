"""The losses of MUCO's rivals, and the authors' scorer, on small cases."""

from itertools import product
from math import e, log

import pytest
import spacy
import torch
from spacy.tokens import Doc

from benchmarks.muco.authors_scorer import authors_f1
from benchmarks.muco.baselines.bert import LinearTagger
from benchmarks.muco.baselines.maml import meta_gradient
from benchmarks.muco.baselines.network import bio_ids
from benchmarks.muco.baselines.tapnet import crf_loss, emissions, unfold
from spacy_c2f.training.loop import AdamW


def doc(tags):
    return Doc(spacy.blank("en").vocab, words=["a"] * len(tags.split()), ents=tags.split())


def test_the_authors_scorer_skips_base_entities_and_has_three_free_classes():
    marked, found = doc("B-PER I-PER O O B-LOC"), doc("B-PER O B-LOC O B-PER")
    # B-PER scores 1, I-PER 0 and O 0.8.
    assert authors_f1([found], [marked], {"PER"}) == pytest.approx((1.8 + 3) / 6)


def test_bert_takes_the_cross_entropy_of_bio_tags_with_other_labels_as_outside():
    class Flat:
        width, optimizer, __call__ = 1, lambda *_: None, lambda *_: torch.zeros(3, 1)

    tagger, docs = LinearTagger(Flat(), 1), [doc("B-PER I-PER B-LOC")]
    tagger.head.bias.data = torch.tensor([2.0, 1, 1]).log()
    assert bio_ids(docs, ["PER"]).tolist() == [1, 2, 0]
    assert tagger.backward(docs, ["PER"]) == pytest.approx((2 * log(4) + log(2)) / 3)


def test_maml_gives_the_starting_weights_the_gradient_at_the_adapted_ones():
    weight = torch.nn.Parameter(torch.zeros(1))
    inner = AdamW(None, [weight])

    def backward(target):
        (loss := (weight - target).square().sum()).backward()
        return loss.item()

    def adapt():
        backward(5)
        inner.step(1.0, 0.0, 0.0)  # Adam's first step is as long as its rate

    assert meta_gradient(inner, adapt, lambda: backward(3)) == pytest.approx(4)
    assert (weight.item(), weight.grad.item()) == (0, pytest.approx(-4))


def test_tapnet_ignores_the_directions_in_which_means_and_references_differ():
    references = torch.tensor([[1.0, 0, 0], [-1, 0, 0]])
    means = torch.tensor([[0.0, 1, 0], [-1, 0, 0]])
    token, error = torch.tensor([[1.0, 1, 0]]), torch.tensor([1.0, -1, 0])
    # The tags stand at (0.7, 0.3, 0) and (-1, 0, 0).
    expected = pytest.approx([-log(1 + e**-2), -log(1 + e**2)], abs=1e-5)
    assert emissions(token, means, references)[0].tolist() == expected
    assert emissions(token + 3 * error, means, references)[0].tolist() == expected


def test_collapsed_transitions_are_shared_by_all_labels():
    assert unfold(torch.arange(15).view(3, 5), 2).tolist() == [
        [0, 1, 2, 1, 2],
        [5, 6, 7, 8, 9],
        [10, 11, 12, 13, 14],
        [5, 8, 9, 6, 7],
        [10, 13, 14, 11, 12],
    ]


def test_the_crf_is_a_softmax_over_all_paths():
    scores, moves = torch.tensor([[1.0, 0], [0, 2]]), torch.tensor([[0.0, -1], [3, 0]])
    losses = [crf_loss(scores, moves, torch.tensor(path)) for path in product((0, 1), repeat=2)]
    assert (-torch.stack(losses)).exp().tolist() == pytest.approx(
        torch.tensor([1.0, 2, 2, 1]).softmax(dim=0).tolist()
    )
