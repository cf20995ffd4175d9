"""c2f_miner under `spacy train`, with an encoder of its own."""

import numpy as np
import pytest
import spacy
from spacy.cli.train import train
from spacy.training import Example
from thinc.api import Adam

from spacy_c2f import C2FError, name_mined, refine
from spacy_c2f.model.finder import Finder
from tests import toy

ORGS = ["airline", "bank", "school"]
TEXTS = toy.texts(toy.KINDS, 6, seed=9)
KEY = "initialize.components.c2f_miner."


def run(folder, bert, **more):
    base = toy.sentences(ORGS, 40, coarse=["airline", "school"])
    support = toy.sentences(["singer"], 5)
    support = str(toy.write_jsonl(folder / "support.jsonl", support))
    overrides = {
        "paths.encoder": bert,
        "paths.base": str(toy.write_jsonl(folder / "base.jsonl", base)),
        "paths.train": support,
        "paths.dev": support,
        "components.c2f_miner.model.precision": "float32",
        "training.optimizer.learn_rate": 1e-4,
        f"{KEY}base_rate": 5e-4,
        f"{KEY}batch_tokens": 200,
    }
    train(toy.ROOT / "configs" / "miner.cfg", folder, overrides=overrides | more)
    return spacy.load(folder / "model-best")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, bert):
    folder = tmp_path_factory.mktemp("miner")
    run(folder, bert)
    return folder / "model-best"


def test_it_learns_a_few_shot_label_after_the_base_ones(folder, bert):
    nlp = spacy.load(folder)
    miner = nlp.get_pipe("c2f_miner")
    assert (miner.labels, miner.new_labels) == (("ORG", "bank", "singer"), ("singer",))
    assert nlp.meta["performance"]["c2f_miner_macro_f"] == 1
    assert miner.model.fingerprint != miner.model.pretrained(bert).fingerprint
    assert miner.finders[0].network.scale.item() != 10
    assert max(miner.finders[0].touching) < -3
    (singer,) = nlp("Today Gotus Singer sang live.").ents
    assert (singer.text, singer._.c2f_coarse, singer._.c2f_fine) == ("Gotus Singer", None, "singer")
    assert 0.5 < singer._.c2f_score <= 1


def test_mined_spans_stay_out_of_the_entities_until_they_are_named(folder):
    nlp = spacy.load(folder)
    mined = [span for doc in nlp.pipe(TEXTS) for span in doc.spans["c2f_mined"]]
    assert mined
    assert not any(token.ent_type for span in mined for token in span)
    name_mined(nlp, {mined[0].label_: "filler"})
    assert mined[0].text in [e.text for e in nlp(mined[0].doc.text).ents if e.label_ == "filler"]


@pytest.mark.parametrize(
    ("more", "has_mined"),
    [
        ({f"{KEY}classes": 0}, False),
        ({f"{KEY}method": "kmeans"}, True),
        ({f"{KEY}classes": None, f"{KEY}pair_threshold": 0.3}, True),
        ({"paths.base": None, f"{KEY}classes": 0}, False),
    ],
    ids=["WPN", "WS", "by threshold", "no base"],
)
def test_a_frozen_encoder_serves_each_method(tmp_path, bert, more, has_mined):
    frozen = {"components.c2f_miner.model.trainable_layers": 0, f"{KEY}base_rate": 2e-5}
    nlp = run(tmp_path, bert, **frozen, **more)
    encoder = nlp.get_pipe("c2f_miner").model
    assert encoder.fingerprint == encoder.pretrained(bert).fingerprint
    assert toy.labels(nlp, toy.texts(["singer"], 8, seed=9)).count("singer") > 4
    assert any(doc.spans["c2f_mined"] for doc in nlp.pipe(TEXTS)) == has_mined


def test_a_loaded_miner_goes_on_training_with_texts_that_it_never_mined(folder):
    nlp = spacy.load(folder)
    pairs = [
        (t, {"entities": [(*m["entities"][0][:2], "singer")]})
        for t, m in toy.sentences(["athlete"], 8)
    ]
    examples = [Example.from_dict(nlp.make_doc(text), marks) for text, marks in [*pairs, ("", {})]]
    losses = [nlp.update(examples, sgd=Adam(2e-4))["c2f_miner"] for _ in range(15)]
    assert losses[-1] < losses[0] / 2
    assert toy.labels(nlp, [pairs[0][0]]) == ["singer"]


def test_its_base_labels_can_be_split(folder, own_models):
    nlp = spacy.load(folder)
    found = {(e.label_, e._.c2f_fine) for d in nlp.pipe(toy.texts(["airline"], 8)) for e in d.ents}
    assert ("ORG", None) in found
    refine(nlp, toy.sentences(["airline"], 5), parent="ORG", exhaustive=True, **own_models)
    found = {
        (e.label_, e._.c2f_coarse) for d in nlp.pipe(toy.texts(["airline"], 8)) for e in d.ents
    }
    assert ("airline", "ORG") in found


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({f"{KEY}method": "pca"}, "no mining method 'pca'"),
        ({f"{KEY}method": "kmeans", f"{KEY}classes": None}, "needs a number of classes"),
        ({f"{KEY}pair_threshold": 68}, "probability below 1"),
        ({"paths.base": None}, "entities of 1.*kmeans"),
    ],
)
def test_faults_name_their_remedy(tmp_path, bert, more, message):
    with pytest.raises(C2FError, match=message):
        run(tmp_path, bert, **more)


def test_decoding_joins_neighbours_and_respects_claims():
    finder = Finder(None, ["O", "I-drug", "I-ORG"], ["mined-1"], {"drug": "drug"}, [], 2.0, "")
    sure, near, org, mined = [0, 1, 0, 0], [0.75, 0.25, 0, 0], [0, 0, 1, 0], [0.2, 0, 0, 0.8]
    blank = [0, 0, 0, 0]
    odds = np.array([near, sure, org, near, mined, blank, mined, blank, sure, sure], np.float32)
    claimed = np.arange(10) == 9
    assert finder.entities(odds, claimed) == [(0, 2, "drug", 0.625), (8, 9, "drug", 1.0)]
    assert finder.mined_spans(odds, claimed) == [(4, 7, "mined-1", pytest.approx(0.8))]
