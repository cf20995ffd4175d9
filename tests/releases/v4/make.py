"""Made the pipeline in this folder, and its answers. Do not run it with newer code.

It ran in ../v1, with the code that first wrote format version 4. The encoder there is random and
the corpus is made up.
"""

import json
import tempfile
from pathlib import Path
from unittest.mock import patch

import spacy

import spacy_c2f
from tests import toy
from tests.releases.test_pipelines import answer

# No absolute path may be saved.
tempfile.tempdir = "."

NAME = "../v4/finetune"
# The last texts have mixed names, which come in fragments unless "touching" is read.
TEXTS = [*toy.texts(toy.KINDS, 4, 9), "Aldan Air Bank lends jets.", "Borix Bank Air bought money."]

nlp = spacy.load("coarse")
whole = toy.sentences(toy.KINDS, 8, coarse=["school", "athlete", "singer"])
# A random encoder needs a higher rate than a pretrained one.
with patch("spacy_c2f.training.c2fner.fine_stage.RATE", 0.003):
    spacy_c2f.refine(nlp, whole, method="finetune", epochs=50)
nlp.to_disk(NAME)
lines = ",\n".join(json.dumps(answer(doc)) for doc in spacy.load(NAME).pipe(TEXTS))
Path(f"{NAME}.json").write_text(f"[\n{lines}\n]\n")
