"""The `muco` command, and the layout of each table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_c2f import C2FError
from spacy_c2f.data.wording import count
from spacy_c2f.pipeline.loading import use_gpu

from ..harness import read_numbers, read_overrides
from ..tables import markdown, publish, spread
from ..vectors import keeping_vectors
from .cells import METHODS, Cells
from .tasks import TASKS

# Tong et al. 2021, Tables 1, 2, 5 and 6, by shots. The last two name no shot count.
_QUOTED = ("MUCO", "WPN", "PN", "MAML", "BERT", "L-TapNet with CDT")
_PUBLISHED: dict[str, dict[int, tuple[float, ...]]] = {
    "conll2003": {
        1: (82.69, 81.40, 52.10, 79.80, 54.28, 73.31),
        5: (95.78, 94.68, 72.70, 95.37, 70.54, 83.97),
    },
    "re3d": {
        1: (41.57, 40.27, 26.75, 37.83, 26.13, 23.34),
        5: (42.37, 39.68, 27.77, 40.52, 28.09, 35.83),
    },
    "cluener": {1: (75.80, 73.50, 22.81, 73.08, 21.77), 5: (80.64, 80.04, 69.92, 79.78, 69.61)},
    "anem": {5: (28.31, 26.90)},
    "snips": {5: (72.04, 70.56)},
}
_EXACT = {"filtered": "Exact, filtered", "whole": "Exact, all"}


def _methods(cells: Cells, methods: Sequence[str] = METHODS) -> str:
    header, rows = ["Macro F1"], [[method] for method in methods]
    sets = list(cells.task.scored(cells.split))
    for shots in (1, 5):
        header += [
            f"{count(shots, 'shot')}: authors' scorer",
            "Paper",
            *map(_EXACT.__getitem__, sets),
        ]
        quoted = dict(zip(_QUOTED, _PUBLISHED[cells.corpus].get(shots, ()), strict=False))
        for method, row in zip(methods, rows, strict=True):
            results = cells.measure(method, shots)
            paper = f"{quoted[method]:.1f}" if method in quoted else ""
            row += [spread(results, "authors"), paper, *(spread(results, name) for name in sets)]
    return markdown(header, rows)


def _class_count(cells: Cells) -> str:
    rows = []
    for classes in (0, 1, 5, 25):
        runs = [cells.measure("MUCO" if classes else "WPN", shots, classes) for shots in (1, 5)]
        rows.append([str(classes), *(spread(results, "whole") for results in runs)])
    return markdown(["Mined classes", "1 shot", "5 shots"], rows)


TABLES: dict[str, Callable[[Cells], str]] = {
    "recipe": lambda cells: _methods(replace(cells, shared=True), ("MUCO", "WPN")),
    "methods": _methods,
    "class-count": _class_count,
}


def muco(
    table: Annotated[str, Argument(help=", ".join(TABLES))],
    data: Annotated[Path, Argument(help="The folder that holds each corpus's folder.")],
    corpus: Annotated[str, Argument(help=", ".join(TASKS))],
    sets: Annotated[str, Option(help="The support sets, which are the seeds too.")] = "0,1,2",
    classes: Annotated[int, Option(help="The classes that MUCO and WS mine.")] = 5,
    base_sentences: Annotated[int | None, Option(help="Pre-train on only this many.")] = None,
    options: Annotated[str, Option(help="Overrides of miner.cfg.")] = "",
    split: Annotated[str, Option(help="test, or dev for some training sentences.")] = "test",
    runs: Path = Path("runs/muco"),
    page: Annotated[Path | None, Option(help="A Markdown file to write the table into.")] = None,
    gpu_id: int = -1,
) -> None:
    """One table of the MUCO paper, measured beside the published figures."""
    for given, known in ((table, TABLES), (corpus, TASKS), (split, ("test", "dev"))):
        if given not in known:
            raise C2FError(f"There is no '{given}'. Use one of: {', '.join(known)}.")
    use_gpu(gpu_id)
    numbers, overrides = read_numbers(sets, "--sets"), read_overrides(options)
    cells = Cells(data, corpus, runs, split, numbers, base_sentences, classes, overrides, gpu_id)
    with keeping_vectors(runs.parent / "vectors"):
        text = TABLES[table](cells)
    sizes = [f"{len(records):,}" for records in cells.task.scored(split).values()]
    caption = f"{count(len(numbers), 'support set')}, on {' and '.join(sizes)} {split} sentences."
    publish(f"{table} {corpus}", f"{text}\n\n{caption}", page)
