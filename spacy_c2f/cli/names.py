"""The `names` command."""

import csv
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..data.wording import count
from ..errors import C2FError
from ..fit.versions import one_version, title
from ..tools.names import add_names, known_names, remove_names
from ..tools.output import check_output_folder
from ..tools.saving import save_changed
from .models import PipelineArgument, open_pipeline
from .reading import EncodingOption, SkipBadOption, check_name_files


def names_command(
    pipeline: PipelineArgument,
    add: Annotated[
        list[str] | None, Option(help="A file of names, or LABEL=FILE for a list. Repeatable.")
    ] = None,
    remove: Annotated[list[str] | None, Option(help="A name to forget. Repeatable.")] = None,
    output: Annotated[Path | None, Option(help="The folder for the changed pipeline.")] = None,
    encoding: EncodingOption = "utf-8",
    skip_bad: SkipBadOption = False,
) -> None:
    """List a pipeline's known names as CSV, or add and remove some with no refit."""
    if bool(add or remove) != bool(output):
        raise C2FError(
            "To change the names, give --add or --remove, and --output, which may be the "
            "pipeline's own folder. To list them, give none of these."
        )
    if output:
        check_name_files(add or [], output)
        check_output_folder(output)
    nlp = open_pipeline(pipeline, "en", -1)
    if not output:
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [("name", "label"), *known_names(nlp)]
        )
        return
    with one_version(nlp):
        remove_names(nlp, remove or [])
        for note in add_names(nlp, add or [], encoding=encoding, skip_bad=skip_bad):
            typer.echo(note)
    save_changed(nlp, output)
    typer.echo(
        f"Saved the pipeline to {output}, with {count(len(known_names(nlp)), 'known name')}. "
        f"It is {title(nlp)}."
    )
