"""The `refine` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from .models import EncoderOption, GpuOption, LangOption, NameModelOption
from .reading import (
    EncodingOption,
    FormatOption,
    SkipBadOption,
    TagNamesOption,
    check_inputs,
    parse_tag_names,
)


def refine_command(
    model: Annotated[
        str | None, Option(help="A spaCy pipeline or Hugging Face checkpoint, by name or folder.")
    ] = None,
    examples: Annotated[list[Path] | None, Option(help="Annotated examples. Repeatable.")] = None,
    shots: Annotated[
        int | None, Option(help="Draw this many examples a label.", show_default="all")
    ] = None,
    labels: Annotated[Path | None, Option(help="The label file.")] = None,
    parent: Annotated[str | None, Option(help="One parent for all the labels.")] = None,
    texts: Annotated[
        list[Path] | None, Option(help="Unlabelled text for the memory. Repeatable.")
    ] = None,
    max_mentions: Annotated[int, Option(help="Stop tagging --texts after this many.")] = 10_000,
    max_tokens: Annotated[
        int, Option(help="For labels with no parent, read this many tokens of --texts.")
    ] = 60_000,
    mined_classes: Annotated[
        int, Option(help="For labels with no parent, mine this many undefined classes beside them.")
    ] = 25,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="The children cover their parents.")
    ] = False,
    keep_labels: Annotated[
        bool | None, Option(help="Leave ent.label_ coarse, and set only ent._.c2f_fine.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="A mention that scores less keeps its parent's label.")
    ] = None,
    keep_examples: Annotated[
        bool, Option("--keep-examples", help="Save the examples' sentences, for explain to quote.")
    ] = False,
    use_names: Annotated[bool, Option(help="Learn from label names and descriptions.")] = True,
    encoder: EncoderOption = None,
    name_model: NameModelOption = None,
    method: Annotated[
        str, Option(help="fast, or finetune, which needs every entity in the examples marked.")
    ] = "fast",
    epochs: Annotated[
        int | None, Option(help="For finetune.", show_default="20, or 30 at 1 shot")
    ] = None,
    dev: Annotated[Path | None, Option(help="Annotated data to score the result on.")] = None,
    seed: int = 0,
    output: Annotated[Path, Option(help="The folder for the pipeline.")] = Path("refined"),
    lang: LangOption = "en",
    gpu_id: GpuOption = -1,
    format: FormatOption = None,
    encoding: EncodingOption = "utf-8",
    tag_names: TagNamesOption = None,
    skip_bad: SkipBadOption = False,
) -> None:
    """Fit fine labels, and save a pipeline that spacy.load opens."""
    from ..pipeline.loading import load, use_gpu
    from ..reports.terminal import format_evaluation, format_summary
    from ..workflows import demo
    from ..workflows.evaluate import evaluate
    from ..workflows.output import check_output_folder, staged_folder
    from ..workflows.refine import refine

    inputs = [*(examples or []), *(texts or []), *filter(None, [labels, dev])]
    check_inputs(inputs, output)
    check_output_folder(output)
    use_gpu(gpu_id)
    if model is None:
        typer.echo(f"No --model given: using {demo.DEFAULT_MODEL}.")
    nlp = load(model or demo.DEFAULT_MODEL, lang=lang)
    data: dict[str, Any] = {"examples": examples or [], "labels": labels, "texts": texts or None}
    shown = None if examples or labels else demo.read_demo(nlp)
    if shown:
        typer.echo(
            "No --examples given: using the demo set, which is model-written and model-labelled."
        )
        data = {"examples": shown.examples, "labels": shown.labels, "texts": texts or demo.TEXTS}
    reading: dict[str, Any] = {
        "format": format,
        "encoding": encoding,
        "tag_names": parse_tag_names(tag_names),
        "skip_bad": skip_bad,
    }
    summary = refine(
        nlp,
        parent=parent,
        max_mentions=max_mentions,
        max_tokens=max_tokens,
        mined_classes=mined_classes,
        shots=shots,
        exhaustive=exhaustive,
        keep_labels=keep_labels,
        threshold=threshold,
        keep_examples=keep_examples,
        use_names=use_names,
        encoder=encoder,
        name_model=name_model,
        method=method,
        epochs=epochs,
        seed=seed,
        **data,
        **reading,
    )
    typer.echo(f"\n{format_summary(summary)}")
    if dev:
        typer.echo(f"\nScores on {dev}:\n{format_evaluation(evaluate(nlp, dev, **reading))}")
    elif shown:
        typer.echo("\nScores on the demo's held-out sentences, which are no benchmark:")
        typer.echo(format_evaluation(evaluate(nlp, shown.heldout)))
        typer.echo("\n" + "\n".join(demo.tag_samples(nlp, shown)))
    with staged_folder(output) as staged:
        nlp.to_disk(staged)
    typer.echo(f"\nSaved the pipeline. Open it with spacy.load({str(output)!r}).")
