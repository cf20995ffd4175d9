"""The options of every command that loads a model."""

from typing import Annotated

import typer
from spacy.language import Language

from ..pipeline.loading import load, use_gpu

GpuOption = Annotated[int, typer.Option("--gpu-id", help="The GPU to use, or -1 for the CPU.")]
LangOption = Annotated[
    str, typer.Option("--lang", help="The language, if the model is a Hugging Face checkpoint.")
]
PrecisionOption = Annotated[
    str | None,
    typer.Option(help="fastest, auto, float32, bfloat16 or int8. By default, the pipeline's."),
]
PipelineArgument = Annotated[
    str, typer.Argument(help="A pipeline or checkpoint, by name or folder.")
]


def open_pipeline(name: str, lang: str, gpu_id: int, precision: str | None = None) -> Language:
    use_gpu(gpu_id)
    return load(name, lang=lang, precision=precision)
