"""Made the pipelines in this folder, and their answers. Do not run it with newer code.

It ran in ../v1, with the code that first wrote format version 3. The encoder there is random and
the corpus is made up.
"""

import json
import shutil
import tempfile
from pathlib import Path

import spacy

import spacy_c2f
from spacy_c2f.models import name_reader
from tests import toy
from tests.recipes.test_terms import train_toy_head
from tests.releases.test_pipelines import answer

# No absolute path may be saved.
tempfile.tempdir = "."
name_reader.os = type("os", (), {"path": type("path", (), {"isdir": lambda _: False})})

TEXTS = [
    *toy.texts(toy.KINDS, 4, 9),
    *toy.texts(["airline"], 2),
    "Aldan College teaches law.",
    "Borix Bank lends much money. Borix Bank bought new jets.",
]


def ruled():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [
            {"label": parent, "pattern": [{"IS_TITLE": True}, {"TEXT": suffix}]}
            for parent, suffix, _ in toy.KINDS.values()
        ]
    )
    return nlp


def save(name, nlp):
    """In float32, so that the answers hold on any processor."""
    nlp.to_disk(name)
    spacy_c2f.load(name, precision="float32").to_disk(name)
    lines = ",\n".join(json.dumps(answer(doc)) for doc in spacy.load(name).pipe(TEXTS))
    Path(f"{name}.json").write_text(f"[\n{lines}\n]\n")


split, names = toy.sentences(["airline", "bank"], 5), {"bank": ["Aldan College"]}
spacy_c2f.refine(nlp := ruled(), split, encoder="encoder", name_model="encoder", names=names)
save("../v3/known-names", nlp)

(scratch := Path("scratch")).mkdir()
types, things = train_toy_head(scratch, "encoder"), toy.marked_things(3, things={"jets": "plane"})
spacy_c2f.refine(nlp := ruled(), things, encoder=types, names={"plane": ["a flight"]})
save("../v3/terms", nlp)
shutil.rmtree(scratch)
