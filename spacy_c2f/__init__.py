"""Split the labels of a spaCy NER pipeline into finer ones, from a few examples.

nlp = spacy.load("en_core_web_sm")
spacy_c2f.refine(nlp, "examples.csv", texts="unlabelled.txt")
print([(ent.text, ent.label_) for ent in nlp("KLM borrowed from Barclays.").ents])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import registry  # noqa: F401 - registers the factories and extensions
from .errors import C2FError, naming_keywords

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .evaluation.scoring import Evaluation
    from .pipeline.loading import load
    from .training.summary import Summary
    from .workflows.annotating.annotate import annotate
    from .workflows.compare import compare
    from .workflows.evaluate import evaluate
    from .workflows.explain import explain
    from .workflows.explore import explore
    from .workflows.mine import mine, name_mined
    from .workflows.refine import refine
    from .workflows.suggest import suggest

__all__ = [
    "C2FError",
    "Evaluation",
    "Summary",
    "annotate",
    "compare",
    "evaluate",
    "explain",
    "explore",
    "load",
    "mine",
    "name_mined",
    "refine",
    "suggest",
]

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
    "refine": ".workflows.refine",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(import_module(_HOMES[name], __name__), name)
    if not isinstance(found, type):
        found = naming_keywords(found)
        found.__module__ = __name__  # where pickle will look for it
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
