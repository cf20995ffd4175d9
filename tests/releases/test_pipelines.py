"""Pipelines that a release saved still load, give the same answers, and can be refined."""

import json

import pytest
import spacy

from spacy_c2f import explain, refine
from tests import toy

FOLDER = toy.RELEASED
KINDS = [
    "coarse",
    "fast-shared",
    "fast-own",
    "kept-examples",
    "finetune",
    "new-labels",
    "mined-classes",
    "miner-cfg",
]
CURRENT = ["../v3/known-names", "../v3/terms", "../v4/finetune"]
KINDS += ["../v2/fast-shared", "../v2/known-names", *CURRENT]


@pytest.fixture(autouse=True)
def beside_the_models(monkeypatch):
    """The pipelines name their sentence model by a relative path."""
    monkeypatch.chdir(FOLDER)


def saved_answers(kind):
    answers = json.loads((FOLDER / f"{kind}.json").read_text())
    for entity in (entity for answer in answers for entity in answer["entities"]):
        entity[-1] = pytest.approx(entity[-1], abs=1e-3)
    return answers


def answer(doc):
    return {
        "text": doc.text,
        "entities": [
            [e.start_char, e.end_char, e.label_, e._.c2f_coarse, e._.c2f_fine, e._.c2f_score]
            for e in doc.ents
        ],
        "mined": [[s.start_char, s.end_char, s.label_] for s in doc.spans.get("c2f_mined", [])],
    }


@pytest.mark.parametrize("kind", KINDS)
def test_it_gives_its_saved_answers_also_after_it_is_saved_again(kind, tmp_path):
    expected, nlp = saved_answers(kind), spacy.load(FOLDER / kind)
    nlp.to_disk(tmp_path)
    for loaded in (nlp, spacy.load(tmp_path)):
        assert list(map(answer, loaded.pipe(own["text"] for own in expected))) == expected


@pytest.mark.parametrize("kind", CURRENT)
def test_saving_it_again_writes_the_same_bytes(kind, tmp_path):
    spacy.load(FOLDER / kind).to_disk(tmp_path)
    # spacy-transformers lays out the encoder's file, and the manifest has its checksum.
    foreign = ("encoder.msgpack", "manifest.json")
    before, after = (
        {
            file.relative_to(folder): file.name in foreign or file.read_bytes()
            for file in folder.glob("c2f_*/*")
        }
        for folder in (FOLDER / kind, tmp_path)
    )
    assert before and after == before


@pytest.mark.parametrize("kind", KINDS)
def test_it_can_be_refined_again_and_keeps_its_other_labels(kind, tmp_path):
    nlp, parent = spacy.load(FOLDER / kind), "singer" if kind == "miner-cfg" else "PER"
    examples = [
        (text, {"entities": [(*marks["entities"][0][:2], "star")]})
        for text, marks in toy.sentences(["singer"], 5)
    ]
    models = {"name_model": "encoder", "encoder": "encoder" if kind == "miner-cfg" else None}
    refine(nlp, examples, parent=parent, exhaustive=True, **models)
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    before = [(own["text"], *e[:3]) for own in saved_answers(kind) for e in own["entities"]]
    after = [
        (doc.text, e.start_char, e.end_char, e.label_)
        for doc in nlp.pipe(own["text"] for own in saved_answers(kind))
        for e in doc.ents
    ]
    assert parent in [label for *_, label in before]
    assert after == [(*place, "star" if label == parent else label) for *place, label in before]


def test_its_kept_examples_are_quoted():
    nlp = spacy.load(FOLDER / "kept-examples")
    nearest = explain(nlp, nlp("Aldan Air bought new jets.").ents[0]).nearest
    assert nearest[0].label == "airline"
    assert "".join(nearest[0].quote) in toy.texts(["airline"], 5)


@pytest.mark.parametrize("kind", ["../v2/known-names", "../v3/known-names"])
def test_it_keeps_its_names_and_can_be_added_to(kind):
    nlp = spacy.load(FOLDER / kind)
    summary = refine(nlp, toy.sentences(["school"], 3), add=True)
    used = {label: own.examples_used for label, own in summary.labels.items()}
    assert used == {"airline": 5, "bank": 5, "school": 3}
    assert toy.labels(nlp, ["Aldan College teaches law."]) == ["bank"]
