import gc

import pytest
import spacy

from spacy_c2f import refine
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.pipeline import shared_pass
from tests import toy

TEXTS = toy.texts(toy.KINDS, 60, seed=9)


@pytest.fixture
def followed():
    """c2f_coarse, with a miner and a refiner after it."""
    return spacy.load(toy.RELEASED / "new-labels")


def holding(docs):
    """How many of the docs have vectors kept for them."""
    held = filter(None, map(shared_pass._HELD.get, docs))
    return sum(bool(own.mentions or own.tokens) for own in held)


def test_vectors_die_with_the_doc_or_once_used(followed):
    doc = followed(TEXTS[0], disable=["c2f_miner", "c2f_refine"])
    gc.collect()
    held = len(shared_pass._HELD)
    assert holding([doc]) == 1
    del doc
    gc.collect()
    assert len(shared_pass._HELD) == held - 1
    assert holding(list(followed.pipe(TEXTS))) == 0


@pytest.mark.parametrize("leave_out", ["remove_pipe", "disable_pipe"])
@pytest.mark.parametrize("names", [["c2f_refine"], ["c2f_miner"], ["c2f_miner", "c2f_refine"]])
def test_nothing_is_kept_for_a_component_that_does_not_follow(followed, leave_out, names):
    for name in names:
        getattr(followed, leave_out)(name)
    docs = list(followed.pipe(TEXTS))
    assert all(doc.ents for doc in docs)
    assert holding(docs) == 0


def test_a_follower_that_is_skipped_costs_only_the_newest_batch(followed):
    docs = list(followed.pipe(TEXTS, batch_size=10, disable=["c2f_miner", "c2f_refine"]))
    assert 10 <= holding(docs) <= 10 + shared_pass._SPARE_DOCS < len(docs)
    for name in ("c2f_miner", "c2f_refine"):
        docs = list(followed.get_pipe(name).pipe(docs))
    assert [e.label_ for doc in docs for e in doc.ents] == toy.labels(followed, TEXTS)


def test_a_fit_encodes_each_text_once_however_small_the_batches(coarse, monkeypatch):
    read, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda s, p: read.extend(x.text for x in p) or encode(s, p)
    )
    coarse.batch_size, texts = 5, [f"{text} Yes" for text in TEXTS]
    refine(coarse, toy.sentences(["airline", "bank"], 5), texts=texts)
    assert {read.count(text) for text in texts} == {1}
