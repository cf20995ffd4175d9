"""Made the pipelines in this folder, and their answers. Do not run it with newer code.

It ran in ../v1, with the code that first wrote format version 2. The encoder there is random and
the corpus is made up.
"""

import json
import tempfile
from pathlib import Path

import spacy

import spacy_c2f
from tests import toy
from tests.releases.test_pipelines import answer

# A loaded encoder remembers the temporary folder that it was unpacked in.
tempfile.tempdir = "."

ENCODER = "encoder"
TEXTS = [
    *toy.texts(toy.KINDS, 4, 9),
    "Aldan College teaches law.",
    "Borix Bank lends much money. Borix Bank bought new jets.",
]
SPLIT = toy.sentences(["airline", "bank"], 5)
NAMES = {"bank": ["Aldan College"]}


def save(name, nlp):
    """In float32, so that the answers hold on any processor."""
    nlp.to_disk(name)
    spacy_c2f.load(name, precision="float32").to_disk(name)
    lines = ",\n".join(json.dumps(answer(doc)) for doc in spacy.load(name).pipe(TEXTS))
    Path(f"{name}.json").write_text(f"[\n{lines}\n]\n")


shared = spacy.load("coarse")
spacy_c2f.refine(shared, SPLIT, use_names=False, texts=toy.texts(toy.KINDS, 30, 3))
save("../v2/fast-shared", shared)

ruled = spacy.blank("en")
ruled.add_pipe("entity_ruler").add_patterns(
    [
        {"label": parent, "pattern": [{"IS_TITLE": True}, {"TEXT": suffix}]}
        for parent, suffix, _ in toy.KINDS.values()
    ]
)
spacy_c2f.refine(ruled, SPLIT, encoder=ENCODER, name_model=ENCODER, names=NAMES)
save("../v2/known-names", ruled)
