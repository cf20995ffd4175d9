import os
import shutil

import pytest
import spacy
import torch
from huggingface_hub import constants
from spacy.cli.train import train
from spacy.lang.en import English

from spacy_c2f import refine
from tests import toy

# The test models are too small to gain from threads.
torch.set_num_threads(1)


@pytest.fixture(scope="session", autouse=True)
def quick_loading():
    """Nearly halves `spacy.load`, and gives the same pipeline.

    spaCy builds a tokenizer with English's special cases, then replaces them with the saved ones.
    """
    load, special_cases = spacy.util.load_model_from_path, English.Defaults.tokenizer_exceptions

    def load_quickly(path, **options):
        if (path / "tokenizer").is_file() and "tokenizer" not in options.get("exclude", ()):
            English.Defaults.tokenizer_exceptions = {}
        try:
            return load(path, **options)
        finally:
            English.Defaults.tokenizer_exceptions = special_cases

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spacy.util, "load_model_from_path", load_quickly)
        yield


@pytest.fixture(scope="session", autouse=True)
def own_register(tmp_path_factory):
    """Keeps the aliases of the tests' model folders out of the user's cache."""
    folder = str(tmp_path_factory.mktemp("assets"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_ASSETS_CACHE", folder)
        patch.setattr(constants, "HF_ASSETS_CACHE", folder)
        yield


@pytest.fixture
def web_sm():
    if not os.environ.get("C2F_REQUIRE_MODELS"):
        pytest.importorskip("en_core_web_sm", reason="run `make english` to install it")
    return spacy.load("en_core_web_sm")


@pytest.fixture(scope="session")
def chromium():
    """The browser's path."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        stop = pytest.fail if os.environ.get("C2F_REQUIRE_MODELS") else pytest.skip
        stop("Chromium is not on the PATH. Run `make browser` to install it.")
    return path


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return toy.save_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def other_bert(tmp_path_factory):
    return toy.save_bert(tmp_path_factory.mktemp("other_bert"), seed=1)


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    tags = ["O", "B-ORG", "I-ORG", "B-PER", "I-PER"]
    return toy.save_bert(tmp_path_factory.mktemp("checkpoint"), tags=tags)


@pytest.fixture(scope="session")
def trained(tmp_path_factory, bert):
    """The folder of a `spacy train` run with the default config, on the toy corpus."""
    folder = tmp_path_factory.mktemp("trained")
    overrides = toy.coarse_overrides(bert) | {"initialize.after_init.evaluations": 2}
    for seed, (part, count) in enumerate({"train": 60, "dev": 10}.items()):
        pairs = toy.sentences(toy.KINDS, count, seed, coarse=toy.KINDS)
        overrides[f"paths.{part}"] = str(toy.write_jsonl(folder / f"{part}.jsonl", pairs))
    train(toy.ROOT / "configs" / "coarse.cfg", folder, overrides=overrides)
    return folder


@pytest.fixture(scope="session")
def refined_folder(trained, tmp_path_factory):
    """The trained pipeline, saved with ORG split into airline and bank."""
    nlp, folder = spacy.load(trained / "model-best"), tmp_path_factory.mktemp("refined")
    refine(nlp, toy.sentences(["airline", "bank"], 5))
    nlp.to_disk(folder)
    return folder


@pytest.fixture(scope="session")
def fewnerd(tmp_path_factory):
    return toy.write_fewnerd(tmp_path_factory.mktemp("fewnerd"))


@pytest.fixture
def coarse(trained):
    return spacy.load(trained / "model-best")


@pytest.fixture
def ruled():
    """A pipeline with no encoder, whose entities have ids."""
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [
            {"label": parent, "id": f"id-{kind}", "pattern": [{"IS_TITLE": True}, {"TEXT": suffix}]}
            for kind, (parent, suffix, _) in toy.KINDS.items()
        ]
    )
    return nlp


@pytest.fixture
def own_models(bert):
    return {"encoder": bert, "name_model": bert}
