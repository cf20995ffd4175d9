import numpy as np
import pytest

from spacy_c2f.model.tags import TagSet, touching_odds


def test_strict_tags_take_the_best_legal_path():
    # Token by token this is O, I-X. B-X, I-X sums to -1.1, and O, O to -3.4.
    scores = np.array([[-0.4, -1.0, -5.0], [-3.0, -4.0, -0.1]])
    assert TagSet.bio(["X"]).decode(scores) == [(0, 2, "X")]


@pytest.mark.parametrize(
    "path",
    ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X L-X U-X O U-Y", "B-X E-X S-X O S-Y"],
)
def test_checkpoints_are_read_in_any_scheme(path):
    tags = sorted(set(path.split()))
    scores = np.eye(len(tags))[[tags.index(tag) for tag in path.split()]]
    assert TagSet(tags, strict=False).decode(scores) == [(0, 2, "X"), (2, 3, "X"), (4, 5, "Y")]


def test_plain_tags_keep_their_hyphens():
    tags = TagSet(["O", "person-actor"], strict=False)
    assert tags.decode(np.eye(2)[[1, 1, 0]]) == [(0, 2, "person-actor")]


@pytest.mark.parametrize(
    ("path", "others", "strict"),
    [
        ("B-X I-X O B-X", "", True),
        ("I-X I-X O I-X", "B-X", False),
        ("B-X I-X O I-X", "", False),
        ("O O", "B-X I-X", False),
        ("B-X L-X O", "I-X U-X", False),
    ],
)
def test_only_a_checkpoint_that_shows_iob2_is_held_to_it(path, others, strict):
    tags = sorted({*path.split(), *others.split()})
    scores = np.eye(len(tags))[[tags.index(tag) for tag in path.split()]]
    assert TagSet(tags, strict=False).looks_strict(scores) is strict


def test_an_entity_that_touches_another_needs_more_evidence():
    tags = ["O", "B-X", "I-X", "B-Y", "I-Y"]
    same = np.array([[-9, 0, -9, -9, -9], [-9, 0, -2, -9, -9]])
    other = np.array([[-9, 0, -9, -9, -9], [-9, -9, -2, 0, -9]])
    for touching, first, second in [
        ((-1, -1), [(0, 1, "X"), (1, 2, "X")], [(0, 1, "X"), (1, 2, "Y")]),
        ((-3, -1), [(0, 2, "X")], [(0, 1, "X"), (1, 2, "Y")]),
        ((-1, -3), [(0, 1, "X"), (1, 2, "X")], [(0, 2, "X")]),
    ]:
        assert TagSet(tags, True, touching).decode(same) == first
        assert TagSet(tags, True, touching).decode(other) == second


def test_touching_odds_are_counted_in_the_training_data():
    texts = ["B-X I-X I-X I-X B-X O", "B-X B-Y", "B-Y I-Y -", "- B-X", "O B-Y"]
    # After a token of an entity: 1 of its label, 4 that go on, 1 of another label, and 4 ends.
    assert np.exp(touching_odds([t.split() for t in texts])) == pytest.approx([2 / 5, 2 / 5])
    assert touching_odds([["B-X", "B-X", "B-Y", "B-X", "B-Y"]]) == (0, 0)


@pytest.mark.parametrize(
    ("cost", "entities"),
    [(0, [(0, 1, "X"), (1, 3, "Y")]), (-1, [(0, 1, "X"), (1, 3, "Y")]), (-3, [(0, 3, "Y")])],
)
def test_io_tags_join_fragments_unless_the_evidence_outweighs_the_cost(cost, entities):
    # The first token prefers X by 2. The last entity touches none, and pays nothing.
    scores = np.array([[-9, 0, -2], [-9, -2, 0], [-9, -2, 0], [0, -9, -9], [-0.5, 0, -9]])
    assert TagSet.io(["X", "Y"], (0, cost)).decode(scores) == [*entities, (4, 5, "X")]


def test_a_joined_entity_is_only_as_certain_as_its_own_label():
    probabilities = np.array([[0.0, 0.9, 0.1], [0.0, 0.2, 0.8]])
    assert TagSet.io(["X", "Y"]).certainty(probabilities, "X") == pytest.approx(0.55)
    assert TagSet(["O", "B-X", "B-Y"], True).certainty(probabilities, "X") == pytest.approx(0.85)
