"""The `annotate` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.wording import count
from ..tools.annotate.annotate import annotate
from .models import GpuOption, LangOption, PipelineArgument, PrecisionOption
from .reading import EncodingOption


def annotate_command(
    pipeline: PipelineArgument,
    input: Annotated[Path, Argument(help="One text a line, JSON Lines or Parquet.")],
    output: Annotated[Path, Argument(help="A .jsonl or .parquet file.")],
    text_field: Annotated[str, Option(help="The field that holds the text.")] = "text",
    entities_field: Annotated[str, Option(help="The field to add.")] = "entities",
    processes: Annotated[int, Option(help="Each loads the pipeline once.")] = 1,
    ray: Annotated[
        str | None, Option(help="Run the processes on Ray Data: local, auto, or HOST:PORT.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    lang: LangOption = "en",
    precision: PrecisionOption = None,
    gpu_id: GpuOption = -1,
) -> None:
    """Tag a corpus of any size. After a stop, the same command goes on where it was."""
    done = annotate(**locals())
    if done.resumed:
        typer.echo(f"Went on after the {count(done.resumed, 'record')} of an earlier run.")
    typer.echo(f"Tagged {count(done.records - done.rejected, 'record')} into {output}.")
    if done.rejected:
        typer.echo(
            f"{count(done.rejected, 'record')} could not be tagged: see {done.rejected_file}."
        )
