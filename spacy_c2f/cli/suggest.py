"""The `suggest` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .models import GpuOption, LangOption, PipelineArgument, open_pipeline
from .reading import EncodingOption, TextsOption, check_inputs


def suggest_command(
    pipeline: PipelineArgument,
    texts: TextsOption,
    output: Annotated[Path, Option(help="A new .xlsx or .csv file.")] = Path("suggestions.xlsx"),
    count: Annotated[int, Option(help="The mentions to pick.")] = 100,
    audit: Annotated[
        bool, Option("--audit", help="Draw purely at random, to measure the pipeline.")
    ] = False,
    examples: Annotated[
        list[Path] | None, Option(help="Mentions that are labelled already. Repeatable.")
    ] = None,
    max_mentions: Annotated[int, Option(help="Stop tagging --texts after this many.")] = 3000,
    seed: int = 0,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Write a spreadsheet of the mentions most worth labelling, with our guess filled in."""
    from ..workflows.suggest import check_sheet_path, suggest

    check_inputs([*texts, *(examples or [])], None)
    check_sheet_path(output)
    rows = suggest(
        open_pipeline(pipeline, lang, gpu_id),
        texts,
        output,
        count=count,
        audit=audit,
        examples=examples or (),
        max_mentions=max_mentions,
        seed=seed,
        encoding=encoding,
    )
    use = "`evaluate`" if audit else "`refine --examples`, beside your earlier examples"
    typer.echo(
        f"Wrote {len(rows)} rows to {output}. Work down from the top: put x under checked where "
        "the label is right, and correct it where it is not. You can answer 'none of these' or "
        f"'not an entity'. Then pass the file to {use}."
    )
