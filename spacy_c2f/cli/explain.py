"""The `explain` command."""

from typing import Annotated

import typer

from .models import GpuOption, LangOption, PipelineArgument


def explain_command(
    pipeline: PipelineArgument,
    text: Annotated[str, typer.Argument(help="The text to tag.")],
    count: Annotated[int, typer.Option(min=1, help="Runners-up and examples to show.")] = 3,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
) -> None:
    """Show each entity's runner-up labels, and its nearest examples if the pipeline keeps them."""
    from ..pipeline.loading import load, use_gpu
    from ..reports.terminal import format_explanation
    from ..workflows.explain import explain

    use_gpu(gpu_id)
    nlp = load(pipeline, lang=lang)
    blocks = [format_explanation(e.text, explain(nlp, e, count=count)) for e in nlp(text).ents]
    typer.echo("\n\n".join(blocks) or "The pipeline finds no entity in this text.")
