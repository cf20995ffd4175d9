"""Each release's documented API. Later releases may add to it, and change none of it."""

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
from tests.releases.v1 import api as v1
from tests.releases.v1.api import NEEDED
from tests.releases.v4 import api as v4

SWITCHES = {"--keep-labels", "--use-names", "--overwrite-ents", "--one-label-per-name"}


def each(table):
    """Runs a test on every `name` in this table of every release, with its `pinned` value."""
    rows = [
        pytest.param(name, pinned, id=f"{version}-{name}")
        for version, release in {"v1": v1, "v4": v4}.items()
        for name, pinned in getattr(release, table).items()
    ]
    return pytest.mark.parametrize(("name", "pinned"), rows)


def assert_defaults(function, expected):
    """Any default will do where `...` is expected. A keyword added since must have a default."""
    found = {name: own.default for name, own in inspect.signature(function).parameters.items()}
    assert {k: ... if expected[k] is ... and found[k] else found[k] for k in expected} == expected
    return [name for name in found if found[name] is NEEDED and name not in expected]


@each("FUNCTIONS")
def test_functions(name, pinned):
    function, (positional, defaults) = getattr(spacy_c2f, name), pinned
    parameters = inspect.signature(function).parameters.values()
    found = [own.name for own in parameters if own.kind is own.POSITIONAL_OR_KEYWORD]
    assert found[: len(positional.split())] == positional.split()
    assert assert_defaults(function, defaults) == [n for n in found if n not in defaults]


@each("RESULTS")
def test_results(name, pinned):
    def innermost(kind):
        inner = [own for own in get_args(kind) if own is not type(None)]
        return innermost(inner[-1]) if inner else kind

    function, *steps = name.split(".")
    kind = innermost(inspect.signature(getattr(spacy_c2f, function)).return_annotation)
    for step in steps:
        kind = innermost(get_type_hints(kind)[step])
    assert set(pinned.split()) <= {*get_type_hints(kind), *dir(kind)}


def test_classes_and_extensions():
    assert issubclass(spacy_c2f.C2FError, ValueError)
    assert isinstance(spacy_c2f.__version__, str)
    assert all(map(dataclasses.is_dataclass, (spacy_c2f.Summary, spacy_c2f.Evaluation)))
    assert all(map(Span.has_extension, ("c2f_coarse", "c2f_fine", "c2f_score")))


@each("COMMANDS")
def test_commands(name, pinned):
    parameters, (positional, defaults) = typer.main.get_command(app).commands[name].params, pinned
    assert [p.name for p in parameters if p.param_type_name == "argument"] == positional.split()
    options = {flag: p for p in parameters for flag in (*p.opts, *p.secondary_opts)}
    flags = {f"--{key.replace('_', '-')}": str(default) for key, default in defaults.items()}
    assert {flag: str(options[flag].default) for flag in flags} == flags
    for flag in flags.keys() & SWITCHES:
        assert flag.replace("--", "--no-") in options
    for flag in flags.keys() & {"--examples", "--texts", "--name", "--names", "--remove"}:
        assert options[flag].multiple
    for flag in flags.keys() & {"--exhaustive", "--keep-examples", "--audit", "--skip-bad"}:
        assert options[flag].is_flag


@each("FACTORIES")
def test_factories(name, pinned):
    nlp = spacy.blank("en")
    assert nlp.add_pipe(name).labels == ()
    config = nlp.get_pipe_config(name)
    assert {key: reduce(dict.get, key.split("."), config) for key in pinned} == pinned


@pytest.mark.parametrize(("factory", "prefix"), [("c2f_refine", "c2f"), ("c2f_miner", "c2f_miner")])
def test_score_names(factory, prefix):
    assert {f"{prefix}_micro_f", f"{prefix}_macro_f"} <= set(
        spacy.blank("en").add_pipe(factory).score([])
    )


@each("INITIALIZE")
def test_initialize_keys(name, pinned):
    factory, method = name
    pipe = spacy.blank("en").add_pipe(factory, config={"method": method} if method else {})
    assert assert_defaults(pipe.initialize, pinned) == ["get_examples"]


@each("REGISTERED")
def test_registered_functions(name, pinned):
    registry, stem = name.split()
    function = spacy.registry.get(registry, f"spacy_c2f.{stem}.v1")
    assert assert_defaults(function, pinned) == []
