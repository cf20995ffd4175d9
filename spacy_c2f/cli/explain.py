"""The `explain` command."""

from typing import Annotated

import typer

from ..pipeline.refine import spans_key_of
from ..pipeline.spans import mentions_in
from ..tools.explain import explain
from ..tools.reports.terminal import format_explanation
from .models import GpuOption, LangOption, PipelineArgument, open_pipeline


def explain_command(
    pipeline: PipelineArgument,
    text: Annotated[str, typer.Argument(help="The text to tag.")],
    count: Annotated[int, typer.Option(min=1, help="Runners-up and examples to show.")] = 3,
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
) -> None:
    """Show each entity's runner-up labels, and its nearest examples if the pipeline keeps them."""
    nlp = open_pipeline(pipeline, lang, gpu_id)
    mentions = mentions_in(nlp(text), spans_key_of(nlp))
    blocks = [format_explanation(e.text, explain(nlp, e, count=count)) for e in mentions]
    typer.echo("\n\n".join(blocks) or "The pipeline finds no entity in this text.")
