"""The `suggest` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..tools.suggest.suggest import check_sheet_path, suggest
from .models import GpuOption, LangOption, PipelineArgument, open_pipeline
from .options import options_of
from .reading import TextsOption, check_inputs


@options_of(suggest)
def suggest_command(
    pipeline: PipelineArgument,
    texts: TextsOption,
    output: Annotated[Path, Option(help="A new .xlsx or .csv file.")] = Path("suggestions.xlsx"),
    examples: Annotated[
        list[Path] | None, Option(help="Mentions that are labelled already. Repeatable.")
    ] = None,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """Write a spreadsheet of the mentions most worth labelling, with our guess filled in."""
    check_inputs([*texts, *(examples or [])], None)
    check_sheet_path(output)
    nlp = open_pipeline(pipeline, lang, gpu_id)
    rows = suggest(nlp, texts, output, examples=examples or (), **options)
    use = "`evaluate`" if options["audit"] else "`refine --add --examples`"
    typer.echo(
        f"Wrote {len(rows)} rows to {output}. Work down from the top: put x under checked where "
        "the label is right, and correct it where it is not. You can answer 'none of these' or "
        f"'not an entity'. Then pass the file to {use}."
    )
