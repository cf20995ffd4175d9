"""What every component promises."""

import json
import pickle
import subprocess
import sys

import pytest
import spacy
import torch
from spacy.tokens import DocBin

from spacy_c2f import C2FError, refine
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
TEXTS = toy.texts(toy.KINDS, 4, seed=9)
EXTENSIONS = ["c2f_coarse", "c2f_fine", "c2f_score", "c2f_path", "c2f_labels", "c2f_scores"]


@pytest.fixture(scope="module")
def with_default_model(trained, tmp_path_factory):
    nlp, folder = spacy.load(trained / "model-best"), tmp_path_factory.mktemp("default")
    nlp.get_pipe("c2f_coarse").remembered = None  # which names the toy model
    refine(nlp, ORGS)
    nlp.to_disk(folder)
    return folder


@pytest.fixture(params=["refined_folder", "with_default_model"])
def refined(request):
    return spacy.load(request.getfixturevalue(request.param))


def flat(answers):
    return [value for doc in answers for entity in doc for value in entity]


@pytest.mark.parametrize("batch_size", [1, 3, 100])
def test_call_and_pipe_agree(refined, batch_size):
    single = [(e.label_, e._.c2f_score) for text in TEXTS for e in refined(text).ents]
    docs = refined.pipe(TEXTS, batch_size=batch_size)
    batched = [(e.label_, e._.c2f_score) for doc in docs for e in doc.ents]
    assert len(single) == len(TEXTS)
    assert flat([batched]) == pytest.approx(flat([single]), abs=1e-4)


@pytest.mark.parametrize("odd", ["", " ", "\n\n\t", "\u200b", "x" * 50_000, "[SEP]"], ids=len)
def test_odd_texts_harm_no_neighbour(refined, odd):
    found = toy.answers(refined, [TEXTS[0], odd, TEXTS[5]])
    expected = toy.answers(refined, [TEXTS[0], TEXTS[5]])
    assert flat(found[::2]) == pytest.approx(flat(expected), abs=1e-4)
    assert refined(odd).text == odd
    assert refined(f"{odd} . {TEXTS[0]}").ents[-1]._.c2f_coarse == "ORG"


def test_annotations_survive_docbin_and_json(refined):
    doc = refined("Aldan Air bought new jets. Borix Runner won the race.")
    expected = [[ent._.get(name) for name in EXTENSIONS] for ent in doc.ents]
    assert [values[:2] for values in expected] == [["ORG", "airline"], ["PER", None]]
    assert {type(value) for value in doc.user_data.values()} == {
        str,
        float,
        tuple,
        dict,
        type(None),
    }
    assert doc.tensor.size == 0
    packed = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (from_bin,) = DocBin(store_user_data=True).from_bytes(packed).get_docs(spacy.blank("en").vocab)
    as_json = json.loads(json.dumps(doc.to_json(underscore=EXTENSIONS)))
    for copy in (from_bin, refined.make_doc("").from_json(as_json)):
        assert [[ent._.get(name) for name in EXTENSIONS] for ent in copy.ents] == expected


def test_unfitted_components_say_what_to_do(ruled):
    ruled.add_pipe("c2f_refine")
    with pytest.raises(C2FError, match=r"spacy_c2f\.refine"):
        ruled("Aldan Air")
    nlp = spacy.blank("en")
    nlp.add_pipe("c2f_coarse")
    with pytest.raises(C2FError, match="spacy train"):
        nlp("Aldan Air")


def test_a_refiner_cut_off_from_its_encoder_says_so(refined_folder):
    with pytest.raises(C2FError, match="'c2f_coarse', which is not in the pipeline"):
        spacy.load(refined_folder, exclude=["c2f_coarse"])(TEXTS[0])


def test_a_split_refuses_another_encoder_until_it_is_refitted(refined_folder, checkpoint, bert):
    refined = spacy.load(refined_folder)
    refined.get_pipe("c2f_coarse").initialize(list, checkpoint=checkpoint)
    with pytest.raises(C2FError, match=r"split ORG with another encoder.*Run refine again"):
        refined(TEXTS[0])
    with pytest.raises(C2FError, match="earlier splits of ORG"):
        refine(refined, toy.sentences(["singer"], 3), parent="PER", name_model=bert)
    refine(refined, ORGS, parent="ORG", exhaustive=True, name_model=bert)
    assert "ORG" not in toy.labels(refined, TEXTS)


def test_saving_changes_no_answer_and_loading_unpickles_nothing(coarse, tmp_path, monkeypatch):
    refine(coarse, ORGS, threshold=0.4)
    coarse.to_disk(tmp_path)
    for module, name in ((torch, "load"), (pickle, "load"), (pickle, "loads")):
        monkeypatch.setattr(module, name, None)
    from_bytes = spacy.util.load_model_from_config(coarse.config).from_bytes(coarse.to_bytes())
    for copy in (spacy.load(tmp_path), from_bytes):
        assert toy.answers(copy, TEXTS) == toy.up_to_rounding(toy.answers(coarse, TEXTS))


def test_a_pickled_pipeline_gives_the_same_answers(refined):
    expected = toy.up_to_rounding(toy.answers(refined, TEXTS))
    assert toy.answers(pickle.loads(pickle.dumps(refined)), TEXTS) == expected


@pytest.mark.parametrize("component", ["c2f_coarse", "c2f_refine"])
def test_newer_and_damaged_components_are_refused_by_name(refined, tmp_path, component):
    refined.to_disk(tmp_path)
    for file in sorted((tmp_path / component).iterdir()):
        whole = file.read_bytes()
        file.write_bytes(whole[:-3])
        with pytest.raises(C2FError, match=f"'{component}' in .* is damaged: {file.name}"):
            spacy.load(tmp_path)
        file.write_bytes(whole)
    (tmp_path / component / "manifest.json").write_text('{"format_version": 99}')
    with pytest.raises(C2FError, match=f"'{component}' .* version 99.*Upgrade"):
        spacy.load(tmp_path)


def test_the_entry_point_imports_little():
    code = "import spacy, sys; spacy.blank('en'); print(*sys.modules)"
    output = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert {name for name in output.stdout.split() if name.startswith("spacy_c2f")} == {
        "spacy_c2f",
        "spacy_c2f.errors",
        "spacy_c2f.pipeline",
        "spacy_c2f.pipeline.extensions",
        "spacy_c2f.registry",
    }
