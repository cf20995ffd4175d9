"""The `evaluate` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from ..data.annotations import ReadOptions
from ..errors import C2FError
from ..tools.evaluate.compare import compare
from ..tools.evaluate.evaluate import evaluate
from ..tools.evaluate.sniffing import sniff
from ..tools.output import check_output_file, write_text
from ..tools.reports.terminal import format_comparison, format_evaluation
from .models import GpuOption, LangOption, PipelineArgument, PrecisionOption, open_pipeline
from .options import options_of
from .reading import check_inputs, parse_tag_names


@options_of(evaluate)
def evaluate_command(
    pipeline: PipelineArgument,
    file: Annotated[
        Path, typer.Argument(help="Annotated data, a sheet from suggest, or text for --against.")
    ],
    output: Annotated[Path | None, typer.Option(help="Also write the scores as JSON.")] = None,
    against: Annotated[str | None, typer.Option(help="An older pipeline to compare with.")] = None,
    fail_on_loss: Annotated[
        bool, typer.Option("--fail-on-loss", help="For --against, exit 1 if the score is lower.")
    ] = False,
    marked: Annotated[
        bool | None,
        typer.Option(help="For --against, whether FILE has marks. By default its content decides."),
    ] = None,
    max_texts: Annotated[
        int, typer.Option(help="For --against, sample this many unlabelled texts.")
    ] = 5000,
    lang: LangOption = "en",
    precision: PrecisionOption = None,
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """Score a pipeline: exact-span micro and macro F1, fine, coarse and for each label."""
    report, options["tag_names"] = options.pop("report"), parse_tag_names(options["tag_names"])
    if against and report:
        raise C2FError("--against makes no report. Leave out one of the two.")
    if not against and (fail_on_loss or marked is not None):
        flag = "--fail-on-loss" if fail_on_loss else "--marked" if marked else "--no-marked"
        raise C2FError(f"{flag} is for comparing two pipelines. Give the old one as --against.")
    if output and report and output.resolve() == report.resolve():
        raise C2FError(f"--output and --report are both {output}. Give each a file of its own.")
    for path in filter(None, (output, report)):
        check_inputs([file], path)
        check_output_file(path)
    nlp = open_pipeline(pipeline, lang, gpu_id, precision)
    result: Any
    if against:
        if fail_on_loss and not sniff(file, nlp, ReadOptions(**options), marked).is_marked:
            raise C2FError(
                f"--fail-on-loss needs marked examples, and {file} is read as unlabelled text, on "
                "which no answer is right or wrong. Give an annotated file or a checked sheet from "
                "suggest. If the file has marks, pass --marked."
            )
        old = open_pipeline(against, lang, gpu_id)
        result = compare(nlp, old, file, marked=marked, max_texts=max_texts, **options)
        typer.echo(format_comparison(result))
    else:
        result = evaluate(nlp, file, report=report, **options)
        typer.echo(format_evaluation(result))
    if output:
        write_text(output, json.dumps(asdict(result), indent=2) + "\n")
    if fail_on_loss and result.judgement.is_loss:
        typer.echo("Failed: the new pipeline scores lower than the old one.", err=True)
        raise typer.Exit(1)
