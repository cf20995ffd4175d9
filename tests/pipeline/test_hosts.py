"""A pipeline works the same in whatever program, and on whatever system, it finds itself."""

import io
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
import spacy
import torch

from spacy_c2f import C2FError, explain, load, refine
from spacy_c2f.cli.app import main
from tests import toy

TEXTS = toy.texts(toy.KINDS, 2, seed=5)
FORKING_SERVER = """
import os, sys
import spacy_c2f, torch

torch.set_num_threads(2)
nlp = spacy_c2f.load(sys.argv[1], precision="int8")
expected = [entity.label_ for entity in nlp(sys.argv[2]).ents]
for tags in (True, False):
    if not (worker := os.fork()):
        # Unlike a worker of multiprocessing, this one frees its objects when it exits.
        sys.exit(tags and [entity.label_ for entity in nlp(sys.argv[2]).ents] != expected)
    print(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1]), flush=True)
"""


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
        assert torch.get_default_dtype() == dtype
    finally:
        torch.set_default_dtype(torch.float32)


SETTINGS = {
    "float64": lambda: default_dtype(torch.float64),
    "bfloat16": lambda: default_dtype(torch.bfloat16),
    "autocast": lambda: torch.autocast("cpu"),
    "inference_mode": torch.inference_mode,
    "no_grad": torch.no_grad,
    "another_device": lambda: torch.device("meta"),
}


def fit_save_and_tag(base, folder):
    nlp, labels = load(base), {"labels": {"plane": {"parents": []}}}
    examples = toy.sentences(["airline", "bank"], 4) + toy.marked_things(3, 0, {"jets": "plane"})
    refine(nlp, examples, labels=labels, texts=toy.texts(toy.KINDS, 6), mined_classes=2)
    nlp.to_disk(folder)
    loaded = spacy.load(folder)
    assert explain(loaded, loaded(TEXTS[0]).ents[0]).label == "airline"
    return toy.answers(loaded, TEXTS)


@pytest.fixture(scope="module")
def usual(trained, tmp_path_factory):
    return fit_save_and_tag(trained / "model-best", tmp_path_factory.mktemp("usual"))


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_hosts_settings_of_torch_change_nothing(setting, trained, usual, tmp_path):
    with SETTINGS[setting]():
        found = fit_save_and_tag(trained / "model-best", tmp_path)
    assert found == usual


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
def test_a_forked_worker_tags_and_exits(refined_folder):
    command = [sys.executable, "-c", FORKING_SERVER, refined_folder, TEXTS[0]]
    # The limit only ends a hang.
    assert subprocess.check_output(command, timeout=600).split() == [b"0", b"0"]


@pytest.mark.skipif(not shutil.which("git"), reason="Needs git.")
def test_a_pipeline_survives_a_checkout_with_windows_line_ends(refined_folder, tmp_path):
    shutil.copytree(refined_folder, tmp_path / "refined")
    git = ["git", "-c", "core.autocrlf=true", "-c", "core.safecrlf=false"]
    for command in ("init -q", "add -f refined", "checkout-index --all --prefix=windows/"):
        subprocess.run([*git, *command.split()], cwd=tmp_path, check=True)
    checkout = tmp_path / "windows" / "refined"
    splits = checkout / "c2f_refine" / "splits.json"
    assert b"\r\n" in splits.read_bytes()
    assert toy.answers(load(checkout), TEXTS) == toy.answers(load(refined_folder), TEXTS)
    splits.write_bytes(splits.read_bytes().replace(b"bank", b"tank"))
    with pytest.raises(C2FError, match=r"splits\.json is missing or has changed"):
        load(checkout)


def test_redirected_output_is_utf8_whatever_the_code_page(coarse, tmp_path, monkeypatch):
    refine(coarse, toy.sentences(["airline", "bank"], 3), names={"airline": ["Łódź Air", "全日空"]})
    coarse.to_disk(tmp_path)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file := io.BytesIO(), "cp1252"))
    monkeypatch.setattr(sys, "argv", ["spacy_c2f", "names", str(tmp_path)])
    with pytest.raises(SystemExit):
        main()
    sys.stdout.flush()
    assert file.getvalue().decode().splitlines()[1:] == ["Łódź Air,airline", "全日空,airline"]
