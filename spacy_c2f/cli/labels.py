"""The `labels` command."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from ..errors import C2FError
from ..fit.versions import one_version, title
from ..tools.labels import list_labels, merge_labels, remove_label, rename_label, withdraw_examples
from ..tools.output import check_output_folder
from ..tools.reports.terminal import format_table
from ..tools.saving import save_changed
from .models import PipelineArgument, open_pipeline
from .options import options_of
from .reading import check_inputs, parse_tag_names

Repeated = list[str] | None


@options_of(withdraw_examples)
def labels_command(
    pipeline: PipelineArgument,
    withdraw: Annotated[
        list[Path] | None, Option(help="A file of examples to take back. Repeatable.")
    ] = None,
    remove: Annotated[Repeated, Option(help="A label to remove. Repeatable.")] = None,
    merge: Annotated[Repeated, Option(help="LABEL=INTO. Repeatable.")] = None,
    rename: Annotated[Repeated, Option(help="OLD=NEW. Repeatable.")] = None,
    output: Annotated[Path | None, Option(help="The folder for the changed pipeline.")] = None,
    **options: Any,
) -> None:
    """List a pipeline's labels, or withdraw examples and then remove, merge and rename labels."""
    if bool(withdraw or remove or merge or rename) != bool(output):
        raise C2FError(
            "To change the labels, give --withdraw, --remove, --merge or --rename, and --output, "
            "which may be the pipeline's own folder. To list them, give none of these."
        )
    renames, merges = _pairs(rename, "--rename", "OLD=NEW"), defaultdict(list)
    for label, into in _pairs(merge, "--merge", "LABEL=INTO"):
        merges[into].append(label)
    options["tag_names"], name_model = parse_tag_names(options["tag_names"]), options["name_model"]
    if output:
        check_inputs(withdraw or [], output)
        check_output_folder(output)
    nlp = open_pipeline(pipeline, "en", -1)
    before = list_labels(nlp)
    with one_version(nlp):
        notes = withdraw_examples(nlp, withdraw, **options) if withdraw else []
        # Skip a label that the withdrawal above removed along with its last example.
        if remove := [
            asked for asked in remove or () if asked in list_labels(nlp) or asked not in before
        ]:
            notes += remove_label(nlp, remove, name_model=name_model)
        for into, labels in merges.items():
            notes += merge_labels(nlp, labels, into, name_model=name_model)
        for old, new in renames:
            notes += rename_label(nlp, old, new)
    rows = [
        [label, ", ".join(parents) or "none", "-" if used is None else str(used), str(known)]
        for label, (parents, used, known) in list_labels(nlp).items()
    ]
    table = format_table([["Label", "Parent", "Examples", "Known names"], *rows], text_columns=2)
    typer.echo("\n\n".join([table if rows else "It has no fine labels.", *dict.fromkeys(notes)]))
    if output:
        save_changed(nlp, output, before)
        typer.echo(f"\nSaved the pipeline to {output}. It is {title(nlp)}.")


def _pairs(arguments: Repeated, flag: str, form: str) -> list[tuple[str, str]]:
    pairs = [
        (left.strip(), right.strip())
        for left, _, right in (a.partition("=") for a in arguments or ())
    ]
    for argument, pair in zip(arguments or (), pairs, strict=True):
        if not all(pair):
            raise C2FError(f"{flag} {argument!r} needs two labels. Write {form}.")
    return pairs
