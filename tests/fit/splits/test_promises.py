"""The promises of the fast method, in the order of docs/guide.md."""

import random

import pytest
import spacy
from spacy.cli.train import train
from spacy.language import Language
from spacy.tokens import Span

from spacy_c2f import refine
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.name_reader import NameReader
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
PEOPLE = toy.sentences(["athlete", "singer"], 5)
TEXTS = toy.texts(toy.KINDS, 8, seed=9)
SECRET = [("Aldan Air flies to Quixotopolis.", {"entities": [(0, 9, "airline")]})]


@Language.component("toy_linker")
def toy_linker(doc):
    for token in doc:
        token.ent_kb_id_ = f"Q{token.ent_id_}" if token.ent_type else ""
    return doc


@pytest.fixture(params=["toy model", "default model"])
def fresh(request, trained):
    """Opens the toy recogniser. Without its memory, a fit chooses the default type model."""

    def load():
        nlp = spacy.load(trained / "model-best")
        if request.param == "default model":
            nlp.get_pipe("c2f_coarse").remembered = None
        return nlp

    return load


@pytest.fixture
def nlp(fresh):
    return fresh()


def saved_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("is_toy", [True, False])
def test_spans_ids_links_and_other_labels_do_not_move(ruled, own_models, is_toy):
    ruled.add_pipe("toy_linker")
    before = [ent for doc in ruled.pipe(TEXTS) for ent in doc.ents]
    refine(ruled, ORGS, exhaustive=True, **own_models if is_toy else {})
    after = [ent for doc in ruled.pipe(TEXTS) for ent in doc.ents]
    assert len(before) == 40
    for old, new in zip(before, after, strict=True):
        assert (new.start, new.end, new.id_, new.kb_id_) == (
            old.start,
            old.end,
            old.id_,
            old.kb_id_,
        )
        assert new.kb_id_.startswith("Qid-")
        assert new._.c2f_coarse == old.label_
        assert new.label_ in ({"PER"} if old.label_ == "PER" else {"airline", "bank"})
        assert (new._.c2f_score is None) == (new._.c2f_fine is None) == (old.label_ == "PER")


def test_the_coarse_component_is_untouched(nlp):
    before = nlp.get_pipe("c2f_coarse").to_bytes()
    refine(nlp, ORGS, texts=TEXTS)
    assert nlp.get_pipe("c2f_coarse").to_bytes() == before


def test_a_later_split_leaves_an_earlier_one_exactly_as_it_was(nlp):
    organisations = toy.texts(["airline", "bank", "school"], 8, seed=9)
    refine(nlp, ORGS)
    before = toy.answers(nlp, organisations)
    refine(nlp, PEOPLE, texts=toy.texts(toy.KINDS, 30, seed=4))
    assert toy.answers(nlp, organisations) == before
    assert {"airline", "bank", "athlete", "singer"} <= set(toy.labels(nlp, TEXTS))


def test_none_of_these_is_an_answer_unless_exhaustive(nlp):
    kinds = ("airline", "bank", "school")
    refine(nlp, ORGS, use_names=False)
    airlines, banks, schools = (toy.labels(nlp, toy.texts([kind], 8, seed=9)) for kind in kinds)
    assert (airlines, banks) == (["airline"] * 8, ["bank"] * 8)
    assert schools.count("ORG") >= 6
    (school,) = nlp("Aldan College teaches law.").ents
    assert school._.c2f_fine is None
    assert 0.5 < school._.c2f_score <= 1
    refine(nlp, ORGS, exhaustive=True)
    assert "ORG" not in toy.labels(nlp, TEXTS)


def test_unmarked_text_is_no_negative_example_but_the_parents_label_is(nlp):
    marked = toy.sentences(["airline"], 3)
    others = toy.sentences(["airline"], 30, seed=1)
    airlines = [text for text, _ in others]
    # Without a memory, the unmarked entities would become one.
    texts = None if nlp.get_pipe("c2f_coarse").memory else toy.texts(toy.KINDS, 30, seed=2)
    refine(nlp, marked, use_names=False, texts=texts)
    alone = toy.answers(nlp, airlines)
    refine(nlp, marked + [(text, {"entities": []}) for text in airlines], use_names=False)
    assert toy.answers(nlp, airlines) == toy.up_to_rounding(alone)
    assert toy.labels(nlp, airlines).count("airline") > 25
    as_parent = toy.sentences(["airline"], 30, seed=1, coarse=["airline"])
    refine(nlp, marked + [p for p in as_parent if p[0] not in dict(marked)], use_names=False)
    assert toy.labels(nlp, airlines).count("ORG") > 20


@pytest.mark.parametrize("shots", [None, 3])
def test_order_does_not_matter(fresh, shots):
    results = []
    for seed in (1, 2):
        shuffled = random.Random(seed).sample
        nlp = fresh()
        names = shuffled(["airline", "bank", "athlete", "singer"], 4)
        summary = refine(
            nlp,
            shuffled(ORGS + PEOPLE, 20),
            labels={"labels": names},
            texts=shuffled(TEXTS, 40),
            shots=shots,
        )
        results.append((summary, nlp.get_pipe("c2f_refine").to_bytes()))
    assert results[0] == results[1]


def test_a_shared_encoder_runs_once_and_is_saved_once(coarse, tmp_path, monkeypatch):
    refine(coarse, ORGS + PEOPLE, encoder="c2f_coarse")
    coarse.to_disk(tmp_path)
    assert [file.parent.name for file in tmp_path.rglob("encoder.msgpack")] == ["c2f_coarse"]
    read, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda s, p: read.extend(p) or encode(s, p))
    monkeypatch.setattr(NameReader, "__init__", None)
    assert "airline" in toy.labels(spacy.load(tmp_path), TEXTS)
    assert len(read) == len(TEXTS)


def test_a_span_that_the_coarse_model_did_not_find_is_encoded_again(nlp):
    refine(nlp, ORGS)
    text = "Today Borix Bank lends much money."
    doc = nlp.make_doc(text)
    doc.ents = [Span(doc, 1, 3, "ORG")]
    (preset,), (found,) = nlp(doc).ents, nlp(text).ents
    assert preset.label_ == found.label_ == "bank"
    assert preset._.c2f_score == pytest.approx(found._.c2f_score, abs=1e-4)


def test_refining_saves_none_of_the_users_text(nlp, tmp_path):
    examples = toy.write_jsonl(tmp_path / "examples.jsonl", ORGS + SECRET)
    refine(nlp, examples, texts=[*TEXTS, "Borix Bank lends Zorkmids."])
    nlp.to_disk(tmp_path / "out")
    saved = saved_bytes(tmp_path / "out").lower()
    assert b"airline" in saved
    assert b"quixotopolis" not in saved
    assert b"zorkmids" not in saved


def test_spacy_train_fits_the_same_splits_and_saves_no_text(trained, coarse, tmp_path):
    examples = str(toy.write_jsonl(tmp_path / "examples.jsonl", ORGS + SECRET))
    paths = {"model": str(trained / "model-best"), "train": examples, "dev": examples}
    overrides = {f"paths.{key}": value for key, value in paths.items()}
    train(toy.ROOT / "configs" / "refine.cfg", tmp_path / "out", overrides=overrides)
    refine(coarse, examples)
    nlp = spacy.load(tmp_path / "out" / "model-best")
    assert toy.answers(nlp, TEXTS) == toy.up_to_rounding(toy.answers(coarse, TEXTS))
    assert nlp.meta["performance"]["c2f_micro_f"] > 0.8
    assert b"quixotopolis" not in saved_bytes(tmp_path / "out").lower()
