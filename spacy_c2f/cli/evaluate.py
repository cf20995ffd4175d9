"""The `evaluate` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..errors import C2FError
from .models import GpuOption, LangOption, PrecisionOption
from .reading import EncodingOption, FormatOption, SkipBadOption, TagNamesOption, parse_tag_names


def evaluate_command(
    pipeline: Annotated[str, typer.Argument(help="A pipeline or checkpoint, by name or folder.")],
    file: Annotated[Path, typer.Argument(help="Annotated data, in any supported format.")],
    output: Annotated[Path | None, typer.Option(help="Also write the scores as JSON.")] = None,
    lang: LangOption = "en",
    precision: PrecisionOption = None,
    gpu_id: GpuOption = -1,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    tag_names: TagNamesOption = None,
    skip_bad: SkipBadOption = False,
) -> None:
    """Score a pipeline: exact-span micro and macro F1, fine, coarse and for each label."""
    from ..pipeline.loading import load, use_gpu
    from ..reports.terminal import format_evaluation
    from ..workflows.evaluate import evaluate
    from ..workflows.output import staged_file

    if output and output.resolve() == file.resolve():
        raise C2FError(f"--output would replace the data in {file}. Name another file.")
    use_gpu(gpu_id)
    evaluation = evaluate(
        load(pipeline, lang=lang, precision=precision),
        file,
        format=format,
        encoding=encoding,
        tag_names=parse_tag_names(tag_names),
        skip_bad=skip_bad,
    )
    typer.echo(format_evaluation(evaluation))
    if output:
        with staged_file(output) as staged:
            staged.write_text(json.dumps(asdict(evaluation), indent=2) + "\n", encoding="utf-8")
