"""Pipelines that a released version saved open whole. That version is taken from git."""

import configparser
import json
import subprocess
import sys

import pytest
import spacy

from spacy_c2f import refine
from tests import toy

RELEASES = ["9b21aec", "765ab6b"]
SAVE = """
import json, pathlib, spacy, spacy_c2f
from spacy.cli.train import train
from tests import toy

assert pathlib.Path(spacy_c2f.__file__).parents[1] == pathlib.Path.cwd()
bert = toy.save_bert("bert")
pairs = toy.sentences(toy.KINDS, 30, coarse=toy.KINDS)
corpus = str(toy.write_jsonl(pathlib.Path("c.jsonl"), pairs))
overrides = toy.coarse_overrides(bert) | {"paths.train": corpus, "paths.dev": corpus}
train("configs/coarse.cfg", "coarse", overrides=overrides)
nlp = spacy.load("coarse/model-best")
spacy_c2f.refine(nlp, toy.sentences(["airline", "bank"], 5))
nlp.to_disk("refined")
pathlib.Path("answers.json").write_text(json.dumps(toy.answers(nlp, toy.texts(toy.KINDS, 4, 9))))
"""


def install_entry_points(folder):
    """The release's own hide the installed ones, which name functions that it lacks."""
    setup, metadata = configparser.ConfigParser(), folder / "spacy_c2f-0.dist-info"
    setup.read(folder / "setup.cfg")
    metadata.mkdir()
    groups = (f"[{group}]{points}\n" for group, points in setup["options.entry_points"].items())
    (metadata / "entry_points.txt").write_text("".join(groups))
    (metadata / "METADATA").write_text("Name: spacy_c2f\nVersion: 0\n")


@pytest.mark.parametrize("commit", RELEASES)
def test_a_released_pipeline_answers_as_it_did_and_can_be_refined(commit, tmp_path):
    archive = subprocess.run(["git", "archive", commit], cwd=toy.ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"This checkout has no commit {commit}.")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path, check=True)
    install_entry_points(tmp_path)
    subprocess.run([sys.executable, "-c", SAVE], cwd=tmp_path, check=True, capture_output=True)
    nlp = spacy.load(tmp_path / "refined")
    expected = json.loads((tmp_path / "answers.json").read_text())
    assert {entity[2] for doc in expected for entity in doc} >= {"airline", "bank", "PER"}
    assert toy.answers(nlp, toy.texts(toy.KINDS, 4, 9)) == toy.up_to_rounding(expected)
    refine(nlp, toy.sentences(["singer"], 5), name_model=tmp_path / "bert")
    assert toy.labels(nlp, ["Aldan Singer sang live."]) == ["singer"]
