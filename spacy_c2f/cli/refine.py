"""The `refine` command."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..errors import C2FError
from ..fit.refine import fulfil, refine
from ..fit.settings import is_fitted
from ..fit.versions import title
from ..tools import demo
from ..tools.evaluate.evaluate import evaluate, read_gold, score_on
from ..tools.output import check_output_folder
from ..tools.reports.terminal import format_evaluation, format_summary
from ..tools.saving import (
    check_added_output,
    check_demo_output,
    check_examples_stay,
    count_examples,
    dropped_labels,
    save_changed,
    save_dev_scores,
    save_pipeline,
)
from ..training.request import Request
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
    request = Request(examples or (), texts=texts or None, names=names, **options)
    if model is None:
        typer.echo(f"No --model given: using {demo.DEFAULT_MODEL}.")
    nlp = open_pipeline(model or demo.DEFAULT_MODEL, lang, gpu_id)
    # Read the dev data first, so that a fault in it does not waste the fit.
    gold = read_gold(nlp, dev, request.reading) if dev else None
    if request.add and not is_fitted(nlp):
        check_added_output(output)
    demo_set = None
    if not request.teaches and not is_fitted(nlp):
        _check_demo(model, request, dev, output)
        demo_set = demo.read_demo(nlp)
        typer.echo(
            "No --examples given: using the demo set, which is model-written and model-labelled."
        )
        request = replace(
            request, examples=demo_set.examples, labels=demo_set.labels, texts=demo.TEXTS
        )
    examples_before = count_examples(nlp)
    summary = fulfil(nlp, request)
    if not examples:
        check_examples_stay(nlp, examples_before, output)
    typer.echo(f"\n{format_summary(summary)}")
    if request.add or not request.teaches:
        save_changed(nlp, output, summary.dropped)
    else:
        dropped = [] if demo_set else dropped_labels(nlp, output)
        save_pipeline(nlp, output, is_demo=bool(demo_set))
        if dropped:
            typer.echo(f"\nThis replaces the pipeline in {output}, which had {', '.join(dropped)}.")
    if gold:
        evaluation = score_on(nlp, gold)
        save_dev_scores(nlp, evaluation, output)
        typer.echo(f"\nScores on {dev}:\n{format_evaluation(evaluation)}")
    elif demo_set:
        typer.echo("\nScores on the demo's held-out sentences, which are no benchmark:")
        typer.echo(format_evaluation(evaluate(nlp, demo_set.heldout)))
        typer.echo("\n" + "\n".join(demo.tag_samples(nlp, demo_set)))
    typer.echo(f"\nSaved the pipeline, {title(nlp)}. Open it with spacy.load({str(output)!r}).")


def _check_demo(model: str | None, request: Request, dev: Path | None, output: Path) -> None:
    """The demo runs only if the user gives nothing of their own."""
    user_inputs = {
        "--model": model and Path(model).exists(),
        "--texts": request.texts,
        "--dev": dev,
        "--parent": request.parent,
    }
    if given := [option for option, value in user_inputs.items() if value]:
        raise C2FError(
            f"There is nothing to learn from. Give --examples, --labels or --names. To run the "
            f"demo instead, leave out {' and '.join(given)}."
        )
    check_demo_output(output)
