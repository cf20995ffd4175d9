"""With the default model, sentences that any reader would get right. All are model-written."""

import pytest
import spacy

from spacy_c2f import add_names, explain, refine
from tests.test_type_models import labels, mark, ruled

EXAMPLES = {
    "airline": ["Qantas", "Air India", "Icelandair", "JetBlue", "Aer Lingus"],
    "bank": ["Barclays", "Commerzbank", "Wells Fargo", "Nordea", "Banco Santander"],
    "athlete": ["Usain Bolt", "Rafael Nadal", "Simone Biles", "Mo Farah", "Lionel Messi"],
    "politician": ["Tony Blair", "Nancy Pelosi", "Olaf Scholz", "Shinzo Abe", "Helen Clark"],
    "scientist": ["Marie Curie", "Niels Bohr", "Jane Goodall", "Max Planck", "Lise Meitner"],
    "city": ["Lyon", "Osaka", "Chicago", "Nairobi", "Hamburg"],
    "state": ["Ohio", "Oregon", "Bavaria", "Queensland", "Kerala"],
}
FRAMES = {
    "ORG": ["{} published its results.", "He works for {}.", "{} has a new boss."],
    "PERSON": ["{} spoke on Monday.", "A book about {} is out.", "We met {} once."],
    "GPE": ["She grew up in {}.", "{} had a wet spring.", "They moved to {}."],
}
PARENTS = ["ORG"] * 2 + ["PERSON"] * 3 + ["GPE"] * 2
OTHERS = {
    "ORG": ["easyJet", "Lufthansa", "Citigroup Inc.", "Boeing", "Greenpeace", "Zorvane", "Delta"],
    "PERSON": ["Emmanuel Macron", "Michael Jordan", "Albert Einstein", "Oriel Vantongeren"],
    "GPE": ["Washington", "Nebraska", "Marseille"],
}


@pytest.fixture(scope="module")
def nlp(tmp_path_factory):
    names, examples = {parent: list(own) for parent, own in OTHERS.items()}, []
    for (label, listed), parent in zip(EXAMPLES.items(), PARENTS, strict=True):
        names[parent] += listed
        examples += [mark(f, n, label) for f, n in zip(FRAMES[parent] * 2, listed, strict=False)]
    refine(fitted := ruled(**names), examples)
    fitted.to_disk(folder := tmp_path_factory.mktemp("refined"))
    return spacy.load(folder)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She left easyJet last year.", ["airline"]),
        ("Citigroup Inc. moved offices.", ["bank"]),
        ("It snowed in Nebraska and rained in Marseille.", ["state", "city"]),
        ("Emmanuel Macron was shown around a physics laboratory.", ["politician"]),
        ("Albert Einstein went to a football match.", ["scientist"]),
        ("Lufthansa borrowed a billion euros from Barclays.", ["airline", "bank"]),
        ("Boeing delivered forty jets to Lufthansa.", ["ORG", "airline"]),
        ("Greenpeace blocked the runway.", ["ORG"]),
    ],
)
def test_a_famous_name_keeps_its_type(nlp, text, expected):
    assert labels(nlp, text) == expected


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Zorvane cancelled all its flights to Spain.", "airline"),
        ("Zorvane raised its mortgage rates.", "bank"),
        ("Oriel Vantongeren won the marathon in record time.", "athlete"),
        ("Oriel Vantongeren lost her seat in parliament.", "politician"),
    ],
)
def test_an_unknown_name_takes_its_type_from_the_sentence(nlp, text, label):
    assert labels(nlp, text) == [label]


def test_a_plain_statement_beats_the_table(nlp):
    assert labels(nlp, "They farm in the state of Washington.") == ["state"]
    assert labels(nlp, "Michael Jordan was late.") == ["athlete"]
    assert labels(nlp, "Michael Jordan, a professor of statistics, was late.") != ["athlete"]
    assert labels(nlp, "Delta, a small savings bank, closed a branch.") == ["bank"]


def test_explain_says_what_decided(nlp):
    known = explain(nlp, nlp("She left easyJet last year.").ents[0])
    assert known.decided_by == "table"
    assert "airline" in " ".join(known.sense)
    for text in ("Zorvane raised its rates.", "Delta, a small savings bank, closed a branch."):
        unknown = explain(nlp, nlp(text).ents[0])
        assert (unknown.decided_by, unknown.sense) == ("sentence", [])


def test_a_known_name_beats_the_table_and_a_statement(nlp):
    changed = spacy.load(nlp.path)
    add_names(changed, {"bank": ["easyJet"]})
    (entity,) = changed("The airline easyJet flies to Spain.").ents
    assert (entity.label_, explain(changed, entity).decided_by) == ("bank", "known name")


def test_a_label_with_only_a_name_means_each_of_its_parts_and_beats_a_catch_all():
    nlp = ruled(LOC=["Paris", "Kenya", "Ohio", "the Danube", "the Sahara"])
    refine(nlp, labels={"labels": ["country/city/state", "river", "other"]}, parent="LOC")
    found = labels(nlp, "From Paris she went to Kenya and Ohio, and then saw the Danube.")
    assert found == ["country/city/state"] * 3 + ["river"]


def test_examples_of_none_of_these_take_their_kind_out_of_a_label():
    singers = ["Bob Dylan", "Aretha Franklin", "Bruce Springsteen", "Nina Simone", "Ed Sheeran"]
    actors = ["Judi Dench", "Tom Hanks", "Meryl Streep", "Al Pacino", "Helen Mirren"]
    asked = ["Anthony Hopkins", "Glenn Close", "Dustin Hoffman", "Jodie Foster", "Eric Clapton"]
    text = " ".join(f"We met {name} once." for name in asked)
    groups, found = {"artist": singers, "athlete": EXAMPLES["athlete"]}, []
    for more in ({}, {"PERSON": actors}):
        nlp = ruled(PERSON=[*singers, *actors, *asked, *EXAMPLES["athlete"]])
        marked = [(name, label) for label, names in (groups | more).items() for name in names]
        frames = FRAMES["PERSON"] * 5
        refine(nlp, [mark(frame, *pair) for frame, pair in zip(frames, marked, strict=False)])
        found.append(labels(nlp, text))
    before, (*of_actors, of_singer) = found
    assert (before, of_singer) == (["artist"] * 5, "artist")
    assert of_actors.count("PERSON") >= 3


def test_a_company_and_its_bank_keep_their_own_labels():
    nlp = ruled(ORG=["Tesco Bank", "Tesco"])
    shops = ["Walmart", "Aldi", "Lidl", "Carrefour", "Costco"]
    marked = [(n, "bank") for n in EXAMPLES["bank"]] + [(n, "retailer") for n in shops]
    examples = [mark(f, *pair) for f, pair in zip(FRAMES["ORG"] * 4, marked, strict=False)]
    refine(nlp, examples, parent="ORG")
    text = "Tesco Bank cut its savings rate. The supermarket chain Tesco opened ten stores."
    assert labels(nlp, text) == ["bank", "retailer"]
