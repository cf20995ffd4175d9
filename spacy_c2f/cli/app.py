"""`python -m spacy_c2f`."""

import io
import sys

import typer

from ..errors import C2FError, as_command
from .annotate import annotate_command
from .convert import convert_command
from .evaluate import evaluate_command
from .explain import explain_command
from .explore import explore_command
from .init_config import init_config_command
from .labels import labels_command
from .mine import mine_command
from .names import names_command
from .refine import refine_command
from .suggest import suggest_command
from .train_types import train_types_command

app = typer.Typer(
    help="Split the labels of an NER pipeline into finer ones, from a few examples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("refine")(refine_command)
app.command("evaluate")(evaluate_command)
app.command("explore")(explore_command)
app.command("suggest")(suggest_command)
app.command("explain")(explain_command)
app.command("names")(names_command)
app.command("labels")(labels_command)
app.command("mine")(mine_command)
app.command("annotate")(annotate_command)
app.command("convert")(convert_command)
app.command("init-config")(init_config_command)
app.command("train-types")(train_types_command)


@app.callback()
def _spell_options_as_flags(context: typer.Context) -> None:
    context.with_resource(as_command())


def main() -> None:
    # On Windows, redirected output would get a code page that lacks most letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="python -m spacy_c2f")
    except (C2FError, OSError) as error:
        sys.exit(f"Error: {error}")
