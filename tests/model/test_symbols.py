import pytest

from spacy_c2f import load
from spacy_c2f.model.symbols import entity_within


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("🎉 Siemens", "Siemens"),
        ("❤ \ufe0f Air ✈ France 👍 🏽", "Air ✈ France"),
        ("★ Siemens ®", "Siemens"),
        ("👩 \u200d 💻", None),
        ("→", None),
        ("•", None),
        ("|", None),
        ("C + +", "C + +"),
        ("C #", "C #"),
        ("$ $", "$ $"),
        ("90 °", "90 °"),
        ("★ ★ ☆", "★ ★ ☆"),
        ("किताब", "किताब"),
    ],
)
def test_pictures_are_cut_from_the_ends_and_amounts_stay(tagged, expected):
    part = entity_within(tagged.split(" "))
    assert (part and " ".join(tagged.split(" ")[part])) == expected


@pytest.mark.parametrize(
    ("tag", "expected"), [("B-ORG", ["Aldan", "Air"]), ("I-ORG", ["Aldan Air"])]
)
def test_a_checkpoint_that_tags_every_token_gives_no_emoji(checkpoint, tag, expected):
    nlp = load(checkpoint)
    model = nlp.get_pipe("c2f_coarse").model
    model.head.bias.data[model.tags.tags.index(tag)] += 100
    found = nlp("🎉🎉 Aldan Air 👩\u200d💻").ents
    assert [entity.text for entity in found] == expected
