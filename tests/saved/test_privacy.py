"""A saved pipeline has no word, path or name's checksum of the user's, unless they ask."""

import json
import re
import shutil

import pytest
import safetensors.torch
import spacy
import torch
from huggingface_hub import constants
from spacy.cli.train import train
from spacy.language import Language
from spacy.training import Example
from spacy.util import load_config, registry

from spacy_c2f import (
    C2FError,
    add_names,
    compare,
    evaluate,
    explain,
    explore,
    load,
    refine,
    remove_names,
    suggest,
)
from spacy_c2f.data.name_forms import name_checksum
from spacy_c2f.data.records import checksum
from spacy_c2f.fit.terms.marks import place_key
from spacy_c2f.model.memory import ALONE, IN_CONTEXT
from spacy_c2f.model.terms.spans import term_key
from spacy_c2f.tools.saving import save_pipeline
from tests import toy
from tests.recipes.test_terms import train_toy_head
from tests.saved.planted import CORPUS, FOLDER, NAMES, SPLIT, TEXTS, THINGS, WORDS, marked


def files_with(folder, words):
    files = (file for file in folder.rglob("*") if file.is_file())
    return sorted((w, f.name) for f in files for w in words if w.encode() in f.read_bytes())


def names_to_look_up(folder, names):
    """Those for which any key that the package can make is among the saved whole numbers."""
    numbers = set()
    for file in folder.glob("c2f_*/*.json"):
        numbers |= set(map(int, re.findall(r"\d+", file.read_text())))
    for file in folder.glob("c2f_*/*.safetensors"):
        tensors = safetensors.torch.load_file(file).values()
        numbers |= {n for t in tensors if t.dtype == torch.int64 for n in t.flatten().tolist()}

    def keys(name):
        places = (place_key(text, 0, len(name)) for text in (name, f"{name}."))
        return {*map(checksum, (name, f"{name}.")), name_checksum(name), term_key(name), *places}

    return sorted(name for name in set(names) if keys(name) & numbers)


def test_no_file_has_a_planted_word_or_path(saved, tmp_path_factory):
    temporary = tmp_path_factory.getbasetemp()
    assert files_with(saved, [*WORDS, FOLDER, str(temporary.parent), "/tmp/"]) == []
    assert spacy.load(saved)("Aldan Air bought new jets.").has_annotation("ENT_IOB")


def test_no_name_can_be_looked_up(saved):
    assert names_to_look_up(saved, [*NAMES, *WORDS, "jets"]) == []


def test_nor_has_a_fit_with_the_real_default_model(ruled, tmp_path):
    labels = {"labels": {"plane": {"parents": []}}}
    refine(ruled, SPLIT + THINGS, labels=labels, texts=TEXTS)
    ruled.to_disk(tmp_path)
    assert files_with(tmp_path, [*WORDS, constants.HF_HUB_CACHE, str(toy.ROOT)]) == []
    assert names_to_look_up(tmp_path, [*NAMES, *WORDS]) == []


def test_looking_into_a_pipeline_adds_none_of_the_texts_words(refined_folder, tmp_path):
    nlp, texts = load(refined_folder), TEXTS * 2
    evaluate(nlp, SPLIT)
    explore(nlp, texts, clusters=2)
    suggest(nlp, texts)
    compare(nlp, load(refined_folder), texts)
    nlp.to_disk(tmp_path)
    assert files_with(tmp_path, WORDS) == []


def test_another_component_that_is_trained_beside_ours_keeps_its_labels(bert, tmp_path):
    nlp = spacy.blank("en")
    settings = {"model": {"encoder": {"name": bert}}, "name_model": None, "clusters": 2}
    nlp.add_pipe("c2f_coarse", config=settings)
    nlp.add_pipe("tagger")

    def examples():
        for text, marks in CORPUS[-10:]:
            doc = nlp.make_doc(text)
            yield Example.from_dict(doc, marks | {"tags": ["WORD-TAG"] * len(doc)})

    nlp.initialize(examples)
    before_to_disk = registry.resolve({"own": nlp.config["training"]["before_to_disk"]})["own"]
    before_to_disk(nlp).to_disk(tmp_path)
    assert files_with(tmp_path, [*WORDS, bert]) == []
    assert spacy.load(tmp_path)("Hello")[0].tag_ == "WORD-TAG"


@pytest.fixture(scope="module")
def type_model(tmp_path_factory, bert):
    return train_toy_head(tmp_path_factory.mktemp("types"), bert)


@pytest.fixture
def fit(ruled, type_model):
    """Splits and a new label, with both of their routes to names."""

    def fit(examples=SPLIT + THINGS, **options):
        labels = {"labels": {"plane": {"parents": []}}}
        return refine(ruled, examples, labels=labels, encoder=type_model, **options)

    return fit


def test_kept_examples_are_remembered_until_a_fit_drops_them(ruled, fit, tmp_path):
    fit(keep_examples=True)
    ruled.to_disk(tmp_path)
    assert names_to_look_up(tmp_path, NAMES) == sorted(NAMES)
    fit()
    ruled.to_disk(tmp_path)
    assert names_to_look_up(tmp_path, NAMES) == files_with(tmp_path, WORDS) == []


@pytest.mark.parametrize(
    ("name", "labels"),
    [("Brackenridge Bank", ("bank", "airline")), ("glimmerjets", ("plane", "plane"))],
)
def test_a_bare_name_that_is_given_again_replaces_its_earlier_mark(ruled, fit, name, labels):
    before = {label: own.examples_used for label, own in fit().labels.items()}
    after = refine(ruled, [marked(name, name, labels[1])], add=True).labels
    before[labels[0]] -= 1
    before[labels[1]] += 1
    assert all(own.examples_used == before[label] for label, own in after.items())
    assert labels[1] in after


def test_a_pipeline_of_new_labels_alone_can_be_fitted_again_with_no_examples(ruled, fit):
    used = fit(THINGS).labels["plane"].examples_used
    assert refine(ruled, add=True).labels["plane"].examples_used == used > 0


def test_only_a_kept_example_decides_its_name_in_other_sentences(ruled, own_models):
    def score(**options):
        odd = marked("Quillfeather Air lends money.", "Quillfeather Air", "bank")
        refine(ruled, [*toy.sentences(["airline", "bank"], 5), odd], **own_models, **options)
        entity = ruled("Today Quillfeather Air bought new jets.").ents[0]
        found = explain(ruled, entity)
        return found.score if found.label == "bank" else found.runners_up["bank"]

    assert 1 - score(keep_examples=True) < (1 - score()) / 100


def test_a_type_models_reading_of_a_name_alone_is_not_saved(coarse, type_model):
    refine(coarse, SPLIT, name_model=type_model, texts=toy.texts(toy.KINDS, 5))
    refiner = coarse.get_pipe("c2f_refine")
    for own in (refiner.taught.vectors, *refiner.memory.prototypes.values()):
        assert own.readings[:, IN_CONTEXT].any() and not own.readings[:, ALONE].any()


@pytest.mark.parametrize("kind", ["known-names", "terms"])
def test_a_fit_takes_the_names_out_of_a_released_pipeline(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(toy.RELEASED)
    released = toy.RELEASED.parent / "v4" / kind
    names = ["jets", *(f"{name} {end}" for name in toy.NAMES for end in ("Air", "Bank"))]
    assert names_to_look_up(released, names)
    nlp = spacy.load(released)
    if kind == "terms":  # its type model's folder is gone, so only a split can be fitted
        refine(nlp, toy.sentences(["bank"], 3), name_model="encoder")
    else:
        refine(nlp, add=True)
    nlp.to_disk(tmp_path)
    assert names_to_look_up(tmp_path, names) == []


def test_a_released_coarse_pipeline_works_without_its_corpuss_words(tmp_path):
    released = toy.RELEASED.parent / "v4" / "coarse"
    shutil.copytree(released, tmp_path, dirs_exist_ok=True)
    (tmp_path / "vocab" / "strings.json").write_text("[]")
    texts = toy.texts(toy.KINDS, 3)
    assert toy.labels(load(tmp_path), texts) == toy.labels(load(released), texts) != []


def test_a_models_folder_is_found_on_this_machine_and_asked_for_on_another(
    ruled, own_models, tmp_path, monkeypatch
):
    refine(ruled, SPLIT, **own_models)
    ruled.to_disk(tmp_path / "refined")
    more = toy.sentences(["school"], 3)
    assert "school" in refine(load(tmp_path / "refined"), more, add=True).labels
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "another machine"))
    nlp = load(tmp_path / "refined")
    assert toy.answers(nlp, [SPLIT[0][0]]) == toy.answers(ruled, [SPLIT[0][0]])
    with pytest.raises(C2FError, match="Give the folder with `name_model`"):
        refine(nlp, more, add=True)
    assert "school" in refine(nlp, more, add=True, name_model=own_models["name_model"]).labels


def test_a_pipeline_is_saved_where_the_cache_cannot_be_written(
    ruled, own_models, tmp_path, monkeypatch
):
    (tmp_path / "a file").touch()
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "a file"))
    refine(ruled, SPLIT, **own_models)
    ruled.to_disk(tmp_path / "refined")
    assert files_with(tmp_path, [own_models["encoder"]]) == []


def test_saving_over_a_pipeline_leaves_none_of_its_removed_names(refined_folder, tmp_path):
    add_names(nlp := load(refined_folder), {"bank": ["Brackenridge Bank"]})
    nlp.to_disk(tmp_path)
    assert files_with(tmp_path, WORDS) == [("Brackenridge", "names.json")]
    remove_names(nlp, "Brackenridge Bank")
    nlp.to_disk(tmp_path)
    assert files_with(tmp_path, WORDS) == []


@Language.factory("test_gazetteer")
class Gazetteer:
    def __init__(self, nlp, name):
        pass

    def __call__(self, doc):
        return doc

    def to_disk(self, path, exclude=()):
        (path / "lists").mkdir(parents=True)
        (path / "lists" / "clients.json").write_text(json.dumps(WORDS))


def test_a_replaced_pipeline_leaves_no_file_of_any_component(refined_folder, tmp_path):
    earlier, patterns = spacy.blank("en"), [{"label": "ORG", "pattern": word} for word in WORDS]
    earlier.add_pipe("entity_ruler", "rules").add_patterns(patterns)
    earlier.add_pipe("span_ruler").add_patterns(patterns)
    earlier.add_pipe("attribute_ruler").add([[{"ORTH": WORDS[0]}]], {"LEMMA": WORDS[1]})
    earlier.add_pipe("test_gazetteer")
    earlier.to_disk(output := tmp_path / "refined")
    (output / "rules" / "notes.md").write_text("Mine.")
    save_pipeline(nlp := load(refined_folder), output)
    nlp.to_disk(fresh := tmp_path / "fresh")
    old, new = (
        {f.relative_to(top) for f in top.rglob("*") if f.is_file()} for top in (output, fresh)
    )
    assert [file.as_posix() for file in old - new] == ["rules/notes.md"]
    assert files_with(output, WORDS) == []


def test_training_a_sourced_component_further_saves_no_word_or_path(trained, bert, tmp_path):
    (folder := tmp_path / FOLDER).mkdir()
    config = load_config(toy.ROOT / "configs" / "coarse.cfg")
    config["components"]["c2f_coarse"] = {"source": str(trained / "model-best")}
    config["initialize"]["after_init"].update(min_steps=2, epochs=1)
    corpus = str(toy.write_jsonl(folder / "corpus.jsonl", CORPUS[-10:]))
    config["paths"].update(train=corpus, dev=corpus, encoder=bert)
    config.to_disk(folder / "more.cfg", interpolate=False)
    train(folder / "more.cfg", tmp_path / "output")
    assert load(tmp_path / "output" / "model-best")(CORPUS[0][0]).ents
    assert files_with(tmp_path / "output", [*WORDS, FOLDER, bert]) == []
