"""Split the labels of a spaCy NER pipeline into finer ones, from a few examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import registry  # noqa: F401 - registers the factories and extensions
from .errors import C2FError

__version__ = "0.3.0"

if TYPE_CHECKING:
    from .fit.refine import refine as refine
    from .pipeline.loading import load as load
    from .tools.annotate.annotate import annotate as annotate
    from .tools.evaluate.compare import compare as compare
    from .tools.evaluate.evaluate import evaluate as evaluate
    from .tools.evaluate.scoring import Evaluation as Evaluation
    from .tools.explain import explain as explain
    from .tools.explore.explore import explore as explore
    from .tools.labels import merge_labels as merge_labels
    from .tools.labels import remove_label as remove_label
    from .tools.labels import rename_label as rename_label
    from .tools.labels import withdraw_examples as withdraw_examples
    from .tools.mine import mine as mine
    from .tools.mine import name_mined as name_mined
    from .tools.names import add_names as add_names
    from .tools.names import remove_names as remove_names
    from .tools.suggest.suggest import suggest as suggest
    from .training.summary import Summary as Summary

# spaCy imports this package for every pipeline, so transformers must wait until it is needed.
_HOMES = {
    "Evaluation": ".tools.evaluate.scoring",
    "Summary": ".training.summary",
    "annotate": ".tools.annotate.annotate",
    "evaluate": ".tools.evaluate.evaluate",
    "load": ".pipeline.loading",
    "compare": ".tools.evaluate.compare",
    "explain": ".tools.explain",
    "explore": ".tools.explore.explore",
    "suggest": ".tools.suggest.suggest",
    "mine": ".tools.mine",
    "name_mined": ".tools.mine",
    "add_names": ".tools.names",
    "remove_names": ".tools.names",
    "merge_labels": ".tools.labels",
    "remove_label": ".tools.labels",
    "rename_label": ".tools.labels",
    "withdraw_examples": ".tools.labels",
    "refine": ".fit.refine",
}
__all__ = ["C2FError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(import_module(_HOMES[name], __name__), name)
    if not isinstance(found, type):
        from .model.runtimes.host import torch_defaults

        found = torch_defaults()(found)
        found.__module__ = __name__  # where pickle will look for it
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
