"""Where we meet spaCy, transformers, sentence-transformers and weasel."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
import torch
import yaml
from safetensors.torch import load_file, save_file
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.cli.package import get_meta
from spacy.training import Example
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer
from weasel.cli.assets import convert_asset_url

from spacy_c2f import C2FError, load, refine
from spacy_c2f.model import checkpoints
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.tags import TagSet, standard_tags
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
TEXTS = toy.texts(toy.KINDS, 2, seed=9)


@pytest.mark.parametrize(
    "config", sorted((toy.ROOT / "configs").glob("*.cfg")), ids=lambda p: p.stem
)
def test_spacy_debug_accepts_each_config(config, trained, capsys):
    paths = {f"paths.{part}": str(trained / f"{part}.jsonl") for part in ("train", "dev")}
    if config.stem in ("refine", "finetune"):
        paths["paths.model"] = str(trained / "model-best")
    debug_config(config, overrides=paths)
    assert "Config is valid" in capsys.readouterr().out


def test_spacy_debug_data_reads_our_corpus(trained, tmp_path, capsys):
    examples = str(toy.write_jsonl(tmp_path / "examples.jsonl", ORGS))
    paths = {
        "paths.train": examples,
        "paths.dev": examples,
        "paths.model": str(trained / "model-best"),
    }
    with pytest.raises(SystemExit):  # ten examples are too few for its taste
        debug_data(toy.ROOT / "configs" / "refine.cfg", config_overrides=paths, silent=False)
    assert "Pipeline can be initialized with data" in capsys.readouterr().out


def test_an_update_that_trains_nothing_says_why(refined_folder, caplog):
    nlp = spacy.load(refined_folder)
    pairs = toy.sentences(["airline"], 2, coarse=toy.KINDS)
    examples = [Example.from_dict(nlp.make_doc(text), marks) for text, marks in pairs]
    optimizer, encoder = nlp.resume_training(), nlp.get_pipe("c2f_coarse").encoder
    before = encoder.fingerprint
    for _ in range(3):
        nlp.update(examples, sgd=optimizer)
    assert caplog.text.count("not training 'c2f_coarse'. The learning rate is 0") == 1
    assert caplog.text.count("not training 'c2f_refine'. It takes no gradient steps") == 1
    assert encoder.fingerprint == before
    optimizer.learn_rate = 1e-4
    nlp.update(examples, sgd=optimizer)
    assert encoder.fingerprint != before


def test_analyze_pipes_knows_what_each_component_needs_and_sets():
    analysis = spacy.load(toy.RELEASED / "new-labels").analyze_pipes()
    assert analysis["attrs"]["span._.c2f_fine"]["assigns"] == ["c2f_miner", "c2f_refine"]
    assert "c2f_refine" in analysis["attrs"]["doc.ents"]["assigns"]
    assert not any(spacy.load(toy.RELEASED / "finetune").analyze_pipes()["problems"].values())
    alone = spacy.blank("en")
    alone.add_pipe("c2f_refine")
    assert alone.analyze_pipes()["problems"] == {"c2f_refine": ["doc.ents"]}


def test_an_excluded_part_is_neither_saved_nor_replaced(tmp_path):
    nlp = spacy.load(toy.RELEASED / "../v2/known-names")
    refiner, before = nlp.get_pipe("c2f_refine"), toy.answers(nlp, TEXTS)
    refiner.to_disk(tmp_path, exclude=["model", "names"])
    assert not [file for file in tmp_path.iterdir() if file.stem in ("encoder", "names")]
    refiner.from_disk(tmp_path, exclude=["model"])
    assert not refiner.names
    assert toy.answers(nlp, TEXTS[:4]) == before[:4]


def test_a_package_says_that_it_was_refined_and_drops_the_old_scores(ruled, own_models, tmp_path):
    scores = {"ents_f": 0.9, "ents_per_type": {}, "tag_acc": 0.97, "speed": 9000}
    ruled.meta.update(name="news", version="1.2", author="The makers", performance=scores)
    refine(ruled, ORGS, **own_models)
    ruled.to_disk(tmp_path)
    meta = get_meta(tmp_path, {})
    assert (
        meta["description"]
        == "en_news 1.2, refined with spacy_c2f. Its fine labels: airline, bank."
    )
    assert (meta["author"], meta["c2f_base"]["author"]) == ("", "The makers")
    assert list(meta["performance"]) == ["c2f_cross_validation_accuracy"]
    assert meta["labels"]["c2f_refine"] == ["airline", "bank"]
    ruled.meta.update(author="Our team", description="Ours")
    refine(ruled, toy.sentences(["singer"], 5), **own_models)
    assert (ruled.meta["author"], ruled.meta["description"]) == ("Our team", "Ours")


def without_tokenizer(folder):
    for file in folder.glob("tokenizer*"):
        file.unlink()


def with_other_weights(folder):
    weights = load_file(folder / "model.safetensors")
    save_file({f"other.{name}": own for name, own in weights.items()}, folder / "model.safetensors")


def with_another_size(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"intermediate_size": 32}))


def with_a_pointer(folder):
    (folder / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")


def with_a_slow_tokenizer(folder):
    without_tokenizer(folder)
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "CanineTokenizer"}')


def with_a_decoder(folder):
    AutoConfig.for_model("t5").save_pretrained(folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (without_tokenizer, "has no tokenizer files"),
        (with_other_weights, "do not match its config.json"),
        (with_another_size, "do not match its config.json"),
        (with_a_pointer, "git lfs pull"),
        (with_a_slow_tokenizer, "only a slow tokenizer"),
        (with_a_decoder, "encoder-decoder"),
    ],
)
@pytest.mark.parametrize("option", ["encoder", "name_model"])
def test_a_model_that_would_give_nonsense_is_refused(
    ruled, own_models, tmp_path, damage, message, option
):
    damage(folder := Path(shutil.copytree(own_models["encoder"], tmp_path / "model")))
    with pytest.raises(C2FError, match=message):
        refine(ruled, ORGS, **own_models | {option: folder})


def test_a_modernbert_classifier_gives_its_own_tags_also_when_saved(bert, tmp_path):
    tokenizer, tags = AutoTokenizer.from_pretrained(bert), ["O", "B-ORG", "I-ORG"]
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    ids = dict.fromkeys(
        ["pad_token_id", "bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 0
    )
    config = AutoConfig.for_model(
        "modernbert", vocab_size=len(tokenizer), id2label=dict(enumerate(tags)), **sizes, **ids
    )
    network = AutoModelForTokenClassification.from_config(config).eval()
    network.save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    load(tmp_path / "model", precision="float32").to_disk(tmp_path / "saved")
    nlp = spacy.load(tmp_path / "saved")
    tagger, text = nlp.get_pipe("c2f_coarse").model, "Aldan Air bought new jets"
    (vectors,) = tagger.encoder.encode([nlp.make_doc(text)[:]])
    expected = network(tokenizer(text, return_tensors="pt").input_ids).logits[0, 1:-1]
    torch.testing.assert_close(tagger.head(vectors.first), expected)


@pytest.mark.parametrize(
    "tags", ["O B-PER M-PER E-PER S-PER", "o b_PER i_PER l_PER u_PER", "O PER-B PER-M PER-E PER-W"]
)
def test_unusual_tags_give_whole_entities(tags):
    scores = torch.eye(5)[[1, 2, 3, 4, 0]].numpy()
    found = TagSet(standard_tags(tags.split()), strict=False).decode(scores)
    assert found == [(0, 3, "PER"), (3, 4, "PER")]


def test_a_label_that_looks_like_a_tag_stays_whole():
    assert standard_tags(["O", "M_and_A", "PER"]) == ["O", "M_and_A", "PER"]


def test_the_default_models_are_pinned_and_fetch_no_kernels(bert, monkeypatch):
    asked, real = [], AutoModel.from_pretrained
    monkeypatch.setattr(
        AutoModel, "from_pretrained", lambda _, **k: asked.append(k) or real(bert, **k)
    )
    checkpoints.load_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    assert (len(asked[0]["revision"]), asked[0]["use_kernels"]) == (40, False)


def test_a_name_model_pools_and_prompts_as_its_files_say(bert, tmp_path):
    folder = Path(shutil.copytree(bert, tmp_path / "model"))
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')
    prompts = {"prompts": {"query": "Today "}, "default_prompt_name": "query"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    reader = NameReader(str(folder))
    inputs = AutoTokenizer.from_pretrained(bert)("Today jets", return_tensors="pt")
    first = reader.network(**inputs).last_hidden_state[0, 0]
    assert torch.cosine_similarity(reader.read_texts(["jets"])[0], first, dim=0) > 0.999


def test_a_relative_name_model_is_found_again_from_another_folder(
    ruled, bert, tmp_path, monkeypatch
):
    monkeypatch.chdir(Path(bert).parent)
    refine(ruled, ORGS, encoder=Path(bert).name, name_model=Path(bert).name, texts=TEXTS)
    monkeypatch.chdir(tmp_path)
    assert "school" in refine(ruled, toy.sentences(["school"], 3), add=True).labels


def test_weasel_leaves_the_assets_addresses_alone():
    variables = yaml.safe_load((toy.ROOT / "project.yml").read_text())["vars"]
    addresses = [value for key, value in variables.items() if key.endswith("_url")]
    assert len(addresses) == 2
    assert list(map(convert_asset_url, addresses)) == addresses


def test_a_frozen_encoder_is_saved_in_16_bits_and_tags_without_its_library(
    ruled, own_models, tmp_path
):
    refine(ruled, ORGS, **own_models)
    ruled.to_disk(tmp_path)
    weights = load_file(tmp_path / "c2f_refine" / "encoder.safetensors")
    assert {own.dtype for own in weights.values()} == {torch.float16}
    assert toy.answers(spacy.load(tmp_path), TEXTS) == toy.up_to_rounding(toy.answers(ruled, TEXTS))
    code = "import spacy, sys; spacy.load(sys.argv[1])(sys.argv[2]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path, TEXTS[0]], text=True)
    is_packed = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    assert ("transformers.modeling_utils" in modules.split()) != is_packed
