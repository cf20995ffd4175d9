import json
import os
import subprocess
import sys

import numpy as np
import pytest
import spacy
import torch
from transformers import AutoConfig, AutoModel

from spacy_c2f import C2FError, annotate, load, refine
from spacy_c2f.model.runtimes import choice
from spacy_c2f.model.runtimes.bert_weights import FAMILIES, BertWeights
from tests import toy

TEXTS = toy.texts(toy.KINDS, 4, seed=9)
IDS = np.random.default_rng(0).integers(5, 50, (3, 9))
MASK = (np.arange(9) < np.array([[9], [6], [2]])).astype(np.int64)


def network(family, **settings):
    sizes = {"hidden_size": 64, "num_hidden_layers": 3, "num_attention_heads": 2, "vocab_size": 50}
    torch.manual_seed(0)
    made = AutoModel.from_config(AutoConfig.for_model(family, **sizes, **settings))
    # Fresh biases are 0 and fresh norms are 1, which would hide a mix-up among them.
    for weights in made.eval().requires_grad_(False).parameters():
        weights += torch.randn_like(weights) * (0.2 if weights.dim() == 1 else 0.05)
    return made


def parts(made):
    return BertWeights(made.config.to_dict(), made.state_dict())


def runtime(made, precision):
    return choice.frozen_runtime(parts(made), lambda: made, precision)


def real(layers):
    return torch.stack(list(layers), dim=2)[torch.from_numpy(MASK) == 1]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("precision", "least", "most"),
    [("float32", 0, 1e-5), ("bfloat16", 1e-4, 0.02), ("int8", 1e-4, 0.05)],
)
def test_each_precision_is_close_to_the_network_itself(family, precision, least, most):
    made = network(family)
    exact = real(choice.run_torch(made, "float32", IDS, MASK))
    found = real(runtime(made, precision)(IDS, MASK))
    assert least <= (exact - found).norm() / exact.norm() < most
    assert {weights.dtype for weights in made.parameters()} == {torch.float32}


@pytest.mark.parametrize("settings", [{"hidden_act": "relu"}, {"is_decoder": True}])
def test_an_unusual_network_runs_as_it_is(settings):
    made = network("bert", **settings)
    expected = choice.run_torch(made, "float32", IDS, MASK)
    torch.testing.assert_close(runtime(made, "float32")(IDS, MASK), expected)


def test_in_int8_a_text_does_not_depend_on_its_batch():
    run = runtime(network("bert"), "int8")
    torch.testing.assert_close(run(IDS, MASK)[1][0], run(IDS[:1], MASK[:1])[1][0])


def test_matrices_rounded_once_give_what_autocast_gives():
    made = network("mpnet")
    expected = choice.run_torch(made, "bfloat16", IDS, MASK)
    torch.testing.assert_close(runtime(made, "bfloat16")(IDS, MASK), expected)
    assert {weights.dtype for weights in made.parameters()} == {torch.float32}


def test_int8_names_an_encoder_that_it_cannot_run():
    assert "bert with relu" in parts(network("bert", hidden_act="relu")).obstacle
    assert "mpnet with gelu" in parts(network("mpnet")).obstacle


@pytest.mark.parametrize("family", FAMILIES)
def test_the_default_is_int8_only_for_bert(family, caplog):
    def last(precision):
        return runtime(made, precision)(IDS, MASK)[1]

    made = network(family)
    assert not last("int8").equal(last("auto"))
    assert last("fastest").equal(last("int8" if family == "bert" else "auto"))
    assert not caplog.text


def test_the_precision_is_saved_and_the_weights_stay_exact(refined_folder, tmp_path):
    exact, quick = load(refined_folder), load(refined_folder, precision="int8")
    found = toy.answers(quick, TEXTS)
    assert toy.labels(quick, TEXTS) == toy.labels(exact, TEXTS)
    assert found != toy.answers(exact, TEXTS)
    quick.to_disk(tmp_path)
    assert toy.answers(spacy.load(tmp_path), TEXTS) == found
    assert toy.answers(load(tmp_path, precision="float32"), TEXTS) == toy.answers(exact, TEXTS)


def test_annotate_takes_the_precision(refined_folder, tmp_path):
    (tmp_path / "in.txt").write_text(TEXTS[0])
    annotate(refined_folder, tmp_path / "in.txt", tmp_path / "out.jsonl", precision="int8")
    (entity,) = json.loads((tmp_path / "out.jsonl").read_text())["entities"]
    assert entity["score"] == load(refined_folder, precision="int8")(TEXTS[0]).ents[0]._.c2f_score


def test_an_encoder_of_its_own_takes_the_precision(ruled, own_models, tmp_path):
    ruled.to_disk(tmp_path)
    with pytest.raises(C2FError, match="no component of spacy_c2f"):
        load(tmp_path, precision="int8")
    refine(ruled, toy.sentences(["airline", "bank"], 5), **own_models)
    ruled.to_disk(tmp_path)
    quick = load(tmp_path, precision="int8")
    assert quick.config["components"]["c2f_refine"]["model"]["precision"] == "int8"
    assert toy.answers(quick, TEXTS) != toy.answers(load(tmp_path, precision="float32"), TEXTS)


def test_a_pipeline_saved_with_int8_runs_where_int8_cannot(
    refined_folder, tmp_path, monkeypatch, caplog
):
    load(refined_folder, precision="int8").to_disk(tmp_path)
    monkeypatch.setattr(BertWeights, "obstacle", "runs only on a CPU.")
    expected = toy.answers(load(refined_folder, precision="auto"), TEXTS)
    assert toy.answers(spacy.load(tmp_path), TEXTS) == expected
    assert "int8 runs only on a CPU" in caplog.text
    with pytest.raises(C2FError, match="int8 runs only on a CPU"):
        load(refined_folder, precision="int8")


def test_training_after_tagging_in_int8_tags_with_the_new_weights(trained):
    nlp = load(trained / "model-best", precision="int8")
    encoder, passage = nlp.get_pipe("c2f_coarse").encoder, [nlp.make_doc(TEXTS[0])[:]]
    before = encoder.encode(passage)[0].first
    encoder.start_training()[-1].data += 1
    encoder.stop_training()
    assert (encoder.encode(passage)[0].first - before).mean() == pytest.approx(1, abs=0.01)


def test_onnx_runtime_starts_with_its_telemetry_off():
    code = (
        "import os, sys\n"
        "def check(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'onnxruntime':\n"
        "        print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True)\n"
        "        os._exit(0)\n"
        "sys.addaudithook(check)\n"
        "import spacy_c2f.model.runtimes.int8"
    )
    variables = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables).strip() == b"1"


def test_onnx_runtime_is_also_told_to_send_no_telemetry(refined_folder, monkeypatch):
    import onnxruntime

    calls = []
    monkeypatch.setattr(onnxruntime, "disable_telemetry_events", lambda: calls.append("off"))
    load(refined_folder, precision="int8")(TEXTS[0])
    assert calls


def test_the_transformers_runtime_uses_no_private_operator(refined_folder, tmp_path, monkeypatch):
    expected = toy.up_to_rounding(toy.answers(load(refined_folder), TEXTS))
    for name in ("onednn", "PackedRuntime", "with_rounded_matrices"):
        monkeypatch.setattr(choice, name, None)
    load(refined_folder, runtime="transformers").to_disk(tmp_path)
    assert toy.answers(spacy.load(tmp_path), TEXTS) == expected
    setting = {"components.c2f_coarse.model.encoder.runtime": "transformers"}
    older = spacy.load(toy.RELEASED / "fast-shared", config=setting)
    assert "airline" in toy.labels(older, TEXTS)


def test_a_checkpoint_takes_the_runtime_before_it_first_runs(checkpoint, monkeypatch):
    monkeypatch.setattr(choice, "onednn", None)
    assert toy.labels(load(checkpoint, runtime="transformers"), TEXTS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"runtime": "torch"}, "auto, transformers"),
        ({"runtime": "transformers", "precision": "int8"}, "has no int8"),
    ],
)
def test_a_runtime_that_cannot_be_met_is_refused(refined_folder, settings, message):
    with pytest.raises(C2FError, match=message):
        load(refined_folder, **settings)
