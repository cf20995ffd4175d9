"""The `refine` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..reports.terminal import format_evaluation, format_summary
from ..training.request import Request
from ..workflows import demo
from ..workflows.evaluate import evaluate, read_gold, score_on
from ..workflows.output import check_output_folder, staged_folder
from ..workflows.refine import fulfil, refine
from .models import GpuOption, LangOption, open_pipeline
from .options import options_of
from .reading import check_inputs, check_name_files, parse_tag_names


@options_of(refine)
def refine_command(
    model: Annotated[
        str | None, Option(help="A spaCy pipeline or Hugging Face checkpoint, by name or folder.")
    ] = None,
    examples: Annotated[list[Path] | None, Option(help="Annotated examples. Repeatable.")] = None,
    texts: Annotated[list[Path] | None, Option(help="Unlabelled text. Repeatable.")] = None,
    names: Annotated[
        list[str] | None,
        Option(help="Names that always get their label: a file, or LABEL=FILE. Repeatable."),
    ] = None,
    dev: Annotated[Path | None, Option(help="Annotated data to score the result on.")] = None,
    output: Annotated[Path, Option(help="The folder for the pipeline.")] = Path("refined"),
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """Fit fine labels, and save a pipeline that spacy.load opens."""
    labels, options["tag_names"] = options["labels"], parse_tag_names(options["tag_names"])
    check_inputs([*(examples or []), *(texts or []), *filter(None, [labels, dev])], output)
    check_name_files(names or [], output)
    check_output_folder(output)
    request = Request(examples or [], texts=texts or None, names=names, **options)
    if model is None:
        typer.echo(f"No --model given: using {demo.DEFAULT_MODEL}.")
    nlp = open_pipeline(model or demo.DEFAULT_MODEL, lang, gpu_id)
    # Read now, since a fault in it would throw the fit away.
    gold = read_gold(nlp, dev, request.reading) if dev else None
    shown = None if examples or labels or names or request.add else demo.read_demo(nlp)
    if shown:
        typer.echo(
            "No --examples given: using the demo set, which is model-written and model-labelled."
        )
        unlabelled = request.texts or demo.TEXTS
        request = replace(request, examples=shown.examples, labels=shown.labels, texts=unlabelled)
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
