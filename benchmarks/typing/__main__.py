"""Each command adds rows to RUNS/results.json, and `tables` prints them all."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated

import typer
from typer import Argument, Option

from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.type_model import ENGLISH

from ..harness import Figures, Results
from ..tables import markdown, publish, spread
from .baselines import NLI_MODEL, Centres, Regression, read_three_ways, zero_shot
from .corpora import NAMES, read_corpus
from .curve import ALL_MARKS, COUNTS, measure_curve
from .newsroom import Newsroom
from .plain import answer_plain, plain_table
from .product import Product, gold_pipeline, spacy_pipeline
from .tasks import PARTIAL, SHOTS, Task, make_task, seeds_of

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
Data = Annotated[Path, Argument(help="The folder that holds each corpus's folder.")]
Name = Annotated[str, Option(help="What the tables call this run.")]
Page = Annotated[Path | None, Option(help="A Markdown file to write the tables into.")]
_RUNS, _ALL = Path("runs/typing"), ",".join(NAMES)
_TEXT = {False: "no text", True: "with text"}
_SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


@app.command()
def gold(
    data: Data,
    name: Name = "spacy_c2f",
    model: Annotated[str | None, Option(help="The encoder and name model.")] = None,
    corpora: str = _ALL,
    kinds: str = ",".join(SHOTS),
    sets: int = 3,
    split: str = "test",
    runs: Path = _RUNS,
) -> None:
    """`refine`, with gold spans and parents."""
    results = Results(runs / split)
    for title in corpora.split(","):
        corpus = read_corpus(data, title, split)
        product = Product(gold_pipeline(corpus), corpus, encoder=model, name_model=model)
        for with_text, text in _TEXT.items():
            for kind in kinds.split(","):
                for seed in seeds_of(kind, sets):
                    key, task = (
                        f"{name}, {text}|{kind}|{title}|{seed}",
                        make_task(corpus, kind, seed),
                    )
                    results.cell(key, product.measure, task, with_text)


@app.command()
def news(
    data: Data,
    pipeline: str = "en_core_web_sm",
    encoder: Annotated[str | None, Option(help="As for refine.")] = None,
    sets: int = 3,
    split: str = "test",
    runs: Path = _RUNS,
) -> None:
    """`refine` with its default options on DWIE, after a spaCy pipeline or a checkpoint."""
    results, corpus = Results(runs / split), read_corpus(data, "dwie", split)
    product = Product(spacy_pipeline(pipeline), corpus, encoder=encoder)
    name = f"`{pipeline}`" + (f", `--encoder {encoder}`" if encoder else "")
    labels = sorted(corpus.parents)
    for with_text, text in _TEXT.items():
        for seed in range(sets):
            task = Task(labels, corpus.examples(labels, 5, seed), exhaustive=False)
            results.cell(
                f"{name}, {text}|News|dwie|{seed}", product.measure, task, with_text, False
            )


@app.command()
def newsroom(
    data: Data, sets: int = 3, split: str = "test", runs: Path = _RUNS, page: Page = None
) -> None:
    """On DWIE after en_core_web_sm, what names and checked suggestions add to a first fit."""
    results, corpus = Results(runs / f"newsroom-{split}"), read_corpus(data, "dwie", split)
    product, labels = Product(spacy_pipeline("en_core_web_sm"), corpus), sorted(corpus.parents)
    tasks = [Task(labels, corpus.examples(labels, 5, seed), False) for seed in range(sets)]
    cells = [
        results.cell(str(seed), Newsroom(product, corpus, task).measure)
        for seed, task in enumerate(tasks)
    ]
    keys = ("accuracy", "macro", "two labels", "largest loss")
    rows = [
        [variant, *(spread([cell[variant] for cell in cells], key) for key in keys)]
        for variant in cells[0]
    ]
    header = ["", "Accuracy", "Macro F1", "Names with two labels, %", "Largest loss of F1"]
    publish(f"newsroom-{split}", markdown(header, rows), page)


@app.command()
def baselines(
    data: Data,
    encoder: str = _SENTENCE_MODEL,
    nli: str = NLI_MODEL,
    nli_mentions: Annotated[int, Option(help="For each corpus. 0 leaves NLI out.")] = 40,
    corpora: str = _ALL,
    sets: int = 3,
    split: str = "test",
    runs: Path = _RUNS,
) -> None:
    """One centre a label, logistic regression, and zero-shot NLI on a sample."""
    results, reader = Results(runs / split), NameReader(encoder)
    type_model = NameReader(ENGLISH)
    for title in corpora.split(","):
        corpus = read_corpus(data, title, split)
        centres, regression = (
            Centres(corpus, type_model),
            Regression(corpus, partial(read_three_ways, reader)),
        )
        for kind in SHOTS:
            for seed in seeds_of(kind, sets):
                key = f"One centre a label|{kind}|{title}|{seed}"
                results.cell(key, centres.measure, make_task(corpus, kind, seed))
        for kind in ("1 shot", "5 shots"):
            for seed in range(sets):
                key = f"Logistic regression|{kind}|{title}|{seed}"
                results.cell(key, regression.measure, make_task(corpus, kind, seed))
        if nli_mentions:
            key = f"Zero-shot NLI, {nli_mentions} mentions a corpus|Names only|{title}|0"
            task = make_task(corpus, "Names only", 0)
            results.cell(key, zero_shot, corpus, task, nli_mentions, nli, reader)


@app.command()
def curve(
    data: Data, corpora: str = _ALL, split: str = "test", runs: Path = _RUNS, page: Page = None
) -> None:
    """Accuracy from 0 examples a label to 200, with gold spans and parents."""
    results, titles = Results(runs / f"curve-{split}"), corpora.split(",")
    for title in titles:
        measure_curve(read_corpus(data, title, split), title, results)
    cells = json.loads((runs / f"curve-{split}" / "results.json").read_text())

    def mean(name: str, count: object) -> str:
        results_by_corpus = [
            cells[key] for title in titles if (key := f"{name}|{count}|{title}") in cells
        ]
        return _mean([[figures] for figures in results_by_corpus], "accuracy", "macro")

    names = ["spacy_c2f", "Linear head"]
    rows = [[str(count), *(mean(name, count) for name in names)] for count in (*COUNTS, ALL_MARKS)]
    publish(f"curve-{split}", markdown(["Examples a label", *names], rows), page)


@app.command()
def plain(
    data: Data,
    model: Annotated[str | None, Option(help="The encoder and name model.")] = None,
    page: Page = None,
) -> None:
    """`refine` with its default options, on the plain sentences in DATA/plain."""
    publish("plain", plain_table(answer_plain(data / "plain", model)), page)


def _mean(by_corpus: list[list[Figures]], *keys: str) -> str:
    if not by_corpus:
        return ""
    return spread(
        [{k: fmean(fmean(f[k] for f in cells) for cells in by_corpus) for k in keys}], *keys
    )


@app.command()
def tables(split: str = "test", runs: Path = _RUNS, page: Page = None) -> None:
    """Print what `gold`, `baselines` and `news` have measured."""
    cells: dict[tuple[str, str], dict[str, list[Figures]]] = defaultdict(lambda: defaultdict(list))
    for key, figures in json.loads((runs / split / "results.json").read_text()).items():
        name, kind, corpus, _ = key.split("|")
        cells[name, kind][corpus].append(figures)

    def mean(name: str, kind: str, corpora: tuple[str, ...] = NAMES) -> str:
        by_corpus = [cells[name, kind][c] for c in corpora if c in cells[name, kind]]
        return _mean(
            by_corpus, *(("macro", "outsiders") if kind in PARTIAL else ("accuracy", "macro"))
        )

    def named(*kinds: str) -> list[str]:
        return list(
            dict.fromkeys(
                n for (n, kind), by_corpus in cells.items() if kind in kinds and by_corpus
            )
        )

    rows = [[name, *(mean(name, kind) for kind in SHOTS)] for name in named(*SHOTS)]
    publish(f"typing-{split}", markdown(["", *SHOTS], rows), page)
    rows = [[n, *(mean(n, "5 shots", (c,)) for c in NAMES)] for n in named("5 shots")]
    publish(f"corpora-{split}", markdown(["5 shots", *NAMES], rows), page)
    columns = {
        "in table": "Names in the table, %",
        "inside": "Accuracy on those",
        "outside": "On the others",
        "unseen labels": "Unseen labels, %",
        "unseen macro": "Macro F1 on those",
        "seen macro": "On the other labels",
    }
    split_up = {title: cells["spacy_c2f, with text", "5 shots"][title] for title in NAMES}
    rows = [
        [title, *(_mean([corpus_cells], key) if key in corpus_cells[0] else "" for key in columns)]
        for title, corpus_cells in split_up.items()
        if corpus_cells
    ]
    publish(f"table-{split}", markdown(["", *columns.values()], rows), page)
    news = {name: cells[name, "News"]["dwie"] for name in named("News")}
    keys = ("accuracy", "macro", "calibration")
    rows = [[name, *(spread(news_cells, key) for key in keys)] for name, news_cells in news.items()]
    header = ["", "Accuracy", "Macro F1", "Calibration error, %"]
    publish(f"news-{split}", markdown(header, rows), page)


if __name__ == "__main__":
    app(prog_name="python -m benchmarks.typing")
