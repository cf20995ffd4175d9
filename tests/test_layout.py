"""The package's folders import one way. docs/contributing.md describes them."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest

from tests import toy

PACKAGE = toy.ROOT / "spacy_c2f"
# From the bottom up.
LAYERS = [
    "errors",
    "progress",
    "data",
    "model",
    "saved",
    "pipeline",
    "training",
    "papers",
    "fit",
    "tools",
    "registry",
    "cli",
    "__main__",
]
FILES = {
    ".".join(file.relative_to(toy.ROOT).with_suffix("").parts): file
    for file in PACKAGE.rglob("*.py")
}


def imports_of(module):
    """The package's modules that it imports, inside its functions too, but not only for types."""
    tree = ast.parse(FILES[module].read_text(encoding="utf-8"))
    tree.body = [n for n in tree.body if not ast.unparse(n).startswith("if TYPE_CHECKING:")]
    names = set()
    # registry.py joins the layers: it hands each component the trainer from the layer above it.
    for node in tree.body if module == "spacy_c2f.registry" else ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            own = (f"{base}.{alias.name}" for alias in node.names)
            names |= {name if name in FILES else base for name in own}
    return {found for name in names for found in (name, f"{name}.__init__") if found in FILES}


@pytest.fixture(scope="module")
def graph():
    return {module: imports_of(module) for module in FILES}


def test_a_folder_imports_only_from_those_below_it(graph):
    def level(module):
        return [*LAYERS, "__init__"].index(module.split(".")[1])

    assert "spacy_c2f.model.encoder" in graph["spacy_c2f.pipeline.refine"]
    assert [(a, b) for a in graph for b in graph[a] if level(b) > level(a)] == []


def test_no_files_import_each_other_in_a_cycle(graph):
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)


def test_loading_and_tagging_imports_no_training_code_and_hooks_no_fork():
    code = """
import os, pathlib, sys
register = os.register_at_fork
def watch(**hooks):
    print("hook:" + sys._getframe(1).f_globals["__name__"])
    register(**hooks)
os.register_at_fork = watch
import spacy
for config in pathlib.Path(sys.argv[1]).glob("*/config.cfg"):
    assert spacy.load(config.parent)("Aldan Air bought new jets.").ents
print(*sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", code, toy.RELEASED], text=True).split()
    # spaCy builds everything that a config names, the loss included.
    ours = {name for name in printed if name.startswith("spacy_c2f.")}
    loss = "spacy_c2f.papers.c2fner.losses"
    folders = {name.split(".")[1] for name in ours if not loss.startswith(name)}
    assert "pipeline" in folders
    assert folders <= {"registry", *LAYERS[: LAYERS.index("training")]}
    assert not [name for name in printed if name.startswith("hook:spacy_c2f")]
