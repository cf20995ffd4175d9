"""Pipelines that a release saved still load, give the same answers, and can be refined."""

import json
import lzma
import shutil

import pytest
import spacy

from spacy_c2f import explain, refine
from spacy_c2f.model.encoder import Encoder, EncoderSettings
from spacy_c2f.model.terms.model import load_term_model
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
V4, CURRENT = (
    [f"../{version}/{file.stem}" for file in sorted(FOLDER.glob(f"../{version}/*.json"))]
    for version in ("v4", "v5")
)
V4.remove("../v4/default")
KINDS += [
    "../v2/fast-shared",
    "../v2/known-names",
    "../v3/known-names",
    "../v3/terms",
    *V4,
    *CURRENT,
]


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
    is_trained_miner = kind.endswith("miner-cfg")
    nlp, parent = spacy.load(FOLDER / kind), "singer" if is_trained_miner else "PER"
    examples = [
        (text, {"entities": [(*marks["entities"][0][:2], "star")]})
        for text, marks in toy.sentences(["singer"], 5)
    ]
    models = {"name_model": "encoder", "encoder": "encoder" if is_trained_miner else None}
    if kind.endswith("name-table"):
        # Its type model's folder is gone, so another name model reads the text afresh.
        models["texts"] = toy.texts(toy.KINDS, 20)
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


@pytest.mark.parametrize("kind", ["kept-examples", "../v4/fast-shared"])
def test_its_kept_examples_are_quoted(kind):
    nlp = spacy.load(FOLDER / kind)
    nearest = explain(nlp, nlp("Aldan Air bought new jets.").ents[0]).nearest
    assert nearest[0].label == "airline"
    assert "".join(nearest[0].quote) in toy.texts(["airline"], 5)


@pytest.mark.parametrize("kind", [f"../v{version}/known-names" for version in (2, 3, 4, 5)])
def test_it_keeps_its_names_and_can_be_added_to(kind):
    nlp = spacy.load(FOLDER / kind)
    # From version 5, only the machine that saved it knows its model's folder.
    models = {"name_model": "encoder"} if "v5" in kind else {}
    summary = refine(nlp, toy.sentences(["school"], 3), add=True, **models)
    used = {label: own.examples_used for label, own in summary.labels.items()}
    assert used == {"airline": 5, "bank": 5, "school": 3}
    assert toy.labels(nlp, ["Aldan College teaches law."]) == ["bank"]


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    """The pinned pipeline with the real default model, and the large files that it lacks in git.

    It loads only if they match the checksums that the release wrote.
    """
    folder = shutil.copytree(FOLDER / "../v4/default", tmp_path_factory.mktemp("v4") / "default")
    encoder = Encoder(None, EncoderSettings()).pretrained("types-en-v1", frozen=True)
    for name, content in {
        "c2f_refine/encoder.msgpack": lzma.decompress(
            (folder / "c2f_refine/encoder.xz").read_bytes()
        ),
        "c2f_refine/encoder.safetensors": encoder.dump().weights,
        "c2f_miner/term_head.safetensors": load_term_model("types-en-v1").to_bytes(),
    }.items():
        (folder / name).write_bytes(content)
    return folder


def test_the_default_model_gives_its_saved_answers(default):
    expected = saved_answers("../v4/default")
    assert list(map(answer, spacy.load(default).pipe(own["text"] for own in expected))) == expected


def test_a_fit_with_the_default_model_can_be_added_to(default):
    nlp, text = spacy.load(default), "She studied law at Harvard."
    summary = refine(nlp, [(text, {"entities": [(19, 26, "university")]})], parent="ORG", add=True)
    used = {label: own.examples_used for label, own in summary.labels.items()}
    assert used.items() >= {"airline": 3, "bank": 2, "university": 1}.items()
    texts = ["He teaches history at Yale.", "Finnair grounded its jets.", "She had tuberculosis."]
    assert toy.labels(nlp, texts) == ["university", "airline", "disease"]
