"""The corpus builder, on made-up passages."""

import gzip
import json

import pytest

from recipes.wiki.__main__ import build
from recipes.wiki.definitions import Taxonomy
from recipes.wiki.passages import Page

PASSAGES = {
    "/wiki/Aldan_Rail_Union": "The Aldan Rail Union ( ARU ) is a trade union in Borix .",
    "/wiki/Borix": "Borix ( lit . Blue Hill ) is a city located on a river . It has two ports .",
    "/wiki/Cumel_Detus": "Cumel Detus ( born 1970 ) is a retired footballer and coach . "
    "Detus joined the ARU in 1990 . Later the Duke of Borix met Detus .",
}


@pytest.mark.parametrize(
    ("sentence", "types"),
    [
        ("X is a German rock band formed in 1990 .", {"rock band", "band", "organization"}),
        ("X is a radio station in Ohio .", {"radio station", "media outlet", "organization"}),
        ("X is a station in Ohio .", {"station", "facility"}),
        ("X is a film and music festival .", {"music festival", "festival", "event"}),
        ("X ( born 1950 ) is a producer .", {"producer", "filmmaker", "artist", "person"}),
        ("X is a producer of steel .", {"producer", "company", "organization"}),
        ("X was the ninth edition of the race .", {"race", "sports event", "event"}),
    ],
)
def test_a_definition_gives_its_types_and_the_broader_ones(sentence, types):
    _, *found = Taxonomy().define(Page(["X"], [sentence]))
    assert {name for names in found for name in names} == types


def built(folder, **options):
    (folder / "passages.json.gz").write_bytes(gzip.compress(json.dumps(PASSAGES).encode()))
    build(folder / "passages.json.gz", folder / "out.jsonl", **options)
    records = map(json.loads, (folder / "out.jsonl").read_text().splitlines())
    return {
        (record["text"][span["start"] : span["end"]].removeprefix("the "), span["label"])
        for record in records
        for span in record["spans"]
    }


def test_titles_acronyms_and_surnames_are_typed(tmp_path):
    assert built(tmp_path) == {
        ("Borix", "city/settlement/place"),
        ("ARU", "trade union/organization"),
        ("Detus", "footballer/coach/athlete/person"),
    }


def test_a_sentence_of_an_excluded_corpus_stays_out(tmp_path):
    (tmp_path / "corpus").mkdir()
    words = ["detus", "joined", "the", "aru", "in", "1990"]
    (tmp_path / "corpus" / "test.jsonl").write_text(json.dumps({"tokens": words}))
    assert {name for name, _ in built(tmp_path, exclude=[tmp_path / "corpus"])} == {
        "Borix",
        "Detus",
    }
