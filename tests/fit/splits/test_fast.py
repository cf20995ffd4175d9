from dataclasses import replace

import pytest
import torch

from spacy_c2f.fit.splits import fast
from spacy_c2f.fit.splits.evidence import Evidence
from spacy_c2f.fit.splits.frequencies import match_shares
from spacy_c2f.fit.splits.naming import fit_names, trust_names
from spacy_c2f.model.memory import single_mentions
from spacy_c2f.model.types import Types
from spacy_c2f.papers.c2fner.retrieval import UNASSIGNED, retrieve_prototypes

t = torch.tensor
WIDTH = 32


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def near(axes, count, noise=0.1):
    """Vectors (count, 4, WIDTH) around the sum of some axes, with any neighbours."""
    centre = torch.eye(WIDTH)[list(axes)].sum(dim=0) * t([1, 1, 1, 0])[:, None]
    return centre + noise * torch.randn(count, 4, WIDTH)


def mentions(*groups, read=False):
    vectors = torch.cat(groups)
    return single_mentions(vectors, vectors[:, :3] if read else None)


def fit(memory, examples, targets, names=None, shares=(None, None), exhaustive=True):
    evidence = Evidence(memory, examples, t(targets, dtype=torch.long), names, shares, exhaustive)
    return fast.fit_split("P", ("a", "b"), evidence, "any")


def answers(fitted, vectors):
    return set(fitted.split(vectors).argmax(dim=1).tolist())


def test_eq_6_and_7_give_a_contested_prototype_to_the_nearest_example():
    distances = t([[1.0, 5, 9], [0.5, 4, 9], [7, 6, 2], [0.7, 3, 9]])
    assert retrieve_prototypes(distances, t([0, 1, 0, 2])).tolist() == [1, UNASSIGNED, 0]


def test_unlabelled_prototypes_carry_the_prediction():
    """Axis 2 is in no example. Only the prototypes that lie near an example can explain it."""
    examples, probe = mentions(near([0], 1), near([1], 1)), near([2], 20)
    one = mentions(near([0, 2], 40), near([1, 3], 40))
    other = mentions(near([0, 3], 40), near([1, 2], 40))
    assert answers(fit(one, examples, [0, 1]), probe) == {0}
    assert answers(fit(other, examples, [0, 1]), probe) == {1}
    split = fit(one, examples, [0, 1]).split
    weights = split.mixture.weights.clone()
    weights[:80] = 0
    gutted = replace(split, mixture=replace(split.mixture, weights=weights))
    assert gutted(probe)[:, 0].mean() < 0.55 < 0.65 < split(probe)[:, 0].mean()


def names_along(*axes):
    return mentions(*(near([axis], 1, noise=0) for axis in axes), read=True)


@pytest.mark.parametrize("size", [0, 40])
def test_names_alone_are_enough(size):
    memory = mentions(near([0], size), near([1], size), read=True)
    fitted = fit(memory, memory.take([]), [], names_along(1, 0))
    assert (answers(fitted, near([0], 9)), answers(fitted, near([1], 9))) == ({1}, {0})


def test_examples_overrule_misleading_names():
    memory = mentions(near([0], 40), near([1], 40), read=True)
    examples = mentions(near([0], 3), near([1], 3), read=True)
    fitted = fit(memory, examples, [0, 0, 0, 1, 1, 1], names_along(1, 0))
    assert answers(fitted, near([0], 9)) == {0}


def test_given_shares_are_met():
    guesses = torch.randn(50, 3).softmax(dim=1)
    matched = match_shares(guesses, torch.ones(50), t([0.7, torch.nan, torch.nan]))
    assert matched.mean(dim=0)[0].item() == pytest.approx(0.7, abs=0.01)


@pytest.mark.parametrize("exhaustive", [True, False])
def test_a_given_share_moves_the_boundary(exhaustive):
    memory = mentions(near([0], 100, 0.5), near([1], 100, 0.5))
    examples = mentions(near([0], 2), near([1], 2))
    for share in (0.2, 0.8):
        fitted = fit(memory, examples, [0, 0, 1, 1], shares=(share, None), exhaustive=exhaustive)
        assert fitted.shares["a"] == pytest.approx(share, abs=0.15)


@pytest.mark.parametrize("size", [0, 40])
def test_none_of_these_with_and_without_a_memory(size):
    memory = mentions(*(near([axis], size) for axis in range(4)))
    fitted = fit(memory, mentions(near([0], 5), near([1], 5)), [0] * 5 + [1] * 5, exhaustive=False)
    assert [answers(fitted, near([axis], 9, 0.05)) for axis in range(3)] == [{0}, {1}, {2}]


@pytest.mark.parametrize("size", [0, 40])
@pytest.mark.parametrize("exhaustive", [True, False])
def test_identical_vectors_still_give_probabilities(size, exhaustive):
    memory, examples = (mentions(near([0], count, 0)) for count in (2 * size, 2))
    probabilities = fit(memory, examples, [0, 1], exhaustive=exhaustive).split(near([0], 3))
    torch.testing.assert_close(probabilities.sum(dim=1), torch.ones(3))


def test_many_examples_are_condensed_and_all_counted(monkeypatch):
    monkeypatch.setattr(fast, "_MAX_EXAMPLES", 20)
    memory = mentions(near([0], 30), near([1], 30))
    fitted = fit(memory, mentions(near([0], 70), near([1], 30)), [0] * 70 + [1] * 30)
    assert len(fitted.split.points) == 80
    assert fitted.examples == fitted.right_when_left_out == {"a": 70, "b": 30}


def test_a_plain_models_name_fits_are_standardised():
    readings = t([0.0, 4.0])[:, None, None].expand(2, 3, 1)
    fits = fit_names(readings, t([[1.0]]), None)
    assert fits.flatten().tolist() == pytest.approx([-0.12, 0.12], abs=1e-4)


def test_trust_is_full_without_examples_and_falls_with_disagreement():
    assert trust_names(torch.zeros(0, 2), torch.zeros(0, 2), 0.5).tolist() == [1, 1]
    # Five examples that fit 0, and the one imagined that fits 0.5.
    assert trust_names(torch.zeros(5, 1), torch.ones(5, 1), 0.5).item() == pytest.approx(1 / 6)


def typed(axis, count):
    """Mentions of the type along `axis`. All of a parent's mentions also share axis 9."""
    return near([axis], count, 0.05) + 0.9 * near([9], count, 0.1)


def fit_typed(examples, targets, names, exhaustive=False, memory=None):
    axes = [0, 1, 2, 3, 9]
    reference = torch.cat([typed(axis, 40)[:, 1] for axis in range(4)])
    types = Types(list("abcdP"), torch.eye(WIDTH)[axes], t([1.0, 1, 1, 1, 4]), reference)
    examples = mentions(examples, read=True)
    evidence = Evidence(
        memory or examples.take([]),
        examples,
        t(targets, dtype=torch.long),
        names,
        (None, None),
        exhaustive,
        types=types,
        encoder_knows_types=True,
    )
    return fast.fit_split("P", ("a", "b"), evidence, "any")


@pytest.mark.parametrize(
    ("shots", "names"), [(0, (0, 1)), (3, (0, 1)), (3, None), (3, (20, 21))], ids=str
)
def test_a_type_model_needs_no_text_to_answer_none_of_these(shots, names):
    examples = torch.cat([typed(0, shots), typed(1, shots)])
    fitted = fit_typed(examples, [0] * shots + [1] * shots, names and names_along(*names))
    assert [answers(fitted, typed(axis, 9)) for axis in range(4)] == [{0}, {1}, {2}, {2}]


def test_the_likeliest_types_come_first():
    types = Types(list("abc"), torch.eye(3), torch.ones(3), torch.zeros(0, 3))
    assert types.likeliest(t([[0.0, 1, 2], [0, 0, 1]]), 2) == ["c", "b"]


def beside(axis, count):
    """Mentions of one type, after the word along `axis`."""
    vectors = typed(0, count)
    vectors[:, 3, axis] += 1
    return vectors


def test_labels_that_only_the_neighbours_decide_are_learned():
    examples = torch.cat([beside(5, 5), beside(6, 5)])
    fitted = fit_typed(examples, [0] * 5 + [1] * 5, None, exhaustive=True)
    assert [answers(fitted, beside(axis, 20)) for axis in (5, 6)] == [{0}, {1}]
    assert fitted.right_when_left_out == {"a": 5, "b": 5}


def test_labels_that_nothing_decides_get_low_scores():
    """The names and the examples' types both point somewhere, and held-out examples deny it."""
    examples = torch.cat([typed(axis, 5) for axis in (0, 1, 0, 1)])
    fitted = fit_typed(examples, [0] * 10 + [1] * 10, names_along(0, 1), exhaustive=True)
    assert fitted.split(typed(0, 20)).amax(dim=1).mean() < 0.62


def test_many_bare_names_of_a_label_do_not_cost_it_its_mentions_in_text():
    """Axis 7 is what bare names share. The probes lie between the labels, nearer to the first."""
    bare = typed(2, 60) + near([7], 60, 0)
    bare[:, 3] = 0
    examples, targets = torch.cat([typed(0, 5), typed(1, 5)]), [0] * 5 + [1] * 5
    fitted = fit_typed(torch.cat([examples, bare]), targets + [0] * 60, None, exhaustive=True)
    assert answers(fitted, typed(0, 20).lerp(typed(1, 20), 0.4)) == {0}
