"""Split the labels of a spaCy NER pipeline into finer ones, from a few examples."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import registry  # noqa: F401 - registers the factories and extensions
from .errors import C2FError, naming_keywords

__version__ = "0.3.0"

if TYPE_CHECKING:
    from .evaluation.scoring import Evaluation as Evaluation
    from .pipeline.loading import load as load
    from .training.summary import Summary as Summary
    from .workflows.annotating.annotate import annotate as annotate
    from .workflows.compare import compare as compare
    from .workflows.evaluate import evaluate as evaluate
    from .workflows.explain import explain as explain
    from .workflows.explore import explore as explore
    from .workflows.mine import mine as mine
    from .workflows.mine import name_mined as name_mined
    from .workflows.names import add_names as add_names
    from .workflows.names import remove_names as remove_names
    from .workflows.refine import refine as refine
    from .workflows.suggest import suggest as suggest

# spaCy imports this package for every pipeline, so transformers must wait until it is needed.
_HOMES = {
    "Evaluation": ".evaluation.scoring",
    "Summary": ".training.summary",
    "annotate": ".workflows.annotating.annotate",
    "evaluate": ".workflows.evaluate",
    "load": ".pipeline.loading",
    "compare": ".workflows.compare",
    "explain": ".workflows.explain",
    "explore": ".workflows.explore",
    "suggest": ".workflows.suggest",
    "mine": ".workflows.mine",
    "name_mined": ".workflows.mine",
    "add_names": ".workflows.names",
    "remove_names": ".workflows.names",
    "refine": ".workflows.refine",
}
__all__ = ["C2FError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(import_module(_HOMES[name], __name__), name)
    if not isinstance(found, type):
        from .models.runtimes.host import torch_defaults

        found = naming_keywords(torch_defaults()(found))
        found.__module__ = __name__  # where pickle will look for it
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
