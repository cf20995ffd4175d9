"""A type model on the tiny encoder: from typed mentions to a refined pipeline."""

import shutil

import pytest
import spacy
import torch

from spacy_c2f import C2FError, explain, explore, refine
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.type_model import find_type_model
from spacy_c2f.tools.train_types import train_types
from tests import toy

WORDS = {"airline": "jets", "bank": "money", "school": "law", "athlete": "race", "singer": "song"}


def typed_mentions(folder, count):
    """The tiny encoder cannot read "airline", so each type is named by a word that it knows."""
    pairs = [
        (text, {"entities": [(start, end, f"{WORDS[kind]}/{toy.KINDS[kind][0]}")]})
        for text, marks in toy.sentences(toy.KINDS, count)
        for start, end, kind in marks["entities"]
    ]
    return toy.write_jsonl(folder / "typed.jsonl", pairs)


@pytest.fixture(scope="module")
def model(bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("types")
    train_types(typed_mentions(folder, 60), folder / "model", encoder=bert, rank=4, epochs=60)
    return folder / "model"


def test_a_label_is_learned_from_its_name_alone_and_saved_without_the_model(model, ruled, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    refine(ruled, labels={"labels": ["jets", "money"]}, parent="ORG", encoder=copy)
    texts = toy.texts(["airline", "bank", "school"], 4, seed=9)
    expected = toy.labels(ruled, texts)
    assert expected[:8] == ["jets"] * 4 + ["money"] * 4
    best = [max(doc.ents[0]._.c2f_scores.values()) for doc in ruled.pipe(texts)]
    assert max(best[8:]) < min(0.5, *best[:8])
    assert explain(ruled, ruled(texts[-1]).ents[0], count=2).types == ["law", "ORG"]
    ruled.to_disk(tmp_path / "refined")
    shutil.rmtree(copy)
    assert toy.labels(spacy.load(tmp_path / "refined"), texts) == expected


def test_explore_names_each_cluster_by_its_types(model, ruled):
    texts = toy.texts(["athlete", "singer"], 30)
    groups = explore(ruled, texts, clusters=2, encoder=model)["PER"]
    named = {group.types[0]: {name.split()[1] for name in group.common} for group in groups}
    assert named == {"race": {"Runner"}, "song": {"Singer"}}
    assert groups[0].title.startswith(f"PER 1 ({groups[0].types[0]}, PER")


def test_the_adapter_is_merged_and_leaves_names_to_the_sentence_model(model, bert):
    typed, plain = NameReader(str(model)), NameReader(bert)
    sizes = [{n: w.shape for n, w in r.network.named_parameters()} for r in (typed, plain)]
    assert sizes[0] == sizes[1]
    assert typed.identity.fingerprint != plain.identity.fingerprint
    # The type model's weights are rounded to 16 bits.
    close = {"atol": 1e-3, "rtol": 0}
    torch.testing.assert_close(typed.read_texts(["jets"]), plain.read_texts(["jets"]), **close)


def test_training_goes_on_from_a_type_model(model, tmp_path):
    """One step moves the adapter little, so the result is nearer to its start than to nothing."""
    start = find_type_model(str(model))
    result = train_types(typed_mentions(tmp_path, 5), tmp_path / "next", encoder=str(model), rank=6)
    assert (result.rank, result.base) == (6, start.base)
    for name, (down, up) in start.factors.items():
        new_down, new_up = result.factors[name]
        assert (new_up @ new_down - up @ down).norm() < 0.5 * (up @ down).norm()


def test_mentions_are_found_in_a_long_text(bert, tmp_path):
    text, marks = "", []
    for sentence, own in toy.sentences(["airline", "bank"], 20):
        start, end, label = own["entities"][0]
        marks.append((len(text) + start, len(text) + end, label))
        text += f"{sentence} "
    file = toy.write_jsonl(tmp_path / "long.jsonl", [(text * 4, {"entities": marks})])
    types = train_types(file, tmp_path / "model", encoder=bert, rank=2).types
    assert (types.names, len(types.reference)) == (["airline", "bank"], 40)


def test_faults_name_their_remedy(model, bert, other_bert, tmp_path):
    with pytest.raises(C2FError, match=r"at least 2 types with 5 mentions each.*has 1"):
        train_types(typed_mentions(tmp_path, 2), tmp_path / "few", encoder=bert)
    with pytest.raises(C2FError, match="has files in it"):
        train_types(typed_mentions(tmp_path, 9), model, encoder=bert)
    copy = shutil.copytree(model, tmp_path / "copy")
    about = (copy / "types.json").read_text()
    (copy / "types.json").write_text(about.replace(bert, other_bert))
    with pytest.raises(C2FError, match=r"trained on other weights.*Train it again"):
        NameReader(str(copy))
    (copy / "types.safetensors").write_bytes(b"cut")
    with pytest.raises(C2FError, match=r"type model in .*copy is damaged"):
        NameReader(str(copy))
