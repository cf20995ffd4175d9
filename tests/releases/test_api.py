"""What docs/api.md listed in the first release. Later releases may add to it, and change none."""

import dataclasses
import inspect
from functools import reduce
from typing import get_args, get_type_hints

import pytest
import spacy
import typer
from spacy.tokens import Span

import spacy_c2f
from spacy_c2f.cli.app import app

NEEDED = inspect.Parameter.empty
READING = {"format": None, "encoding": "utf-8", "tag_names": None, "skip_bad": False}
TEXTS = {"seed": 0, "encoding": "utf-8"}
DEVICE = {"lang": "en", "gpu_id": -1}
MODELS = {"encoder": None, "name_model": None}
REFINE = {
    "labels": None,
    "parent": None,
    "texts": None,
    "max_mentions": 10000,
    "max_tokens": 60000,
    "mined_classes": 25,
    "shots": None,
    "exhaustive": False,
    "keep_labels": None,
    "threshold": None,
    "keep_examples": False,
    "use_names": True,
    "method": "fast",
    "epochs": None,
    "seed": 0,
    **MODELS,
    **READING,
}
EXPLORE = {"clusters": 12, "max_mentions": 3000, "report": None, **MODELS, **TEXTS}
SUGGEST = {"count": 100, "audit": False, "max_mentions": 3000, **TEXTS}
MINE = {"pair_threshold": 0.68, "method": "muco", "max_tokens": 60000, "encoder": None, **TEXTS}
ANNOTATE = {
    "text_field": "text",
    "entities_field": "entities",
    "processes": 1,
    "ray": None,
    "encoding": "utf-8",
    "precision": None,
    **DEVICE,
}

# The positional arguments in order, then the defaults.
FUNCTIONS = {
    "refine": ("nlp examples", {"examples": (), **REFINE}),
    "evaluate": ("nlp examples", {"report": None, **READING}),
    "explore": ("nlp texts", {"parents": (), **EXPLORE}),
    "suggest": ("nlp texts output", {"output": None, "examples": (), **SUGGEST}),
    "compare": ("nlp old texts", {"max_texts": 5000, **TEXTS}),
    "explain": ("nlp entity", {"count": 3}),
    "mine": ("nlp texts", {"classes": 20, **MINE}),
    "name_mined": ("nlp names", {}),
    "annotate": ("pipeline input output", ANNOTATE),
    "load": ("model", {"lang": "en", "precision": None}),
}
COMMANDS = {
    "refine": (
        "",
        REFINE | DEVICE | {"model": None, "examples": None, "dev": None, "output": "refined"},
    ),
    "evaluate": (
        "pipeline file",
        dict.fromkeys(["output", "report", "against", "precision"])
        | {"max_texts": 5000, **DEVICE, **READING},
    ),
    "explore": ("pipeline", {"texts": None, "parent": None, **EXPLORE, **DEVICE}),
    "suggest": (
        "pipeline",
        {"texts": None, "examples": None, "output": "suggestions.xlsx", **SUGGEST, **DEVICE},
    ),
    "explain": ("pipeline text", {"count": 3, **DEVICE}),
    "mine": (
        "pipeline",
        {"texts": None, "name": None, "output": None, "classes": 20, **MINE, **DEVICE},
    ),
    "annotate": ("pipeline input output", ANNOTATE),
    "convert": (
        "input output",
        dict.fromkeys(["dev_output", "dev_share", "label_map"])
        | {"lang": "en", "seed": 0, "coarse": False, **READING},
    ),
    "init-config": ("name output", {"lang": "en", "encoder": None}),
}
# From a function, through attributes, to an object and its attributes.
RESULTS = {
    "refine": "notes labels",
    "refine.labels": "parents found_by examples_used examples_lost name_only shares "
    "right_when_left_out",
    "evaluate": "fine coarse unscored notes calibration_error audit",
    "evaluate.fine": "precision recall micro_f1 macro_f1 per_label",
    "evaluate.coarse.per_label": "precision recall f1 support",
    "evaluate.audit": "accuracy precision recall",
    "evaluate.audit.accuracy": "value low high rows",
    "explore": "name size common typical",
    "mine.typical": "before text after",
    "suggest": "entity text guess score parent start drawn",
    "compare": "texts unchanged changes",
    "compare.changes": "old new size typical",
    "explain": "label score runners_up nearest",
    "explain.nearest": "label quote similarity",
    "annotate": "records resumed rejected rejected_file",
}
ENCODER = "spacy_c2f.TransformerEncoder.v1"
FACTORIES = {
    "c2f_coarse": {
        "model.@architectures": "spacy_c2f.EntityTagger.v1",
        "model.encoder.name": "google-bert/bert-base-cased",
        "loss.@losses": "spacy_c2f.PrototypeMargin.v1",
        "clusters": 50,
        "warmup_epochs": 0,
        "memory_mentions": 3000,
        "memory_prototypes": 400,
        "name_model": "auto",
        "seed": 0,
    },
    "c2f_refine": {
        "model.@architectures": ENCODER,
        "method": "fast",
        "upstream": "c2f_coarse",
        "keep_labels": False,
        "threshold": 0.0,
    },
    "c2f_miner": {
        "model.@architectures": ENCODER,
        "loss.@losses": "spacy_c2f.CosinePrototype.v1",
        "upstream": "c2f_coarse",
        "threshold": 0.0,
    },
}
EITHER_METHOD = {"label_file": None, "parent": None, "texts": None, "seed": 0}
INITIALIZE = {
    ("c2f_coarse", None): {"checkpoint": None},
    ("c2f_refine", "fast"): EITHER_METHOD
    | {"shots": None, "exhaustive": False, "use_names": True, "name_model": None},
    ("c2f_refine", "finetune"): EITHER_METHOD
    | {"coarse": None, "clusters": 50, "neighbours": 6, "votes": 3, "bootstrap_every": 10}
    | {"loss": ...},
    ("c2f_miner", None): {
        "base": None,
        "method": "muco",
        "classes": 5,
        "pair_threshold": None,
        "mapping_epochs": 3,
        "base_epochs": 10,
        "base_rate": 2e-5,
        "batch_tokens": 2000,
        "min_steps": 40,
        "seed": 0,
    },
}
REGISTERED = {
    "architectures EntityTagger": {"encoder": NEEDED},
    "architectures TransformerEncoder": {
        "name": None,
        "window": 128,
        "overlap": ...,
        "batch_pieces": 2048,
        "precision": ...,
        "trainable_layers": None,
        "cache_megabytes": 2000,
    },
    "losses PrototypeMargin": {"margin": 2.0, "weight": 0.2},
    "losses PrototypeMixture": {"mixture_weight": 1.0, "distance_weight": 1.0},
    "losses CosinePrototype": {},
    "readers Corpus": {"path": NEEDED, **READING},
    "batchers batch_by_length": {"words": NEEDED, "tokenizer": None},
    "schedules warmup_then_decay": dict.fromkeys(["rate", "steps"], NEEDED),
    "callbacks plan_steps": dict.fromkeys(["epochs", "min_steps", "evaluations"], NEEDED),
    "callbacks forget_text": {},
}


def assert_defaults(function, expected):
    """Any default will do where `...` is expected. A keyword added since must have a default."""
    found = {name: own.default for name, own in inspect.signature(function).parameters.items()}
    assert {k: ... if expected[k] is ... and found[k] else found[k] for k in expected} == expected
    return [name for name in found if found[name] is NEEDED and name not in expected]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name):
    function, (positional, defaults) = getattr(spacy_c2f, name), FUNCTIONS[name]
    parameters = inspect.signature(function).parameters.values()
    found = [own.name for own in parameters if own.kind is own.POSITIONAL_OR_KEYWORD]
    assert found[: len(positional.split())] == positional.split()
    assert assert_defaults(function, defaults) == [n for n in found if n not in defaults]


@pytest.mark.parametrize("path", RESULTS)
def test_results(path):
    def innermost(kind):
        inner = [own for own in get_args(kind) if own is not type(None)]
        return innermost(inner[-1]) if inner else kind

    function, *steps = path.split(".")
    kind = innermost(inspect.signature(getattr(spacy_c2f, function)).return_annotation)
    for step in steps:
        kind = innermost(get_type_hints(kind)[step])
    assert set(RESULTS[path].split()) <= {*get_type_hints(kind), *dir(kind)}


def test_classes_and_extensions():
    assert issubclass(spacy_c2f.C2FError, ValueError)
    assert all(map(dataclasses.is_dataclass, (spacy_c2f.Summary, spacy_c2f.Evaluation)))
    assert all(map(Span.has_extension, ("c2f_coarse", "c2f_fine", "c2f_score")))


@pytest.mark.parametrize("name", COMMANDS)
def test_commands(name):
    parameters, (positional, defaults) = (
        typer.main.get_command(app).commands[name].params,
        COMMANDS[name],
    )
    assert [p.name for p in parameters if p.param_type_name == "argument"] == positional.split()
    options = {flag: p for p in parameters for flag in (*p.opts, *p.secondary_opts)}
    flags = {f"--{key.replace('_', '-')}": str(default) for key, default in defaults.items()}
    assert {flag: str(options[flag].default) for flag in flags} == flags
    for flag in flags.keys() & {"--keep-labels", "--use-names"}:
        assert flag.replace("--", "--no-") in options
    for flag in flags.keys() & {"--examples", "--texts", "--name"}:
        assert options[flag].multiple
    for flag in flags.keys() & {"--exhaustive", "--keep-examples", "--audit", "--skip-bad"}:
        assert options[flag].is_flag


@pytest.mark.parametrize("factory", FACTORIES)
def test_factories(factory):
    nlp = spacy.blank("en")
    assert nlp.add_pipe(factory).labels == ()
    config, expected = nlp.get_pipe_config(factory), FACTORIES[factory]
    assert {key: reduce(dict.get, key.split("."), config) for key in expected} == expected


@pytest.mark.parametrize(("factory", "prefix"), [("c2f_refine", "c2f"), ("c2f_miner", "c2f_miner")])
def test_score_names(factory, prefix):
    assert {f"{prefix}_micro_f", f"{prefix}_macro_f"} <= set(
        spacy.blank("en").add_pipe(factory).score([])
    )


@pytest.mark.parametrize(("factory", "method"), INITIALIZE)
def test_initialize_keys(factory, method):
    pipe = spacy.blank("en").add_pipe(factory, config={"method": method} if method else {})
    assert assert_defaults(pipe.initialize, INITIALIZE[factory, method]) == ["get_examples"]


@pytest.mark.parametrize("entry", REGISTERED)
def test_registered_functions(entry):
    registry, name = entry.split()
    function = spacy.registry.get(registry, f"spacy_c2f.{name}.v1")
    assert assert_defaults(function, REGISTERED[entry]) == []
