"""Makes a command's options from the keywords of the public function that it calls."""

import inspect
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from . import reading

# Keywords whose type or help differs on a command line.
_FORMS: dict[str, Any] = {
    "labels": Annotated[Path | None, Option(help="The label file.")],
    "report": Annotated[Path | None, Option(help="Also write an HTML page.")],
    "encoder": Annotated[
        str | None, Option(help="The encoder, for a pipeline with no c2f_coarse.")
    ],
    "name_model": Annotated[str | None, Option(help="The sentence model that reads names.")],
    "seed": Annotated[int, Option(help="Decides every random draw.")],
    "format": reading.FormatOption,
    "encoding": reading.EncodingOption,
    "tag_names": reading.TagNamesOption,
    "skip_bad": reading.SkipBadOption,
    "whole_words": reading.WholeWordsOption,
}


def options_of(function: Callable, skip: Collection[str] = ()) -> Callable[[Callable], Callable]:
    """Replace a command's `**options` with the keywords that it does not declare itself.

    Each has the function's default, and its line under "Args:" in the docstring as its help.
    """
    helps = dict(re.findall(r"^ +(\w+): (.+)$", inspect.getdoc(function) or "", re.MULTILINE))

    def as_option(keyword: inspect.Parameter) -> inspect.Parameter:
        # A switch that is off by default needs no --no- form.
        flags = [f"--{keyword.name.replace('_', '-')}"] if keyword.default is False else []
        name, option = keyword.name, Option(*flags, help=helps.get(keyword.name))
        return keyword.replace(annotation=_FORMS.get(name, Annotated[keyword.annotation, option]))

    def decorate(command: Callable) -> Callable:
        *declared, _ = inspect.signature(command).parameters.values()
        taken = {*skip, *(parameter.name for parameter in declared)}
        keywords = inspect.signature(function).parameters.values()
        added = [as_option(k) for k in keywords if k.kind is k.KEYWORD_ONLY and k.name not in taken]
        vars(command)["__signature__"] = inspect.Signature([*declared, *added])
        return command

    return decorate
