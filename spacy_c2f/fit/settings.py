"""The options of `refine` that a fitted pipeline can take with no refit."""

from collections.abc import Iterable
from dataclasses import fields

from spacy.language import Language

from ..data.annotations import ReadOptions
from ..data.hierarchy import LabelTree
from ..errors import C2FError, option
from ..pipeline.component import Component, attach, find_all, find_last
from ..pipeline.refine import Refiner
from ..pipeline.together import check_together
from ..training.request import Request
from .metadata import describe_refined, rename_pipeline

_SETTINGS = (
    "keep_labels",
    "threshold",
    "one_label_per_name",
    "overwrite_ents",
    "spans_key",
    "together",
)


def is_fitted(nlp: Language) -> bool:
    """Whether it has fine labels or new labels."""
    return any(pipe.tree.parents or pipe.new_labels for pipe in find_all(nlp, Component))


def apply_settings(pipes: Iterable[Component], request: Request) -> None:
    given = _given(request).intersection(_SETTINGS)
    for pipe in pipes:
        for key in given.intersection(pipe.cfg):
            value = getattr(request, key)
            if key == "together":
                value = sorted(set(value) - {""})
            pipe.configure(key, None if value in ("", []) else value)


def check_settings(nlp: Language, request: Request) -> None:
    """Check the settings that list labels. Call once the fit has decided which labels exist."""
    refiner = find_last(nlp, Refiner)
    labels = [label for label in request.together or () if label]
    check_together(labels, refiner.tree if refiner else LabelTree())


def change_settings(nlp: Language, request: Request) -> list[str]:
    """Apply a request that has only settings, with no fit. Returns a note on the changes."""
    attach(nlp)
    given, pipes = _given(request), find_all(nlp, Component)
    settings = given - {"pipeline_name"}
    if others := sorted(settings - set(_SETTINGS)):
        raise C2FError(
            f"{option(others[0])} needs a fit, and there are no examples. To fit the pipeline's "
            f"earlier examples again, pass {option('add')}. Or give {option('examples')}."
        )
    if not given:
        raise C2FError(
            f"There is nothing to change in the pipeline. Give {option('examples')} or "
            f"{option('labels')}, or a setting such as {option('threshold')}."
        )
    if unused := sorted(settings.difference(*(pipe.cfg for pipe in pipes))):
        raise C2FError(f"No component of the pipeline takes {option(unused[0])}. Leave it out.")
    check_settings(nlp, request)
    before = [dict(pipe.cfg) for pipe in pipes]
    apply_settings(pipes, request)
    if [pipe.cfg for pipe in pipes] != before:
        describe_refined(nlp, name=request.pipeline_name)
    elif request.pipeline_name:
        rename_pipeline(nlp, request.pipeline_name)
    changes = (f"{key} is now {getattr(request, key)!r}" for key in sorted(given))
    return [f"Nothing was fitted again: {', '.join(changes)}."]


def _given(request: Request) -> set[str]:
    """The options that differ from their defaults, apart from those for reading files."""
    ignored = {"examples", *(field.name for field in fields(ReadOptions))}
    options = (field for field in fields(request) if field.name not in ignored)
    return {field.name for field in options if getattr(request, field.name) != field.default}
