"""A saved pipeline states the terms of what is in it."""

import json

import pytest
import spacy
from spacy.cli.package import generate_readme, get_meta

from spacy_c2f import refine
from spacy_c2f.saved.credits import credits_of
from tests import toy


def test_every_kind_has_a_notice_and_does_not_claim_its_models_terms_as_known(saved):
    meta = json.loads((saved / "meta.json").read_text())
    assert "LicenseRef-" in meta["license"]
    assert any("from a folder" in source["name"] for source in meta["sources"])
    components = [name for name in meta["components"] if name.startswith("c2f_")]
    notices = [(saved / name / "NOTICE.txt").read_text() for name in components]
    assert any("Terms: LicenseRef-" in notice for notice in notices)


@pytest.mark.parametrize(
    ("source", "terms"),
    [
        ("types-en-v2", ["CC BY-SA", "CC BY-SA", "CC0-1.0", "BSD-3-Clause", "MIT", "Apache-2.0"]),
        ("types-en-v1", ["CC BY-SA", "Apache-2.0"]),
        ("types-multilingual-v1", ["CC BY-SA", "Apache-2.0"]),
        ("dslim/bert-base-NER", ["MIT", "Apache-2.0"]),
        ("someone/their-model", ["LicenseRef-the-model's-own-terms"]),
    ],
)
def test_a_model_brings_the_terms_of_those_that_it_was_trained_from(source, terms):
    assert [credit.license for credit in credits_of(source)] == terms


def test_terms_that_the_user_has_filled_in_outlive_a_later_fit(coarse):
    coarse.meta["license"] = "BSD-3-Clause"
    refine(coarse, toy.sentences(["airline", "bank"], 3))
    assert coarse.meta["license"] == "BSD-3-Clause"


def test_a_package_of_the_default_fit_credits_wikipedia_wordnet_and_its_base(ruled, tmp_path):
    ruled.meta.update(license="MIT", sources=[{"name": "The base's corpus"}])
    ruled.to_disk(tmp_path / "base")
    (tmp_path / "base" / "LICENSE").write_text("Copyright the base's authors")
    nlp, labels = spacy.load(tmp_path / "base"), {"labels": {"plane": {"parents": []}}}
    refine(nlp, toy.sentences(["airline", "bank"], 3), labels=labels)
    refine(nlp, toy.sentences(["school"], 3), add=True)
    nlp.to_disk(saved := tmp_path / "refined")
    meta = get_meta(saved, json.loads((saved / "meta.json").read_text()))
    terms = meta["license"].split(" AND ")
    of_data = ["BSD-3-Clause", "CC BY-SA", "CC0-1.0"]
    assert sorted(terms) == ["Apache-2.0", *of_data, "MIT", "WordNet 3.0 License"]
    assert len(meta["sources"]) == 8
    assert meta["c2f_base"]["LICENSE"] == "Copyright the base's authors"
    readme, notice = generate_readme(meta), (saved / "c2f_refine" / "NOTICE.txt").read_text()
    assert all(own in readme for own in ("The base's corpus", "Princeton", meta["license"]))
    for own in ("Wikipedia's contributors", "OTT-QA", "all-MiniLM-L6-v2", "CC BY-SA"):
        assert own in readme and own in notice
    assert "Copyright 2018, name-suggestion-index contributors" in notice
    assert "Copyright (c) 2021 Jeroen Bouma" in notice
