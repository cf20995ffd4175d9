"""Which encoder a split uses after a recogniser. These use the default type model."""

import pytest
import spacy

from spacy_c2f import load, refine
from spacy_c2f.model import checkpoints
from spacy_c2f.model.type_model import ENGLISH
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
UNSEEN = toy.texts(["airline", "bank"], 4, seed=9)
RIGHT = ["airline"] * 4 + ["bank"] * 4


@pytest.fixture
def recognizer(coarse):
    """The toy recogniser with no memory, as a checkpoint is."""
    coarse.get_pipe("c2f_coarse").remembered = None
    return coarse


def saved_encoders(nlp, folder):
    nlp.to_disk(folder)
    assert toy.labels(load(folder), UNSEEN) == RIGHT
    return sorted(file.parent.name for file in folder.rglob("encoder.safetensors"))


def test_by_default_it_is_the_type_model(recognizer, tmp_path):
    refine(recognizer, ORGS)
    assert recognizer.get_pipe("c2f_refine").encoder.source == ENGLISH
    assert saved_encoders(recognizer, tmp_path) == ["c2f_coarse", "c2f_refine"]


def test_naming_the_recogniser_shares_its_encoder_also_in_later_fits(recognizer, tmp_path):
    refine(recognizer, ORGS)
    refine(recognizer, ORGS, encoder="c2f_coarse")
    refine(recognizer, toy.sentences(["athlete", "singer"], 5), add=True)
    assert saved_encoders(recognizer, tmp_path) == ["c2f_coarse"]


def test_a_shared_encoder_can_be_left_for_the_type_model(recognizer, tmp_path):
    refine(recognizer, ORGS, encoder="c2f_coarse")
    refine(recognizer, ORGS, encoder=ENGLISH)
    assert saved_encoders(recognizer, tmp_path) == ["c2f_coarse", "c2f_refine"]


def test_the_recognisers_memory_serves_the_type_model(recognizer):
    texts = toy.texts(["airline"], 90, seed=1) + toy.texts(["bank"], 10, seed=1)
    refine(recognizer, ORGS, texts=texts, encoder="c2f_coarse")
    recognizer.get_pipe("c2f_coarse").remembered = recognizer.remove_pipe("c2f_refine")[1].memory
    assert refine(recognizer, ORGS).labels["airline"].shares["ORG"] == pytest.approx(0.9, abs=0.05)
    assert recognizer.get_pipe("c2f_refine").encoder.source == ENGLISH


def test_adding_needs_no_download_and_equals_one_fit(ruled, tmp_path, monkeypatch):
    refine(ruled, ORGS[1:])
    ruled.to_disk(tmp_path)
    ruled.remove_pipe("c2f_refine")
    refine(ruled, ORGS)
    monkeypatch.setattr(checkpoints, "load_pretrained", None)
    refine(grown := spacy.load(tmp_path), ORGS[:1], add=True)
    assert toy.answers(grown, UNSEEN) == toy.up_to_rounding(toy.answers(ruled, UNSEEN))
