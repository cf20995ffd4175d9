"""The shipped type models, on made-up sentences. They download their sentence models."""

import pytest
import spacy
import torch

from spacy_c2f import add_names, explain, refine
from spacy_c2f.data.records import Entity, Record
from spacy_c2f.model import type_model
from spacy_c2f.model.encoder import Encoder, EncoderSettings
from spacy_c2f.model.memory import LAST, same_mentions
from spacy_c2f.model.mentions import encode_mentions
from spacy_c2f.training.upstream import Upstream

AIRLINE = ["{} cancelled forty flights.", "We flew home with {}.", "{} ordered twelve new jets."]
BANK = ["{} raised its mortgage rates.", "She opened an account at {}.", "{} approved the loan."]


def mark(frame, name, label):
    start = frame.index("{}")
    return frame.format(name), {"entities": [(start, start + len(name), label)]}


def ruled(lang="en", **names):
    nlp = spacy.blank(lang)
    patterns = [{"label": label, "pattern": name} for label, own in names.items() for name in own]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    return nlp


def labels(nlp, text):
    return [ent.label_ for ent in nlp(text).ents]


def test_no_shipped_file_is_above_15_megabytes():
    assert 1e6 < max(file.stat().st_size for file in type_model.SHIPPED.glob("*/*")) <= 15e6


def test_examples_that_repeat_one_name_carry_over_and_other_kinds_stay_coarse():
    nlp = ruled(ORG=["Ryanair", "HSBC", "Finnair", "Rabobank", "NASA", "Yale", "Greenpeace"])
    examples = [mark(frame, "Ryanair", "airline") for frame in AIRLINE]
    refine(nlp, examples + [mark(frame, "HSBC", "bank") for frame in BANK])
    assert nlp.get_pipe("c2f_refine").encoder.source == type_model.ENGLISH
    assert labels(nlp, "Finnair hired more pilots.") == ["airline"]
    assert labels(nlp, "Rabobank lends to farmers.") == ["bank"]
    assert labels(nlp, "NASA delayed the flight.") == ["ORG"]
    assert labels(nlp, "Yale admits few students. Greenpeace protested.") == ["ORG", "ORG"]
    assert "university" in " ".join(explain(nlp, nlp("She studied at Yale.").ents[0]).types)


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "Talks between the US and Japan moved from Oslo to Texas."),
        ("de", "Gespräche zwischen Frankreich und Japan gehen von Oslo nach Texas."),
    ],
)
def test_places_need_neither_text_nor_exhaustive(lang, text):
    nlp = ruled(lang, GPE=["US", "Frankreich", "Japan", "Oslo", "Texas"])
    refine(nlp, labels={"labels": ["country", "city", "state"]}, parent="GPE")
    assert labels(nlp, text) == ["country", "country", "city", "state"]


@pytest.mark.parametrize("strays", [2, 4])
def test_a_stray_prediction_gives_a_label_no_parent(strays):
    companies = ["Toyota", "Nokia", "Siemens", "Nestlé", "Boeing"]
    nlp = ruled(ORG=companies[strays:], GPE=[*companies[:strays], "China"])
    summary = refine(nlp, [mark("{} reported higher profits.", n, "company") for n in companies])
    assert summary.labels["company"].parents == ("ORG",)
    assert any("company GPE" in note for note in summary.notes)
    assert labels(nlp, "China reported higher profits.") == ["GPE"]


CITIES = ["Paris", "Rome", "Oslo", "Cairo", "Lima", "Tokyo", "Dublin", "Vienna", "Madrid", "Berlin"]
TRIPS = [
    "I flew from {0} to {1}.",
    "Book a train to {1} from {0}.",
    "We drove from {0} to {1} overnight.",
    "She needs a ticket to {1}, departing from {0}.",
    "The ferry from {0} sails to {1} daily.",
]


def trips(roles):
    pairs = []
    for number, frame in enumerate(TRIPS):
        cities = CITIES[2 * number : 2 * number + 2]
        text, marks = frame.format(*cities), zip(cities, roles(number), strict=True)
        pairs.append(
            (text, {"entities": [(text.index(c), text.index(c) + len(c), r) for c, r in marks]})
        )
    return pairs


def test_labels_that_only_the_context_decides_are_learned():
    nlp = ruled(GPE=[*CITIES, "Lisbon", "Prague"])
    refine(nlp, trips(lambda _: ("origin", "destination")))
    assert labels(nlp, "They walked from Lisbon to Prague.") == ["origin", "destination"]
    assert labels(nlp, "A flight to Lisbon from Prague was late.") == ["destination", "origin"]


def test_labels_that_nothing_decides_are_flagged_and_score_low():
    nlp = ruled(GPE=[*CITIES, "Lisbon", "Prague"])
    examples = trips(lambda number: ("red", "blue") if number % 2 else ("blue", "red"))
    (note,) = refine(nlp, examples, exhaustive=True).notes
    assert "little better than chance for" in note
    assert all(ent._.c2f_score < 0.7 for ent in nlp("They walked from Lisbon to Prague.").ents)


def test_a_labels_name_adds_the_parent_that_few_of_its_examples_show():
    places = ["Bremen", "Hamburg", "Stuttgart", "Munich"]
    nlp = ruled(GPE=places, ORG=["Arsenal", "Real Madrid"])
    examples = [mark("They travel to {}.", name, "sports_team") for name in [*places, "Arsenal"]]
    assert refine(nlp, examples).labels["sports_team"].parents == ("GPE", "ORG")


@pytest.mark.parametrize(("others", "parents"), [([], ("GPE",)), (["HSBC"], ("GPE", "ORG"))])
def test_a_labels_name_adds_a_parent_that_no_example_shows_if_that_is_split(others, parents):
    places = ["Bremen", "Hamburg", "Stuttgart", "Munich"]
    nlp = ruled(GPE=places, ORG=["HSBC", "Real Madrid"])
    examples = [mark("They travel to {}.", name, "sports_team") for name in places]
    examples += [mark(frame, name, "bank") for name in others for frame in BANK]
    assert sorted(refine(nlp, examples).labels["sports_team"].parents) == list(parents)
    add_names(nlp, {"sports_team": ["Real Madrid"]})
    assert labels(nlp, "Real Madrid won the cup.") == ["sports_team" if others else "ORG"]


def test_a_name_in_the_kept_examples_keeps_its_label_until_a_sentence_states_another(tmp_path):
    nlp = ruled(ORG=["Air France", "Barclays", "Zorvane", "HSBC"])
    examples = [
        mark(f, n, "airline") for f, n in zip(AIRLINE, ["Air France", "Zorvane"], strict=False)
    ]
    examples += [mark(f, n, "bank") for f, n in zip(BANK, ["Barclays", "HSBC"], strict=False)]
    refine(nlp, examples, keep_examples=True)
    nlp.to_disk(tmp_path)
    text = "Zorvane raised its mortgage rates."
    assert labels(spacy.load(tmp_path), text) == ["airline"]
    assert explain(nlp, nlp(text).ents[0]).decided_by == "example"
    assert labels(nlp, "Zorvane, a small savings bank, raised its mortgage rates.") == ["bank"]
    nlp.get_pipe("c2f_refine").configure("one_label_per_name", False)
    assert labels(nlp, text) == ["bank"]


def test_a_mention_is_recognised_in_another_precision_and_told_from_a_similar_one():
    names = ["Orla Venn", "Orla Vann", "Aldan Air", "Bodan Air", "type 1 flu", "type 2 flu"]
    spans = [spacy.blank("en")(f"They mentioned {name} today.")[2:-2] for name in names]
    encoders = (
        Encoder(None, EncoderSettings(precision=own)).pretrained(type_model.ENGLISH, frozen=True)
        for own in ("float32", "int8")
    )
    exact, rounded = (encode_mentions(own, spans)[:, LAST] for own in encoders)
    assert same_mentions(exact, rounded).equal(torch.eye(len(names), dtype=torch.bool))


def test_the_text_is_read_only_until_each_parent_has_enough_mentions(monkeypatch):
    nlp, tagged, tag = ruled(ORG=["Ryanair", "HSBC"], GPE=["Oslo"]), [], Upstream.tag
    monkeypatch.setattr(Upstream, "tag", lambda own, texts: tagged.extend(texts) or tag(own, texts))
    filler = " And so it went on." * 10
    texts = [
        f"Ryanair left {'Oslo' if n % 9 == 0 else 'town'} at {n}.{filler}" for n in range(3000)
    ]
    refine(nlp, [mark(frame, "HSBC", "bank") for frame in BANK], texts=texts)
    memory = nlp.get_pipe("c2f_refine").memory.prototypes
    assert len(memory["ORG"]) == memory["ORG"].counts.sum() == 400
    assert len(memory["GPE"]) > 20
    assert len(tagged) < 600


def test_checked_rows_that_fit_no_label_leave_a_label_its_mentions():
    others = ["Boeing", "Airbus", "Heathrow", "Maersk", "Amtrak", "Nokia", "Embraer", "Expedia"]
    airlines = zip(AIRLINE, ["Ryanair", "Qantas", "KLM"], strict=True)
    examples = [mark(frame, name, "airline") for frame, name in airlines]
    for name, frame in zip(others, AIRLINE * 3, strict=False):
        text, marks = mark(frame, name, "ORG")
        entities = (Entity(*marks["entities"][0]),)
        examples.append(Record(text, entities, complete=False, sampled=entities))
    refine(nlp := ruled(ORG=[*others, "Ryanair", "Finnair"]), examples)
    assert labels(nlp, "Finnair hired more pilots.") == ["airline"]
    about = explain(nlp, nlp("Finnair opened a route.").ents[0])
    assert about.runners_up.get("airline", about.score) > 1 / 3
