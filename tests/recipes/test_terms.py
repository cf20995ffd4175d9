"""The term head's recipe, on made-up passages and a made-up WordNet."""

import gzip
import json
import shutil

import pytest
import spacy
from spacy.language import Language

from recipes.terms.__main__ import train
from recipes.terms.marking import Marker
from recipes.terms.wordnet import WordNet
from recipes.wiki.definitions import Taxonomy
from recipes.wiki.passages import Page
from spacy_c2f import refine
from spacy_c2f.tools.train_types import train_types
from tests import toy

KINDS = {"plane": ["jet", "glider", "biplane", "air_liner", "bomber", "seaplane"]}
KINDS["record"] = ["album", "single", "disc", "tape", "demo", "remix"]
TAGS = {"jets": "NNS", "album": "NN", "liners": "NNS", "air": "NN", "new": "JJ", "pilots": "NNS"}


@Language.component("toy_tagger")
def toy_tagger(doc):
    for token in doc:
        token.tag_ = "NNP" if token.is_title else TAGS.get(token.text, "VB")
    return doc


def write_wordnet(folder):
    above = {noun: kind for kind, nouns in KINDS.items() for noun in nouns}
    keys = {noun: f"{number:08}" for number, noun in enumerate([*KINDS, *above])}
    links = {noun: f"001 @ {keys[above[noun]]} n 0000" if noun in above else "000" for noun in keys}
    rows = (f"{key} 06 n 01 {noun} 0 {links[noun]} | a thing to buy" for noun, key in keys.items())
    (folder / "data.noun").write_text("\n".join(["  1 The licence.", *rows]))
    (folder / "index.noun").write_text("\n".join(f"{n} n 1 0 1 0 {k}" for n, k in keys.items()))
    (folder / "data.adj").write_text("00000001 00 a 01 new 0 000 | not old")
    (folder / "noun.exc").write_text("")
    return folder


def test_names_and_terms_are_marked_with_their_types_and_without_words_that_describe(tmp_path):
    pages = [Page(["Borix"], ["Borix is a city ."])]
    marker = Marker(pages, [Taxonomy().define(pages[0])], WordNet(write_wordnet(tmp_path)))
    words = ("They", "sold", "new", "air", "liners", "in", "Borix", "to", "Cumel", "Detus")
    tags = ["PRP", "VBD", "JJ", "NN", "NNS", "IN", "NNP", "IN", "NNP", "NNP"]
    marks = marker.mark(words, tags, 0).terms
    assert {
        " ".join(words[start:end]): (term.whole, term.name, [s.types[0] for s in term.senses])
        for (start, end), term in marks.items()
    } == {
        "new air liners": (False, False, ["plane"]),
        "air liners": (True, False, ["plane"]),
        "Borix": (True, True, ["city"]),
        "Cumel Detus": (True, True, []),
    }


def train_toy_head(folder, encoder):
    """A type model with a term head, in `folder / "types"`."""
    mentions = toy.write_jsonl(folder / "mentions.jsonl", toy.sentences(toy.KINDS, 8))
    train_types(mentions, folder / "types", encoder=encoder, rank=2)
    texts = toy.texts(toy.KINDS, 60)
    passages = {f"/wiki/Page_{n}": text.replace(".", " .") for n, text in enumerate(texts)}
    (folder / "passages.json.gz").write_bytes(gzip.compress(json.dumps(passages).encode()))
    tagger = spacy.blank("en")
    tagger.add_pipe("toy_tagger")
    tagger.to_disk(folder / "tagger")
    sources = folder / "passages.json.gz", write_wordnet(folder), folder / "types"
    train(*sources, count=300, epochs=150, tagger=str(folder / "tagger"))
    return folder / "types"


def test_a_trained_head_finds_a_new_label_and_the_pipeline_needs_its_folder_no_more(
    ruled, bert, tmp_path
):
    types = train_toy_head(tmp_path, bert)
    refine(ruled, toy.marked_things(3, things={"jets": "plane"}), encoder=types)
    ruled.to_disk(tmp_path / "refined")
    shutil.rmtree(types)
    ents = spacy.load(tmp_path / "refined")("Gotus Air bought new jets. We sang live.").ents
    assert [(ent.text, ent.label_) for ent in ents] == [("Gotus Air", "ORG"), ("jets", "plane")]


def test_a_folder_without_a_type_model_is_refused(tmp_path):
    with pytest.raises(Exception, match="holds no type model"):
        train(tmp_path, tmp_path, tmp_path)
