"""Made the pipelines here, and their answers, when format version 5 was new. Do not run it again.

It ran in ../v1, whose random encoder they use. The sentences are made up.
"""

import json
import tempfile
from pathlib import Path

import spacy

import spacy_c2f
from tests import toy
from tests.recipes.test_name_table import build_toy_table
from tests.recipes.test_terms import train_toy_head
from tests.releases.test_pipelines import answer

HERE = Path("../v5")
TEXTS = [*toy.texts(toy.KINDS, 4, 9), *toy.texts(["airline"], 2), "Aldan College teaches law."]


def save(name, examples, **options):
    """In float32, so that the answers hold on any processor."""
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [
            {"label": parent, "pattern": [{"IS_TITLE": True}, {"TEXT": end}]}
            for parent, end, _ in toy.KINDS.values()
        ]
    )
    spacy_c2f.refine(nlp, examples, texts=toy.texts(toy.KINDS, 10, 3), **options)
    nlp.to_disk(HERE / name)
    spacy_c2f.load(HERE / name, precision="float32").to_disk(HERE / name)
    lines = ",\n".join(json.dumps(answer(doc)) for doc in spacy.load(HERE / name).pipe(TEXTS))
    (HERE / f"{name}.json").write_text(f"[\n{lines}\n]\n")


own = {"encoder": "encoder", "name_model": "encoder", "names": {"bank": ["Aldan College"]}}
save("known-names", toy.sentences(["airline", "bank"], 5), **own)
with tempfile.TemporaryDirectory() as scratch:
    things = toy.marked_things(3, things={"jets": "plane"})
    save("terms", things, encoder=train_toy_head(Path(scratch), "encoder"))
with tempfile.TemporaryDirectory() as scratch:
    types = build_toy_table(Path(scratch), "encoder")
    labels = ["airline", "bank"]
    save("name-table", toy.sentences(labels, 5), encoder=types, together=labels)
