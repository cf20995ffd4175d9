"""Fitting fine labels."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import fields, replace
from typing import Any, Concatenate, ParamSpec

from spacy.language import Language

from ..data.typos import question_typos
from ..papers.muco.mining import Mining
from ..papers.muco.new_labels import NewLabelSettings
from ..pipeline.component import find_last
from ..pipeline.kept_examples import drop_examples, kept_examples, store_examples
from ..pipeline.refine import Refiner
from ..training.request import FitInput, Request
from ..training.summary import Summary
from .components import find_miner
from .corrections import all_labels, correcting
from .fast import fit_fast
from .finetune import finetune
from .metadata import describe_refined
from .name_keys import forget_names
from .settings import apply_settings, change_settings, is_fitted
from .versions import check_name

Options = ParamSpec("Options")


def fulfil(nlp: Language, request: Request) -> Summary:
    check_name(nlp, request.pipeline_name)
    if not request.teaches and is_fitted(nlp):
        return Summary({}, change_settings(nlp, request))
    settings = NewLabelSettings(Mining(classes=request.mined_classes, seed=request.seed))
    # The memory zone keeps the words of the user's texts out of the vocabulary.
    with nlp.memory_zone():
        data = request.read(nlp)
    is_keeping = request.keep_examples or (request.add and bool(kept_examples(nlp)))
    if request.method == "fast":
        summary = _fit_fast(nlp, data, settings)
        pipes = [find_last(nlp, Refiner), find_miner(nlp)]
    else:
        tuned, summary = finetune(nlp, data)
        pipes = [tuned]
    apply_settings(filter(None, pipes), request)
    refitted = {
        involved for label, about in summary.labels.items() for involved in (label, *about.parents)
    }
    keep = data.drawn_examples() if is_keeping else []
    if request.add:
        drop_examples(nlp, keep)
    store_examples(nlp, [*(kept_examples(nlp) if request.add else ()), *keep], refitted)
    forget_names(nlp, data.examples)
    describe_refined(nlp, summary, request.pipeline_name)
    urgent = bool(summary.dropped)
    return replace(summary, notes=summary.notes[:urgent] + data.notes + summary.notes[urgent:])


def _fit_fast(nlp: Language, data: FitInput, settings: NewLabelSettings) -> Summary:
    """With `add`, the new marks correct the earlier ones, in whichever component those are."""
    if not (data.request.add and is_fitted(nlp)):
        _ask_about_typos(nlp, data)
        return fit_fast(nlp, data, settings)
    with correcting(nlp) as correction:
        _ask_about_typos(nlp, data, correction.make_way(data))
        summary = fit_fast(nlp, data, settings)
        correction.follow(data.drawn_examples())
        return correction.finish(summary, data.request.name_model)


def _ask_about_typos(nlp: Language, data: FitInput, leaving: Collection[str] = ()) -> None:
    """Note likely typos in `data.notes`. Ignores `leaving` labels, which may be the typos."""
    marked = [(mark.label, record.source) for record in data.examples for mark in record.entities]
    marked += [(entry.label, entry.place) for entry in data.names.names]
    known = all_labels(nlp).difference(set(leaving) - {label for label, _ in marked})
    data.notes.extend(question_typos(marked, data.scheme.labels, known, data.request.add))


def _with_arguments_of(
    request: Callable[Options, Request],
) -> Callable[Concatenate[Language, Options], Summary]:
    """`fulfil`, with the request's fields as its arguments, for type checkers and for `help`."""

    def refine(nlp: Language, *arguments: Any, **keywords: Any) -> Summary:
        """Teach `nlp` finer labels, in place. If this raises, `nlp` is as it was.

        Returns a Summary of each label, with notes on what would improve the fit.

        Args:
            nlp: A pipeline that sets doc.ents.
        """
        return fulfil(nlp, request(*arguments, **keywords))

    signature = inspect.signature(refine)
    parameters = [signature.parameters["nlp"], *inspect.signature(request).parameters.values()]
    lines = [f"    {f.name}: {f.metadata['help']}" for f in fields(Request)]
    refine.__doc__ = "\n".join([inspect.getdoc(refine) or "", *lines])
    vars(refine)["__signature__"] = signature.replace(parameters=parameters)
    refine.__qualname__ = refine.__name__
    return refine


refine = _with_arguments_of(Request)
