"""The `explore` command."""

from typing import Annotated, Any

import typer
from typer import Option

from ..tools.explore.explore import explore
from ..tools.reports.terminal import format_groups
from .models import GpuOption, LangOption, PipelineArgument, open_pipeline
from .options import options_of
from .reading import TextsOption, check_inputs


@options_of(explore, skip=["parents"])
def explore_command(
    pipeline: PipelineArgument,
    texts: TextsOption,
    parent: Annotated[
        list[str] | None, Option(help="A label to look into. Repeatable.", show_default="all")
    ] = None,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """Show the clusters of mentions inside each label."""
    check_inputs(texts, options["report"])
    found = explore(open_pipeline(pipeline, lang, gpu_id), texts, parents=parent or (), **options)
    typer.echo(format_groups([group for groups in found.values() for group in groups]))
