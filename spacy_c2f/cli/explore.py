"""The `explore` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .models import (
    EncoderOption,
    GpuOption,
    LangOption,
    NameModelOption,
    PipelineArgument,
    open_pipeline,
)
from .reading import EncodingOption, TextsOption, check_inputs


def explore_command(
    pipeline: PipelineArgument,
    texts: TextsOption,
    parent: Annotated[
        list[str] | None, Option(help="A label to look into. Repeatable.", show_default="all")
    ] = None,
    clusters: Annotated[int, Option(help="The most clusters a label.")] = 12,
    max_mentions: Annotated[int, Option(help="Stop tagging --texts after this many.")] = 3000,
    report: Annotated[Path | None, Option(help="Also write the clusters as an HTML page.")] = None,
    encoder: EncoderOption = None,
    name_model: NameModelOption = None,
    seed: int = 0,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Show the clusters of mentions inside each label."""
    from ..reports.terminal import format_groups
    from ..workflows.explore import explore

    check_inputs(texts, report)
    found = explore(
        open_pipeline(pipeline, lang, gpu_id),
        texts,
        parents=parent or (),
        clusters=clusters,
        max_mentions=max_mentions,
        report=report,
        encoder=encoder,
        name_model=name_model,
        seed=seed,
        encoding=encoding,
    )
    typer.echo(format_groups([group for groups in found.values() for group in groups]))
