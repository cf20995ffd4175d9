"""The few tests that download real models."""

import re
import subprocess
import sys

import spacy

from spacy_c2f import refine
from spacy_c2f.tools import demo

ORG_LABELS = ["airline", "bank", "university", "sports_team"]


def test_the_demo_runs_in_an_empty_folder(tmp_path):
    command = [sys.executable, "-m", "spacy_c2f", "refine", "--shots", "5"]
    printed = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "using dslim/bert-base-NER" in printed
    assert "model-labelled" in printed
    assert float(re.search(r"^Fine .* ([\d.]+)$", printed, re.MULTILINE)[1]) > 70
    nlp = spacy.load(tmp_path / "refined")
    assert nlp.get_pipe("c2f_coarse").model.tags.strict
    doc = nlp("Finnair cancelled its flights. Customers of ICICI Bank pay higher fees.")
    assert [(ent.label_, ent._.c2f_coarse) for ent in doc.ents] == [
        ("airline", "ORG"),
        ("bank", "ORG"),
    ]


def test_en_core_web_sm_is_the_same_but_for_the_split_label(web_sm, tmp_path):
    data = demo.read_demo(web_sm)
    texts = demo.TEXTS.read_text(encoding="utf-8").splitlines() + [r.text for r in data.heldout]
    examples = [r for r in data.examples if {e.label for e in r.entities} <= {*ORG_LABELS, "ORG"}]
    strings = set(web_sm.vocab.strings)
    summary = refine(web_sm, examples, parent="ORG", shots=5, texts=demo.TEXTS)
    assert set(web_sm.vocab.strings) - strings <= set(summary.labels)
    web_sm.to_disk(tmp_path)

    refined, split = spacy.load(tmp_path), 0
    attributes = ["ORTH", "TAG", "POS", "MORPH", "LEMMA", "HEAD", "DEP", "ENT_IOB", "ENT_KB_ID"]
    original = spacy.load("en_core_web_sm")
    for before, after in zip(original.pipe(texts), refined.pipe(texts), strict=True):
        assert (before.to_array(attributes) == after.to_array(attributes)).all()
        for old, new in zip(before.ents, after.ents, strict=True):
            assert old.label_ == new._.c2f_coarse
            assert old.label_ == new.label_ or (old.label_ == "ORG" and new.label_ in ORG_LABELS)
            split += old.label_ != new.label_
    assert len(texts) > 250
    assert split > 40
    right = [
        ent.label_ == label
        for record in data.heldout
        for ent in refined(record.text).ents
        for start, end, label in record.entities
        if ent._.c2f_coarse == "ORG" and ent.start_char <= start and end <= ent.end_char
    ]
    assert len(right) > 25
    assert sum(right) / len(right) > 0.7


def test_a_label_with_only_a_description_is_learned_and_flagged(web_sm):
    labels = {"labels": {"uni": {"description": "a university or college"}, "bank": None}}
    summary = refine(web_sm, labels=labels, parent="ORG", texts=demo.TEXTS)
    assert summary.labels["uni"].name_only
    texts = ["She studied at the University of Leeds.", "He has a loan from Deutsche Bank."]
    assert [doc.ents[0].label_ for doc in web_sm.pipe(texts)] == ["uni", "bank"]


def test_a_surname_keeps_the_label_of_its_full_name():
    marks = [
        ("Serena Williams", "won the final in two sets", "athlete"),
        ("Usain Bolt", "broke the sprint record", "athlete"),
        ("Lionel Messi", "scored twice", "athlete"),
        ("Simone Biles", "took gold on the beam", "athlete"),
        ("Roger Federer", "served ten aces", "athlete"),
        ("Angela Merkel", "addressed parliament", "politician"),
        ("Barack Obama", "signed the bill", "politician"),
        ("Tony Blair", "won the election", "politician"),
        ("Jacinda Ardern", "named her cabinet", "politician"),
        ("Emmanuel Macron", "called a vote", "politician"),
    ]
    nlp, names = spacy.blank("en"), [*(name for name, *_ in marks), "Mia Halvorsen", "Halvorsen"]
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": n} for n in names])
    refine(nlp, [(f"{n} {deed}.", {"entities": [(0, len(n), label)]}) for n, deed, label in marks])
    text = (
        "Sprinter Mia Halvorsen won the 100 metres. Halvorsen later thanked her family. "
        "Halvorsen lives near the coast."
    )
    padding = " It rained all week and the roads were closed until the weekend." * 5
    for doc in nlp.pipe([text, text + padding]):
        assert [ent.label_ for ent in doc.ents] == ["athlete"] * 3
