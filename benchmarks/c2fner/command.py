"""The `c2fner` command, and the layout of each table."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

from typer import Argument, Option

from spacy_c2f import C2FError
from spacy_c2f.data.wording import count
from spacy_c2f.model.published import ENGLISH_SENTENCES
from spacy_c2f.pipeline.loading import use_gpu
from spacy_c2f.tools.output import staged_file

from ..harness import read_numbers, read_overrides
from ..tables import markdown, publish, spread
from .cells import DEFAULT, Cells
from .coarse_models import IN_DOMAIN, MARGIN, OBJECTIVES, PLAIN, Protocol
from .maps import maps_page
from .published import LONG_TAIL, SCORES

TITLES = {
    "fast": "`fast`",
    "fast-unnamed": "`fast`, no label names",
    "finetune": "`finetune`",
    "no-margin": "Without the margin loss",
    "no-mixtures": "Without retrieval and mixtures",
    "plain": "Plain BERT",
    "finetune-default": "`finetune`, with our defaults",
    "plain-default": "Plain BERT, with our defaults",
    "mean": "Nearest class mean",
    "protonet": "ProtoNet",
    "nnshot": "NNShot",
    "structshot": "StructShot",
    "regression": "Sentence encoder and logistic regression",
}
_COMPARED = [
    "fast",
    "fast-unnamed",
    "finetune",
    "plain",
    "mean",
    "nnshot",
    "structshot",
    "regression",
]
_ABLATED, _TRAINED = (
    ["finetune", "no-margin", "no-mixtures", "plain"],
    ["finetune", "plain", *OBJECTIVES],
)
_MAPPED = {MARGIN: "The margin loss", PLAIN: "Plain BERT"} | {
    k: TITLES.get(k, k) for k in OBJECTIVES
}


def _comparison(
    cells: Cells, methods: Sequence[str], labels: Sequence[int], shots: Sequence[int]
) -> str:
    """A column of our figures for each setting, and beside it one of the paper's."""
    columns = [(size, number) for size in labels for number in shots]
    header, rows = ["Micro / macro F1"], []
    for size, number in columns:
        header += [f"{size} labels, {count(number, 'shot')}", "Paper"]
    for method in methods:
        row = [TITLES.get(method, method)]
        published = SCORES.get(cells.protocol.corpus, {}).get(method.removesuffix(DEFAULT), {})
        for column in columns:
            ours = spread(cells.measure(method, *column), "micro", "macro")
            row += [ours, " / ".join(f"{value:.1f}" for value in published.get(column, ()))]
        rows.append(row)
    return markdown(header, rows)


def _long_tail(cells: Cells, methods: Sequence[str], labels: Sequence[int]) -> str:
    sizes = Counter(entity.label for record in cells.test(66) for entity in record.entities)
    plain, scl, finetune = zip(*LONG_TAIL.values(), strict=True)
    quoted = {"finetune": finetune, "plain": plain}
    columns: list[tuple[str, Sequence[float]]] = []
    for method in methods:
        found = [cell["labels"] for cell in cells.measure(method, 66, 5)]
        ours = [100 * fmean(scores.get(label, 0.0) for scores in found) for label in LONG_TAIL]
        columns.append((TITLES[method], ours))
        if method in quoted:
            columns.append(("Paper", quoted[method]))
    columns.append(("SCL, paper", scl))
    rows = [
        [f"`{label}`", str(sizes[label]), *(f"{values[row]:.1f}" for _, values in columns)]
        for row, label in enumerate(LONG_TAIL)
    ]
    return markdown(["F1", "Test entities", *(title for title, _ in columns)], rows)


def _cluster_count(cells: Cells, methods: Sequence[str], labels: Sequence[int]) -> str:
    columns = [(method, shots) for method in methods for shots in (1, 5)]
    header = [f"{TITLES[method]}, {count(shots, 'shot')}" for method, shots in columns]
    rows = [
        [str(size), *(spread(cells.measure(m, 66, n, size), "micro", "macro") for m, n in columns)]
        for size in (10, 50, 200, 400)
    ]
    return markdown(["Clusters a label", *header], rows)


# Each table's layout, and its methods.
TABLES: dict[str, tuple[Callable[[Cells, Sequence[str], Sequence[int]], str], list[str]]] = {
    "in-domain": (partial(_comparison, shots=(1, 5)), _COMPARED),
    "cross-domain": (partial(_comparison, shots=(5,)), _COMPARED),
    "ablation": (partial(_comparison, shots=(1, 5)), _ABLATED),
    "defaults": (partial(_comparison, shots=(1, 5)), ["finetune-default", "plain-default"]),
    "losses": (partial(_comparison, shots=(5,)), _TRAINED),
    "long-tail": (_long_tail, ["fast", "finetune", "plain"]),
    "cluster-count": (_cluster_count, ["fast", "fast-unnamed"]),
}


def c2fner(
    table: Annotated[str, Argument(help=", ".join([*TABLES, "maps"]))],
    data: Annotated[Path, Argument(help="The Few-NERD folder.")],
    corpus: Annotated[
        str, Option(help="For cross-domain: conll2003, ontonotes, or any other name.")
    ] = "conll2003",
    corpus_file: Annotated[Path | None, Option(help="That corpus's training file.")] = None,
    plain_model: Annotated[
        str | None, Option(help="A checkpoint to use as the baselines' coarse model.")
    ] = None,
    labels: Annotated[str, Option(help="66, 39, or both.")] = "66",
    sets: Annotated[str, Option(help="The support sets.")] = "1,2,3",
    seeds: Annotated[str, Option(help="The seeds of the fine stage.")] = "0",
    coarse_options: Annotated[str, Option(help="Overrides of coarse-paper.cfg.")] = "",
    fine_options: Annotated[str, Option(help="Overrides of finetune.cfg.")] = "",
    name_model: str = ENGLISH_SENTENCES,
    parent: Annotated[str, Option(help="For maps: the coarse label.")] = "organization",
    split: str = "test",
    runs: Path = Path("runs/c2fner"),
    page: Annotated[Path | None, Option(help="Markdown for a table, HTML for the maps.")] = None,
    gpu_id: int = -1,
    skip: Annotated[str, Option(help="Methods to leave out, such as finetune,plain.")] = "",
) -> None:
    """One table of the C2FNER paper, measured beside the published figures."""
    if table not in (known := [*TABLES, "maps"]):
        raise C2FError(f"There is no table '{table}'. Use one of: {', '.join(known)}.")
    across, sizes = table == "cross-domain", read_numbers(labels, "--labels")
    if across and corpus_file is None:
        raise C2FError("The cross-domain table needs a coarse corpus. Pass --corpus-file.")
    if not set(sizes) <= {39, 66}:
        raise C2FError(f"--labels is '{labels}'. Give 66, 39 or 66,39.")
    use_gpu(gpu_id)
    protocol = Protocol(
        data=data,
        runs=runs,
        corpus=corpus if across else IN_DOMAIN,
        corpus_file=corpus_file if across else None,
        plain_model=plain_model,
        split=split,
        sets=tuple(read_numbers(sets, "--sets")),
        seeds=tuple(read_numbers(seeds, "--seeds")),
        coarse_overrides=read_overrides(coarse_options),
        fine_overrides=read_overrides(fine_options),
        name_model=name_model,
        gpu_id=gpu_id,
    )
    if table == "maps":
        content, page = maps_page(Cells(protocol), parent, _MAPPED), page or runs / "maps.html"
        with staged_file(page) as staged:
            staged.write_text(content, encoding="utf-8")
        print(f"Wrote {page}.")
        return
    layout, methods = TABLES[table]
    text = layout(Cells(protocol), _without(skip, methods), sizes)
    # A page can hold these tables for several corpora or label sets.
    name = {"cross-domain": f"{table} {corpus}", "in-domain": f"{table} {labels}"}.get(table, table)
    publish(name, f"{text}\n\n{_caption(protocol)}", page)


def _without(skip: str, methods: Sequence[str]) -> list[str]:
    skipped = set(skip.replace(",", " ").split())
    if not skipped < set(methods):
        raise C2FError(f"--skip is '{skip}'. Give some, but not all, of {', '.join(methods)}.")
    return [method for method in methods if method not in skipped]


def _caption(protocol: Protocol) -> str:
    sets, seeds = count(len(protocol.sets), "support set"), count(len(protocol.seeds), "seed")
    return f"Each of our figures is from {sets} and {seeds}, on `{protocol.split}.txt`."
