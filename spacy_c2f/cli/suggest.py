"""The `suggest` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..tools.suggest.review_page import saved_name
from ..tools.suggest.suggest import check_review_path, is_page, suggest
from .models import GpuOption, LangOption, PipelineArgument, open_pipeline
from .options import options_of
from .reading import TextsOption, check_inputs


@options_of(suggest)
def suggest_command(
    pipeline: PipelineArgument,
    texts: TextsOption,
    output: Annotated[
        Path, Option(help="A new review page (.html), or a spreadsheet (.xlsx or .csv).")
    ] = Path("suggestions.xlsx"),
    examples: Annotated[
        list[Path] | None, Option(help="Mentions that are labelled already. Repeatable.")
    ] = None,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """Write a page or a spreadsheet of the mentions most worth labelling, with our guesses."""
    check_inputs([*texts, *(examples or [])], None)
    check_review_path(output)
    nlp = open_pipeline(pipeline, lang, gpu_id)
    rows = suggest(nlp, texts, output, examples=examples or (), **options)
    use = "`evaluate`" if options["audit"] else "`refine --add --examples`"
    if is_page(output):
        steps = (
            "Open it in a browser, answer, and press Save answers. Then pass the file that it "
            f"saves, {saved_name(output.stem)}, to {use}."
        )
    else:
        steps = (
            "Work down from the top: put x under checked where the label is right, and correct it "
            "where it is not. You can answer 'none of these' or 'not an entity'. Then pass the "
            f"file to {use}."
        )
    typer.echo(f"Wrote {len(rows)} rows to {output}. {steps}")
