"""The `mine` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..errors import C2FError
from ..fit.versions import one_version
from ..papers.muco.grouping import MOST_GROUPS
from ..papers.muco.mining import class_names
from ..tools.mine import check_names, mine, name_mined
from ..tools.output import check_output_folder
from ..tools.reports.terminal import format_groups
from ..tools.saving import save_changed
from .models import GpuOption, LangOption, PipelineArgument, open_pipeline
from .options import options_of
from .reading import check_inputs


@options_of(mine)
def mine_command(
    pipeline: PipelineArgument,
    texts: Annotated[list[Path] | None, Option(help="Unlabelled text. Repeatable.")] = None,
    classes: Annotated[
        str, Option(help="The most classes, or auto to let --pair-threshold decide.")
    ] = "20",
    name: Annotated[
        list[str] | None, Option(help="Make a class a label: mined-3=job_title. Repeatable.")
    ] = None,
    output: Annotated[Path | None, Option(help="Save the pipeline in this folder.")] = None,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """List undefined classes among the words outside every entity, or name them."""
    names = dict(map(_parse_name, name or []))
    if not texts and not names:
        raise C2FError("Give --texts to mine, or --name for classes that the pipeline has mined.")
    if names and not output:
        raise C2FError("--name changes the pipeline. Give --output, the folder to save it in.")
    if classes != "auto" and not classes.isdecimal():
        raise C2FError(f"--classes is '{classes}'. Give a whole number, or auto.")
    check_inputs(texts or [], output)
    if output:
        check_output_folder(output)
    nlp = open_pipeline(pipeline, lang, gpu_id)
    with one_version(nlp):
        if texts:
            count = None if classes == "auto" else int(classes)
            # Check --name first, so that a mistake in it does not waste the mining.
            check_names(nlp, names, class_names(count or MOST_GROUPS))
            typer.echo(format_groups(mine(nlp, texts, classes=count, **options)))
        if names:
            name_mined(nlp, names)
    if output:
        save_changed(nlp, output)
        typer.echo(f"\nSaved the pipeline. Open it with spacy.load({str(output)!r}).")
    else:
        typer.echo("\nNothing was saved. To keep these classes and name them, add --output DIR.")


def _parse_name(option: str) -> tuple[str, str]:
    class_id, equals, label = (part.strip() for part in option.partition("="))
    if not equals:
        raise C2FError(f"--name '{option}' has no '='. Write it as in mined-3=job_title.")
    return f"mined-{class_id}" if class_id.isdecimal() else class_id, label
