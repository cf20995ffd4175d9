"""Every fit, and `explore`, uses the models that the pipeline names."""

import pytest

from spacy_c2f import explore, mine, refine
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.training import model_choice
from tests import toy

CORPUS = toy.texts(toy.KINDS, 10, seed=4)


def learn_a_new_label(nlp, **models):
    labels = {"labels": {"plane": {"parents": []}}}
    refine(nlp, toy.marked_things(1)[:1], labels=labels, mined_classes=0, **models)


def mine_classes(nlp, **_):
    mine(nlp, CORPUS, classes=2, method="kmeans")


def explore_labels(nlp, **models):
    explore(nlp, CORPUS, **models)


@pytest.fixture
def loaded(monkeypatch):
    """The sources of the encoders and of the name models that get loaded. No default is there."""
    sources = {"encoders": [], "name models": []}
    pretrained, init = Encoder.pretrained, NameReader.__init__
    monkeypatch.setattr(model_choice, "default_type_model", None)
    monkeypatch.setattr(
        Encoder,
        "pretrained",
        lambda e, s, *more: sources["encoders"].append(s) or pretrained(e, s, *more),
    )
    monkeypatch.setattr(
        NameReader, "__init__", lambda r, s, *_: sources["name models"].append(s) or init(r, s)
    )
    return sources


@pytest.mark.parametrize("factory", ["c2f_refine", "c2f_miner"])
@pytest.mark.parametrize("run", [learn_a_new_label, mine_classes, explore_labels])
def test_the_configured_encoder_is_used(ruled, bert, other_bert, loaded, factory, run):
    ruled.add_pipe(factory, config={"model": {"name": other_bert}})
    run(ruled, name_model=bert)
    assert loaded["encoders"] == [other_bert]


def test_an_encoder_that_is_asked_for_outranks_the_configured_one(ruled, own_models, loaded):
    ruled.add_pipe("c2f_miner", config={"model": {"name": "./missing"}})
    learn_a_new_label(ruled, **own_models)
    assert loaded["encoders"] == [own_models["encoder"]]


@pytest.mark.parametrize("run", [learn_a_new_label, explore_labels])
def test_the_name_model_is_the_memorys(coarse, bert, other_bert, loaded, run):
    run(coarse)
    refine(coarse, toy.sentences(["airline", "bank"], 3), texts=CORPUS, name_model=other_bert)
    run(coarse)
    assert loaded["name models"] == [bert, other_bert, other_bert]
