"""A saved pipeline of each kind, made from files that have planted words and paths."""

import shutil
import tempfile
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train

from spacy_c2f import load, mine, name_mined, refine
from tests import toy
from tests.recipes.test_terms import train_toy_head
from tests.saved.planted import CORPUS, FOLDER, SPLIT, TEXTS, THINGS

KINDS = [
    *("coarse.cfg", "refine.cfg", "finetune.cfg", "miner.cfg", "checkpoint", "shared", "own"),
    *("added", "finetune", "tokens", "terms", "mined"),
]


@pytest.fixture(scope="session")
def private(tmp_path_factory, bert, checkpoint):
    """The user's folder, with their models and files, and a coarse pipeline trained there."""
    folder = tmp_path_factory.mktemp(FOLDER)
    for name, source in {"bert": bert, "ner": checkpoint}.items():
        shutil.copytree(source, folder / name)
    for name, pairs in {"corpus": CORPUS, "split": SPLIT}.items():
        toy.write_jsonl(folder / f"{name}.jsonl", pairs)
    (folder / "texts.txt").write_text("\n".join(TEXTS))
    (folder / "labels.yml").write_text("labels:\n  airline: {parents: [ORG]}\n")
    _train(folder, "coarse.cfg", "corpus", toy.coarse_overrides(str(folder / "bert")))
    return folder


def _train(folder, config, corpus, overrides):
    paths = {f"paths.{part}": str(folder / f"{corpus}.jsonl") for part in ("train", "dev")}
    train(toy.ROOT / "configs" / config, folder / config, overrides=overrides | paths)


@pytest.fixture(scope="session", params=KINDS)
def saved(request, private, tmp_path_factory):
    kind, output = request.param, tmp_path_factory.mktemp("saved")
    if not kind.endswith(".cfg"):
        _fit(kind, private).to_disk(output)
        return output
    start = {"paths.model": str(private / "coarse.cfg" / "model-best")}
    # These are given outside [paths], as a user may.
    start["initialize.components.c2f_refine.texts"] = str(private / "texts.txt")
    start["initialize.components.c2f_refine.label_file"] = str(private / "labels.yml")
    brief = {"initialize.after_init.min_steps": 2, "initialize.after_init.epochs": 1}
    if kind == "miner.cfg":
        start = {
            "paths.encoder": str(private / "bert"),
            "paths.base": str(private / "corpus.jsonl"),
        }
        start |= {f"initialize.components.c2f_miner.{k}": 1 for k in ("min_steps", "base_epochs")}
    if kind != "coarse.cfg":
        _train(private, kind, "split", start if kind == "refine.cfg" else start | brief)
    return private / kind / "model-best"


def _fit(kind, private):
    bert, texts, examples = private / "bert", private / "texts.txt", private / "split.jsonl"
    own = {"encoder": bert, "name_model": bert, "texts": texts}
    new = {"labels": {"labels": {"plane": {"parents": []}}}, "texts": texts}
    nlp = load(private / ("ner" if kind == "checkpoint" else "coarse.cfg/model-best"))
    if kind in ("own", "added", "terms"):
        nlp = spacy.blank("en")
        pattern = [{"IS_TITLE": True}, {"TEXT": {"IN": ["Air", "Bank"]}}]
        nlp.add_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": pattern}])
        # As in a pipeline that the user trained with spaCy.
        nlp.config["paths"]["train"] = str(private / "corpus.jsonl")
    match kind:
        case "checkpoint":
            refine(nlp, examples, parent="ORG", name_model=bert, texts=texts)
        case "shared":
            refine(nlp, examples, labels=private / "labels.yml", texts=texts)
        case "own":
            refine(nlp, examples, **own)
        case "added":
            refine(nlp, SPLIT[::2], **own)
            refine(nlp, SPLIT[1::2], add=True)
        case "finetune":
            refine(nlp, examples, method="finetune", epochs=1)
        case "tokens":
            refine(nlp, THINGS, mined_classes=2, **new)
        case "terms":
            # A new folder each time, since the fixture runs again for each file that uses it.
            types = train_toy_head(Path(tempfile.mkdtemp(dir=private)), str(bert))
            refine(nlp, THINGS, encoder=types, **new)
        case "mined":
            name_mined(nlp, {mine(nlp, texts, classes=2)[0].name: "thing"})
    return nlp
