"""The options of every command that reads annotation files."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..data.files import read_lines
from ..data.formats.detection import FORMATS
from ..data.name_lists import split_argument
from ..errors import C2FError

FormatOption = Annotated[
    str | None,
    typer.Option("--format", help=f"The format, if it is not recognised: {', '.join(FORMATS)}."),
]
EncodingOption = Annotated[
    str, typer.Option("--encoding", help="The encoding of text files, such as cp1252 or utf-16.")
]
TagNamesOption = Annotated[
    str | None,
    typer.Option(
        "--tag-names",
        help="The names of integer tags in order from 0, with commas between, or a file of them.",
    ),
]
TextsOption = Annotated[list[Path], typer.Option("--texts", help="Unlabelled text. Repeatable.")]
SkipBadOption = Annotated[
    bool, typer.Option("--skip-bad", help="Skip faulty records and list them, instead of stopping.")
]
WholeWordsOption = Annotated[
    bool,
    typer.Option(
        "--whole-words", help="Move spans that cut a word or take in a comma, and list each."
    ),
]


def parse_tag_names(value: str | None) -> list[str] | None:
    """Split `O,B-PER,I-PER`, or read a file of names: one a line, with commas, or a JSON list."""
    if value is None:
        return None
    if os.path.isfile(value):
        text = "".join(read_lines(Path(value), "utf-8"))
    elif "," in value:
        text = value
    else:
        raise C2FError(
            f"--tag-names {value!r} is neither a file nor a list. Give the names in order from 0, "
            "such as O,B-PER,I-PER."
        )
    if text.lstrip().startswith("{"):
        raise C2FError(f"--tag-names {value!r} holds an object. List the names in order from 0.")
    lines = (line.strip().removesuffix(",") for line in text.strip().strip("[]").splitlines())
    names = [name.strip().strip("\"'") for line in lines if line for name in line.split(",")]
    if not names or "" in names:
        raise C2FError(f"--tag-names {value!r} has an empty name. Give one name for each number.")
    return names


def check_name_files(arguments: list[str], output: Path) -> None:
    check_inputs([split_argument(argument)[1] for argument in arguments], output)


def check_inputs(inputs: list[Path], output: Path | None) -> None:
    """Call this before the model loads, so that a mistyped path is reported at once."""
    for path in inputs:
        if output and path.resolve() == output.resolve():
            raise C2FError(f"The output would replace the data in {path}. Name another file.")
        if not path.exists():
            raise C2FError(f"{path} does not exist. Check the path.")
