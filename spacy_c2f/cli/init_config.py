"""The `init-config` command."""

from pathlib import Path
from typing import Annotated

import typer

from ..tools.init_config import init_config


def init_config_command(
    name: Annotated[
        str, typer.Argument(help="coarse, coarse-small, coarse-paper, refine, finetune or miner.")
    ],
    output: Annotated[Path, typer.Argument(help="The .cfg file to write.")],
    lang: Annotated[str, typer.Option(help="A spaCy language code.")] = "en",
    encoder: Annotated[
        str | None, typer.Option(help="A Hugging Face encoder, by name or folder.")
    ] = None,
) -> None:
    """Write a config for `python -m spacy train`."""
    init_config(name, output, lang=lang, encoder=encoder)
    typer.echo(f"Wrote {output}. Its first lines say how to train with it.")
