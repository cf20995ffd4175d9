"""The `convert` command."""

from pathlib import Path
from typing import Annotated

import typer

from .reading import (
    EncodingOption,
    FormatOption,
    SkipBadOption,
    TagNamesOption,
    WholeWordsOption,
    parse_tag_names,
)


def convert_command(
    input: Annotated[
        Path, typer.Argument(help="An annotation file, or a folder of .spacy or brat files.")
    ],
    output: Annotated[Path, typer.Argument(help="The .spacy or .jsonl file to write.")],
    lang: Annotated[str, typer.Option(help="The language, for texts with no tokens.")] = "en",
    dev_output: Annotated[
        Path | None, typer.Option(help="Set some of the texts aside in this file.")
    ] = None,
    dev_share: Annotated[
        float | None, typer.Option(help="The share of texts to set aside.", show_default="0.2")
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides which texts are set aside.")] = 0,
    coarse: Annotated[
        bool, typer.Option("--coarse", help="Cut each label at its first hyphen.")
    ] = False,
    label_map: Annotated[
        Path | None, typer.Option(help="A JSON object from old label to new label.")
    ] = None,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    tag_names: TagNamesOption = None,
    skip_bad: SkipBadOption = False,
    whole_words: WholeWordsOption = False,
) -> None:
    """Convert any supported annotation file to .spacy or .jsonl."""
    from ..data.annotations import ReadOptions
    from ..tools.convert import convert

    conversion = convert(
        input,
        output,
        lang=lang,
        dev_output=dev_output,
        dev_share=dev_share,
        seed=seed,
        coarse=coarse,
        label_map=label_map,
        options=ReadOptions(format, encoding, parse_tag_names(tag_names), skip_bad, whole_words),
    )
    typer.echo(conversion)
