"""The `train-types` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from ..data.wording import count
from ..pipeline.loading import use_gpu
from ..tools.train_types import train_types
from .models import GpuOption
from .options import options_of


@options_of(train_types)
def train_types_command(
    mentions: Annotated[
        Path, Argument(help="Annotated entities. A label may list several types: airline/company.")
    ],
    output: Annotated[Path, Argument(help="A new folder for the type model.")],
    encoder: Annotated[
        str | None,
        Option(
            help="The sentence model to adapt, or a type model to go on from.",
            show_default="by language",
        ),
    ] = None,
    gpu_id: GpuOption = -1,
    **options: Any,
) -> None:
    """Train a type model of your own, for refine's --encoder and --name-model."""
    use_gpu(gpu_id)
    model = train_types(mentions, output, encoder=encoder, **options)
    typer.echo(
        f"Saved a type model with {count(len(model.types.names), 'type')}. Use it with: "
        f"refine --encoder {output}"
    )
