"""The `speed` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_c2f import C2FError, load

from ..harness import score
from ..tables import markdown, publish, spread
from .peers import peers
from .runtimes import runtimes
from .scaling import scaling
from .setting import Setting, precisions


def _accuracy(setting: Setting) -> str:
    rows = []
    for title, pipeline in setting.pipelines.items():
        for precision in precisions():
            cells = [score(load(pipeline, precision=precision), setting.test)]
            rows.append(
                [f"{title}, {precision}", spread(cells, "coarse"), spread(cells, "micro", "macro")]
            )
    return markdown(["", "Coarse F1", "Fine micro / macro F1"], rows)


TABLES = {"peers": peers, "accuracy": _accuracy, "scaling": scaling, "runtimes": runtimes}


def speed(
    table: Annotated[str, Argument(help=", ".join(TABLES))],
    data: Annotated[Path, Argument(help="The Few-NERD folder.")],
    pipeline: Annotated[str, Argument(help="A pipeline with c2f_coarse and c2f_refine.")],
    small: Annotated[str | None, Option(help="Another, made with coarse-small.cfg.")] = None,
    checkpoint: Annotated[str, Option(help="For the Hugging Face peer.")] = "dslim/bert-base-NER",
    rounds: Annotated[int, Option(min=1)] = 3,
    scale: Annotated[float, Option(help="Multiplies every amount of text that is timed.")] = 1.0,
    page: Annotated[Path | None, Option(help="A Markdown file to write the table into.")] = None,
) -> None:
    """Speed and memory on a CPU, and the F1 of each precision. Run it on an idle machine."""
    if table not in TABLES:
        raise C2FError(f"There is no table '{table}'. Use one of: {', '.join(TABLES)}.")
    publish(table, TABLES[table](Setting(data, pipeline, small, checkpoint, rounds, scale)), page)
