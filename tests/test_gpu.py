"""Each step runs in a process of its own, since spaCy's choice of device is global."""

import json
import os
import subprocess
import sys

import pytest
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu

from tests import toy

pytestmark = pytest.mark.skipif(
    not (has_cupy_gpu and has_torch_cuda_gpu), reason="There is no CUDA GPU with cupy."
)
KINDS = ["airline", "bank"]
DEVICES = """
import spacy, sys
spacy.require_gpu()
nlp = spacy.load(sys.argv[1])
vectors = nlp.components[0][1].encoder.encode([nlp("Aldan Air bought new jets.")[:]])[0]
print(vectors.first.device.type)
"""


def run(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | variables, text=True)


@pytest.fixture(scope="module")
def trained_on_gpu(bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    corpus = toy.write_jsonl(folder / "train.jsonl", toy.sentences(toy.KINDS, 60, coarse=toy.KINDS))
    overrides = toy.coarse_overrides(bert) | {"paths.train": corpus, "paths.dev": corpus}
    overrides["components.c2f_coarse.model.encoder.precision"] = "auto"
    options = [f"--{key}={value}" for key, value in overrides.items()]
    config = toy.ROOT / "configs" / "coarse.cfg"
    run("-m", "spacy", "train", config, "--output", folder, "--gpu-id", 0, *options)
    return folder / "model-best"


def test_require_gpu_moves_the_encoder(trained_on_gpu):
    assert run("-c", DEVICES, trained_on_gpu).strip() == "cuda"


@pytest.mark.parametrize("method", ["fast", "finetune"])
def test_a_pipeline_made_on_a_gpu_tags_alike_on_a_cpu(trained_on_gpu, tmp_path, method):
    examples = toy.write_jsonl(tmp_path / "examples.jsonl", toy.sentences(KINDS, 5))
    texts, refined = tmp_path / "in.txt", tmp_path / "refined"
    texts.write_text("\n".join(toy.texts(KINDS, 3, seed=9)))
    options = ["--examples", examples, "--method", method, "--output", refined, "--gpu-id", 0]
    run("-m", "spacy_c2f", "refine", "--model", trained_on_gpu, *options)
    tag = ["-m", "spacy_c2f", "annotate", refined, texts]
    run(*tag, tmp_path / "gpu.jsonl", "--gpu-id", 0)
    run(*tag, tmp_path / "cpu.jsonl", CUDA_VISIBLE_DEVICES="")
    for name in ("gpu.jsonl", "cpu.jsonl"):
        records = map(json.loads, (tmp_path / name).read_text().splitlines())
        labels = [entity["label"] for record in records for entity in record["entities"]]
        assert labels == ["airline"] * 3 + ["bank"] * 3


def test_a_new_label_made_on_a_gpu_is_found_on_a_cpu(trained_on_gpu, bert, tmp_path):
    examples = toy.write_jsonl(tmp_path / "examples.jsonl", toy.marked_things(5)[:5])
    (tmp_path / "labels.yml").write_text("labels:\n  plane: {parents: []}\n")
    options = ["--examples", examples, "--labels", tmp_path / "labels.yml", "--name-model", bert]
    options += ["--output", tmp_path / "refined", "--gpu-id", 0]
    run("-m", "spacy_c2f", "refine", "--model", trained_on_gpu, *options)
    explain = ["-m", "spacy_c2f", "explain", tmp_path / "refined", "Aldan Air bought new jets."]
    assert "jets: plane" in run(*explain, CUDA_VISIBLE_DEVICES="")
