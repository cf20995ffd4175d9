"""The name table's recipe, on made-up data."""

import bz2
import shutil

import pytest
import spacy
import typer

from recipes.names.__main__ import from_dump, from_list, from_open_data
from recipes.names.forms import Shortener, defined_names
from recipes.names.subjects import find_subjects
from recipes.names.wiki import read_open_data
from recipes.wiki.exclusion import Excluded
from spacy_c2f import C2FError, explain, refine
from spacy_c2f.model.name_table.knowledge import Knowledge
from spacy_c2f.model.name_table.table import Form
from spacy_c2f.tools.train_types import train_types
from tests import toy
from tests.recipes.open_data import write_open_data


def build_toy_table(folder, encoder):
    """A type model with a name table, in `folder / "types"`."""
    names = {"athlete": "sprinter", "school": "college"}
    pairs = [
        (text, {"entities": [(start, end, names.get(kind, kind))]})
        for text, marks in toy.sentences(toy.KINDS, 40)
        for start, end, kind in marks["entities"]
    ]
    mentions = toy.write_jsonl(folder / "mentions.jsonl", pairs)
    train_types(mentions, folder / "types", encoder=encoder, rank=2, epochs=10)
    from_open_data(write_open_data(folder / "data"), folder / "types", trials=600)
    return folder / "types"


@pytest.fixture(scope="module")
def types(tmp_path_factory, bert):
    return build_toy_table(tmp_path_factory.mktemp("table"), bert)


def known(folder, *names):
    found = Knowledge.find(folder).table.look_up(names, [""] * len(names))
    return [name for name, own in zip(names, found.is_sense, strict=True) if own.any()]


def test_each_source_gives_its_names(tmp_path):
    subjects = find_subjects(read_open_data(write_open_data(tmp_path)), Excluded([]), 1000)
    found = {(name, form, own.root) for own in subjects for name, form in own.names.items()}
    assert found >= {
        ("Zembla", Form.TITLE, "place"),
        ("Zembla", Form.QUALIFIED, "organization"),
        ("ARU", Form.ACRONYM, "organization"),
        ("Bluetail", Form.ALIAS, "organization"),
        ("Detusa", Form.SURNAME, "person"),
        ("Milkhall", Form.LISTED, "organization"),
        ("Norvik", Form.SHORT, "organization"),
        ("Orla Venn", Form.MENTIONED, ""),
    }
    fames = [own.fame for own in subjects]
    assert fames == sorted(fames, reverse=True) and fames[0] > fames[-1]


def test_a_definition_gives_its_other_names():
    sentence = "The Aldan Rail Union ( ARU ) , also known as Railmen , is a union in Zembla ."
    assert [name for name, _ in defined_names(sentence)] == ["Aldan Rail Union", "Railmen", "ARU"]


def test_a_short_form_drops_only_words_that_many_names_have():
    shorten = Shortener(f"Name{number} Town F.C." for number in range(50))
    found = {name for name, _ in shorten("Zembla Hotspur Town F.C.", is_famous=False)}
    assert found == {"Zembla Hotspur", "Zembla Hotspur Town"}


def test_a_saved_pipeline_carries_the_table(types, ruled, tmp_path):
    folder = shutil.copytree(types, tmp_path / "types")
    refine(ruled, toy.sentences(["airline", "bank"], 5), encoder=folder)
    texts = toy.texts(["airline", "bank"], 10, seed=3)
    expected = toy.answers(ruled, texts)
    ruled.to_disk(tmp_path / "refined")
    shutil.rmtree(folder)
    loaded = spacy.load(tmp_path / "refined")
    assert toy.answers(loaded, texts) == toy.up_to_rounding(expected)
    assert explain(loaded, loaded(texts[0]).ents[0]).decided_by in ("table", "sentence")
    loaded.get_pipe("c2f_refine").encoder.knowledge = None
    assert toy.answers(loaded, texts) != toy.up_to_rounding(expected)


def test_a_list_joins_the_table_and_earlier_fits_cannot_mix_with_it(types, ruled, tmp_path):
    (tmp_path / "own.csv").write_text("name,label\nQuorl Holdings Ltd,airline/company\n")
    from_list(tmp_path / "own.csv", tmp_path / "own", model=str(types))
    assert known(types, "Quorl Holdings", "Zembla") == ["Zembla"]
    assert known(tmp_path / "own", "Quorl Holdings", "Zembla") == ["Quorl Holdings", "Zembla"]
    refine(ruled, toy.sentences(["airline", "bank"], 3), encoder=types)
    with pytest.raises(C2FError, match="other models"):
        refine(ruled, toy.sentences(["school"], 3), encoder=tmp_path / "own", add=True)
    with pytest.raises(typer.BadParameter, match="is in use"):
        from_list(tmp_path / "own.csv", tmp_path / "own", model=str(types))


def test_a_dump_replaces_the_table(types, tmp_path):
    page = "<page><title>{}</title><ns>0</ns>{}<revision><text>{}</text></revision></page>"
    pages = [
        page.format("Quorl", "", "'''Quorl''' is a [[bank]] in the north."),
        page.format("Old Quorl", '<redirect title="Quorl"/>', "#REDIRECT [[Quorl]]"),
    ]
    dump = f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">{"".join(pages)}'
    (tmp_path / "dump.xml.bz2").write_bytes(bz2.compress(f"{dump}</mediawiki>".encode()))
    from_dump(tmp_path / "dump.xml.bz2", tmp_path / "whole", model=str(types))
    assert known(tmp_path / "whole", "Quorl", "Old Quorl", "Zembla") == ["Quorl", "Old Quorl"]
