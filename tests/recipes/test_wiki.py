"""The corpus builder, on made-up passages."""

import json
import re

import pytest

from recipes.wiki.__main__ import build
from recipes.wiki.corpus import read_corpus
from recipes.wiki.definitions import Taxonomy
from recipes.wiki.exclusion import Excluded
from recipes.wiki.passages import Page
from recipes.wiki.sources import lead_page
from recipes.wiki.statements import is_stated
from tests.recipes.open_data import write_open_data


@pytest.mark.parametrize(
    ("sentence", "types"),
    [
        ("X is a German rock band formed in 1990 .", {"rock band", "band", "organization"}),
        ("X is a radio station in Ohio .", {"radio station", "media outlet", "organization"}),
        ("X is a station in Ohio .", {"station", "facility"}),
        ("X is a film and music festival .", {"music festival", "festival", "event"}),
        ("X ( born 1950 ) is a producer .", {"producer", "filmmaker", "artist", "person"}),
        ("X is a producer of tin .", {"tin producer", "producer", "company", "organization"}),
        ("X was the ninth edition of the race .", {"race", "sports event", "event"}),
    ],
)
def test_a_definition_gives_its_types_and_the_broader_ones(sentence, types):
    _, *found = Taxonomy().define(Page(["X"], [sentence]))
    assert {name for names in found for name in names} == types


@pytest.mark.parametrize(
    ("predicate", "narrower"),
    [
        ("a Thai oil and gas company", ["oil company", "gas company"]),
        ("a multinational insurance holding corporation", ["insurance company"]),
        ("a manufacturer of cars and trucks", ["car manufacturer", "truck manufacturer"]),
        ("a Japanese company that makes cameras", ["camera company"]),
    ],
)
def test_a_company_is_typed_by_its_trade(predicate, narrower):
    assert Taxonomy().define(Page(["Y"], [f"Y is {predicate} ."])).narrower == narrower


@pytest.mark.parametrize(
    ("sentences", "root"),
    [
        (["Orla Venn is a writer , producer and director ."], "person"),
        (["Orla Venn was a frigate .", "She sank ."], "product"),
    ],
)
def test_the_nouns_decide_whether_a_subject_is_a_person(sentences, root):
    assert Taxonomy().define(Page(["Orla Venn"], sentences)).broader[-1] == root


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('"Welsh actor', "Orla Venn is a Welsh actor ."),
        ("This article is about the poet. For the ship, see", "Orla Venn is a poet ."),
        ("Venn,1990.jpg ORLA VENN is a poet. She writes.", "Orla Venn is a poet ."),
        ("For other people, see Venn.", "Orla Venn ."),
    ],
)
def test_a_lead_is_read_past_its_notes_and_captions(text, first):
    assert lead_page("Orla Venn", text).sentences[0] == first


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("They met the poet X today", True),
        ("X , a young Welsh novelist , left", True),
        ("X is a poet", True),
        ("X met a poet", False),
        ("X , a friend of the poet , left", False),
        ("They met the person X", False),
    ],
)
def test_only_a_noun_that_applies_to_the_mention_states_its_type(sentence, expected):
    words, taxonomy = tuple(sentence.split()), Taxonomy()
    at = words.index("X")
    assert is_stated(words, at, at + 1, taxonomy.define_phrase("poet"), taxonomy) == expected


def test_mentions_come_from_leads_bodies_and_links_but_from_no_measured_sentence(tmp_path):
    corpus = read_corpus(write_open_data(tmp_path), Excluded([tmp_path / "measured"]))
    assert "Zembla has ports ." in {" ".join(own.words) for own in corpus.leads}
    assert {
        (" ".join(words), *words[start:end], *corpus.definitions[page].nouns)
        for words, mentions in corpus.bodies
        for start, end, page in mentions
    } == {("Rain fell on Zembla .", "Zembla", "city"), ("We flew AA .", "AA", "airline")}


def test_a_name_has_another_type_only_where_the_text_can_tell(tmp_path):
    build(write_open_data(tmp_path), tmp_path / "out.jsonl", count=1500)
    records = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    spans = [(r["text"][s["start"] : s["end"]], s["label"]) for r in records for s in r["spans"]]
    assert ("fever", "symptom/medical condition") in spans
    banks = {label for name, label in spans if re.fullmatch(r"\w+ Bank", name)}
    others = {label for label in banks if "bank/" not in label}
    assert others and all(label.endswith("/(stated)") for label in others)
