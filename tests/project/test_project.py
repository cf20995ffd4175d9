"""project.yml, run as a user would in a fresh copy."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from spacy.cli.package import package

from benchmarks.unpack import unpack
from spacy_c2f import C2FError
from tests import forks, toy


@pytest.fixture
def project(tmp_path):
    ignored = shutil.ignore_patterns("fewnerd", "__pycache__")
    for name in ("assets", "benchmarks", "configs"):
        shutil.copytree(toy.ROOT / name, tmp_path / name, ignore=ignored)
    shutil.copy(toy.ROOT / "project.yml", tmp_path)
    return tmp_path


def python(folder, *arguments, **env):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def spacy_project(folder, *arguments, **env):
    forks.run_module("spacy", "project", *arguments, cwd=folder, **env)


def test_the_workflow_ends_in_a_package_that_loads_by_name_offline(project, bert):
    data = toy.write_jsonl(project / "my data.jsonl", toy.sentences(toy.KINDS, 40))
    parents = {kind: parent for kind, (parent, _, _) in toy.KINDS.items()}
    (project / "parents.json").write_text(json.dumps(parents))
    models = shutil.copytree(bert, project / "tiny")
    overrides = toy.coarse_overrides("tiny")
    del overrides["paths.encoder"]
    variables = dict.fromkeys(["train", "dev", "examples", "test"], data.name) | {
        "encoder": "tiny",
        "to_coarse": " --label-map parents.json",
        "train_options": "".join(f" --{key} {value}" for key, value in overrides.items()),
    }
    spacy_project(project, "run", "all", ".", *as_variables(variables))
    assert json.loads((project / "metrics" / "refined.json").read_text())["fine"]["micro_f1"] > 0.8

    (wheel,) = project.glob("packages/*/dist/*.whl")
    with zipfile.ZipFile(wheel) as opened:
        assert "Requires-Dist: spacy-c2f" in opened.read(
            "en_refined-0.1.0.dist-info/METADATA"
        ).decode().replace("spacy_c2f", "spacy-c2f")
    python(project, "-m", "pip", "install", "--no-deps", "--target", "site", wheel)
    for folder in (models, project / "training"):
        shutil.rmtree(folder)
    code = (
        "import spacy; print(spacy.load('en_refined')('Aldan Air bought new jets.').ents[0].label_)"
    )
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(project / "empty")}
    assert python(project, "-c", code, PYTHONPATH="site", **offline).split() == ["airline"]


def as_variables(variables):
    return [part for key, value in variables.items() for part in (f"--vars.{key}", value)]


def paper_options(bert):
    coarse = toy.coarse_overrides(bert)
    del coarse["components.c2f_coarse.memory_prototypes"], coarse["paths.encoder"]
    return {
        "coarse_options": "".join(f" --{key} {value}" for key, value in coarse.items()),
        "fine_options": " --training.optimizer.learn_rate.rate 0.002",
    }


def test_the_papers_two_stages_run_as_a_workflow_and_package(project, bert):
    data = toy.write_jsonl(project / "my data.jsonl", toy.sentences(toy.KINDS, 16))
    parents = {kind: parent for kind, (parent, _, _) in toy.KINDS.items()}
    (project / "parents.json").write_text(json.dumps(parents))
    variables = dict.fromkeys(["train", "dev", "examples", "test"], data.name) | paper_options(bert)
    variables |= {"encoder": bert, "to_coarse": " --label-map parents.json"}
    spacy_project(project, "run", "finetuned", ".", *as_variables(variables))
    model = project / "training" / "finetuned" / "model-last"
    assert json.loads((model / "meta.json").read_text())["performance"]["c2f_micro_f"] > 0.8
    package(model, project / "packages", create_sdist=False)
    (folder,) = project.glob("packages/*")
    assert len(list(folder.rglob("encoder.msgpack"))) == 1
    needed = json.loads((folder / "meta.json").read_text())["requirements"]
    assert any(name.replace("_", "-").startswith("spacy-c2f") for name in needed)


def test_the_miner_trains_from_the_project_and_packages(project, bert):
    data = toy.write_jsonl(project / "my data.jsonl", toy.sentences(toy.KINDS, 8))
    things = toy.write_jsonl(project / "things.jsonl", toy.marked_things(3))
    variables = {"train": data.name, "new_examples": things.name, "new_dev": things.name}
    variables |= {"encoder": bert, "to_coarse": " --coarse"}
    variables["miner_options"] = " --training.optimizer.learn_rate 0.0005"
    # The one run with a new interpreter for each script line, as a user has.
    python(project, "-m", "spacy", "project", "run", "train-miner", ".", *as_variables(variables))
    model = project / "training" / "miner" / "model-last"
    assert json.loads((model / "meta.json").read_text())["performance"]["c2f_miner_macro_f"] > 0.8
    package(model, project / "packages", create_sdist=False)
    (meta,) = project.glob("packages/*/meta.json")
    assert "spacy-c2f" in str(json.loads(meta.read_text())["requirements"]).replace("_", "-")


def test_a_table_runs_as_a_workflow_with_its_variables(project, bert, fewnerd):
    variables = paper_options(bert) | {"fewnerd": fewnerd, "sets": "1", "seeds": "0,1"}
    variables["coarse_options"] += f" --paths.encoder {bert}"
    variables["fine_options"] += " --initialize.after_init.min_steps 0"
    variables["cross_file"] = toy.write_jsonl(
        project / "other corpus.jsonl", toy.sentences(toy.KINDS, 30, coarse=toy.KINDS)
    )
    variables["table_options"] = f" --name-model {bert}"
    spacy_project(project, "run", "c2fner-table-3", ".", *as_variables(variables))
    table = (project / "metrics" / "c2fner.md").read_text()
    assert "1 support set and 2 seeds" in table
    assert re.search(r"`finetune` \| [\d.]+ ± [\d.]+ / [\d.]+ ± [\d.]+ \| 32.1 / 33.7", table)


@pytest.fixture
def downloads(tmp_path_factory):
    """Made-up files in the layout of the two official archives."""
    folder = tmp_path_factory.mktemp("downloads")
    with zipfile.ZipFile(folder / "supervised.zip", "w") as archive:
        for part in ("train", "dev", "test"):
            archive.writestr(f"supervised/{part}.txt", f"Aldan\tperson-actor\n{part}\tO\n\n")
    line = json.dumps({"text": ["Aldan", "acts"], "label": ["B-person-actor", "O"]})
    with zipfile.ZipFile(folder / "c2fner.zip", "w") as archive:
        for name in ("fine/1shot", "fine/5shot", "medium-fine/1shot", "medium-fine/5shot"):
            for number in range(1, 6):
                archive.writestr(f"C2FNER-46ce963/dataset/{name}/{number}.json", line)
    return folder


def test_assets_are_fetched_and_unpacked(project, downloads):
    handler = partial(SimpleHTTPRequestHandler, directory=downloads)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        urls = [
            "--vars.fewnerd_url",
            f"{base}/supervised.zip",
            "--vars.support_url",
            f"{base}/c2fner.zip",
        ]
        try:
            spacy_project(project, "assets", ".", *urls, NO_PROXY="127.0.0.1")
        finally:
            server.shutdown()
    spacy_project(project, "run", "unpack-fewnerd", ".")
    assert "test\tO" in (project / "assets" / "fewnerd" / "test.txt").read_text()
    assert len(list(project.glob("assets/fewnerd/support/*.jsonl"))) == 12


def test_a_cut_off_download_is_named_and_nothing_is_unpacked(downloads):
    archive = downloads / "c2fner.zip"
    archive.write_bytes(archive.read_bytes()[:200])
    with pytest.raises(C2FError, match=r"c2fner\.zip is missing or is not a whole zip"):
        unpack(downloads)
    assert sorted(file.name for file in downloads.iterdir()) == ["c2fner.zip", "supervised.zip"]
