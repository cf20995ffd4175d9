"""The promises of the fast method, in the order of docs/concepts.md."""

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


def saved_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_spans_ids_links_and_other_labels_do_not_move(ruled, own_models):
    ruled.add_pipe("toy_linker")
    before = [ent for doc in ruled.pipe(TEXTS) for ent in doc.ents]
    refine(ruled, ORGS, exhaustive=True, **own_models)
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


def test_the_coarse_component_is_untouched(coarse):
    before = coarse.get_pipe("c2f_coarse").to_bytes()
    refine(coarse, ORGS, texts=TEXTS)
    assert coarse.get_pipe("c2f_coarse").to_bytes() == before


def test_a_later_split_leaves_an_earlier_one_exactly_as_it_was(coarse):
    organisations = toy.texts(["airline", "bank", "school"], 8, seed=9)
    refine(coarse, ORGS)
    before = toy.answers(coarse, organisations)
    refine(coarse, PEOPLE, texts=toy.texts(toy.KINDS, 30, seed=4))
    assert toy.answers(coarse, organisations) == before
    assert {"airline", "bank", "athlete", "singer"} <= set(toy.labels(coarse, TEXTS))


def test_none_of_these_is_an_answer_unless_exhaustive(coarse):
    kinds = ("airline", "bank", "school")
    refine(coarse, ORGS, use_names=False)
    found = [set(toy.labels(coarse, toy.texts([kind], 8, seed=9))) for kind in kinds]
    assert found == [{"airline"}, {"bank"}, {"ORG"}]
    (school,) = coarse("Aldan College teaches law.").ents
    assert school._.c2f_fine is None
    assert 0.5 < school._.c2f_score <= 1
    refine(coarse, ORGS, exhaustive=True)
    assert "ORG" not in toy.labels(coarse, TEXTS)


def test_unmarked_text_is_no_negative_example_but_the_parents_label_is(coarse):
    marked = toy.sentences(["airline"], 3)
    others = toy.sentences(["airline"], 30, seed=1)
    airlines = [text for text, _ in others]
    refine(coarse, marked, use_names=False)
    alone = toy.answers(coarse, airlines)
    refine(coarse, marked + [(text, {"entities": []}) for text in airlines], use_names=False)
    assert toy.answers(coarse, airlines) == toy.up_to_rounding(alone)
    assert toy.labels(coarse, airlines).count("airline") > 25
    as_parent = toy.sentences(["airline"], 30, seed=1, coarse=["airline"])
    refine(coarse, marked + [p for p in as_parent if p[0] not in dict(marked)], use_names=False)
    assert toy.labels(coarse, airlines).count("ORG") > 25


@pytest.mark.parametrize("shots", [None, 3])
def test_order_does_not_matter(trained, shots):
    results = []
    for seed in (1, 2):
        shuffled = random.Random(seed).sample
        nlp = spacy.load(trained / "model-best")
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


def test_one_encoder_pass_at_run_time_and_one_encoder_on_disk(coarse, tmp_path, monkeypatch):
    refine(coarse, ORGS + PEOPLE)
    coarse.to_disk(tmp_path)
    assert [file.parent.name for file in tmp_path.rglob("encoder.msgpack")] == ["c2f_coarse"]
    read, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda s, p: read.extend(p) or encode(s, p))
    monkeypatch.setattr(NameReader, "__init__", None)
    assert "airline" in toy.labels(spacy.load(tmp_path), TEXTS)
    assert len(read) == len(TEXTS)


def test_a_span_that_the_coarse_model_did_not_find_is_encoded_again(coarse):
    refine(coarse, ORGS)
    text = "Today Borix Bank lends much money."
    doc = coarse.make_doc(text)
    doc.ents = [Span(doc, 1, 3, "ORG")]
    (preset,), (found,) = coarse(doc).ents, coarse(text).ents
    assert preset.label_ == found.label_ == "bank"
    assert preset._.c2f_score == pytest.approx(found._.c2f_score, abs=1e-4)


def test_refining_saves_none_of_the_users_text(coarse, tmp_path):
    examples = toy.write_jsonl(tmp_path / "examples.jsonl", ORGS + SECRET)
    refine(coarse, examples, texts=[*TEXTS, "Borix Bank lends Zorkmids."])
    coarse.to_disk(tmp_path / "out")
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
