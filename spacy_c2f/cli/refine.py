"""The `refine` command."""

import inspect
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..training.request import Request
from .models import EncoderOption, GpuOption, LangOption, NameModelOption, open_pipeline
from .reading import (
    EncodingOption,
    FormatOption,
    SkipBadOption,
    TagNamesOption,
    check_inputs,
    parse_tag_names,
)

# The fields of Request that take another form on a command line.
_OWN_FORMS: dict[str, Any] = {
    "examples": Annotated[list[Path] | None, Option(help="Annotated examples. Repeatable.")],
    "labels": Annotated[Path | None, Option(help="The label file.")],
    "texts": Annotated[list[Path] | None, Option(help="Unlabelled text. Repeatable.")],
    "encoder": EncoderOption,
    "name_model": NameModelOption,
    "format": FormatOption,
    "encoding": EncodingOption,
    "tag_names": TagNamesOption,
    "skip_bad": SkipBadOption,
}


def _with_request_options(command: Callable) -> Callable:
    """Replace the command's `**options` with an option for each field of Request."""
    model, *others, _ = inspect.signature(command).parameters.values()
    added = []
    for field in fields(Request):
        # A switch that is off by default needs no --no- form.
        flags = [f"--{field.name.replace('_', '-')}"] if field.default is False else []
        form = _OWN_FORMS.get(field.name)
        form = form or Annotated[field.type, Option(*flags, help=field.metadata["help"])]
        default = None if field.default == () else field.default
        added.append(model.replace(name=field.name, annotation=form, default=default))
    vars(command)["__signature__"] = inspect.Signature([model, *added, *others])
    return command


@_with_request_options
def refine_command(
    model: Annotated[
        str | None, Option(help="A spaCy pipeline or Hugging Face checkpoint, by name or folder.")
    ] = None,
    dev: Annotated[Path | None, Option(help="Annotated data to score the result on.")] = None,
    output: Annotated[Path, Option(help="The folder for the pipeline.")] = Path("refined"),
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """Fit fine labels, and save a pipeline that spacy.load opens."""
    from ..reports.terminal import format_evaluation, format_summary
    from ..workflows import demo
    from ..workflows.evaluate import evaluate, read_gold, score_on
    from ..workflows.output import check_output_folder, staged_folder
    from ..workflows.refine import fulfil

    examples, texts, labels = options["examples"] or [], options["texts"] or None, options["labels"]
    check_inputs([*examples, *(texts or []), *filter(None, [labels, dev])], output)
    check_output_folder(output)
    options.update(examples=examples, texts=texts, tag_names=parse_tag_names(options["tag_names"]))
    request = Request(**options)
    if model is None:
        typer.echo(f"No --model given: using {demo.DEFAULT_MODEL}.")
    nlp = open_pipeline(model or demo.DEFAULT_MODEL, lang, gpu_id)
    # Read now, since a fault in it would throw the fit away.
    gold = read_gold(nlp, dev, request.reading) if dev else None
    shown = None if examples or labels else demo.read_demo(nlp)
    if shown:
        typer.echo(
            "No --examples given: using the demo set, which is model-written and model-labelled."
        )
        texts = texts or demo.TEXTS
        request = replace(request, examples=shown.examples, labels=shown.labels, texts=texts)
    typer.echo(f"\n{format_summary(fulfil(nlp, request))}")
    if gold:
        typer.echo(f"\nScores on {dev}:\n{format_evaluation(score_on(nlp, gold))}")
    elif shown:
        typer.echo("\nScores on the demo's held-out sentences, which are no benchmark:")
        typer.echo(format_evaluation(evaluate(nlp, shown.heldout)))
        typer.echo("\n" + "\n".join(demo.tag_samples(nlp, shown)))
    with staged_folder(output) as staged:
        nlp.to_disk(staged)
    typer.echo(f"\nSaved the pipeline. Open it with spacy.load({str(output)!r}).")
