"""The main use: the whole of en_core_web_sm on articles, with three of its labels split."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import spacy
from typer import Argument, Option

from spacy_c2f import refine

from ..harness import run_module
from ..tables import markdown, publish
from ..typing.corpora import read_corpus
from . import taggers
from .setting import precisions, ratios
from .workers import Worker

_MODEL, _BATCH, _ARTICLES = "en_core_web_sm", 32, 15


def news_speed(
    data: Annotated[Path, Argument(help="The folder that holds dwie.")],
    rounds: Annotated[int, Option(min=1)] = 5,
    page: Annotated[Path | None, Option(help="A Markdown file to write the table into.")] = None,
) -> None:
    """Speed, start, size and the time of a fit, each against plain en_core_web_sm."""
    corpus = read_corpus(data, "dwie", "test")
    examples = corpus.examples(sorted(corpus.parents), 5, seed=0)
    articles, unlabelled = (
        [r.text for r in records] for records in (corpus.test[:_ARTICLES], corpus.texts)
    )
    with tempfile.TemporaryDirectory() as scratch:
        rows, folder = [], Path(scratch)
        for title, texts in (("with no unlabelled text", None), ("with 60 articles", unlabelled)):
            nlp, start = spacy.load(_MODEL), time.perf_counter()
            refine(nlp, examples, texts=texts)
            fit = time.perf_counter() - start
            nlp.to_disk(folder / "refined")
            rows.append([f"Wheel, fitted {title}", f"{_wheel_bytes(folder) / 1e6:.0f} MB"])
        plain, saved = Worker(taggers.ours, _MODEL, None), str(folder / "refined")
        tagging = plain.seconds(unlabelled, _BATCH)
        rows.append(["That fit's time, against tagging its articles", f"{fit / tagging:.1f}"])
        for precision in precisions():
            ours = Worker(taggers.ours, saved, precision)
            times = [[w.seconds(articles, _BATCH) for w in (plain, ours)] for _ in range(rounds)]
            rows.append([f"Speed kept, {precision}", _ratios(times)])
            ours.close()
        starts = [[_start(model) for model in (saved, _MODEL)] for _ in range(rounds)]
        rows.append(["Time from starting Python to the first answer", _ratios(starts)])
    publish("news-speed", markdown(["Against plain `en_core_web_sm`", "Result"], rows), page)


def _ratios(pairs: list[list[float]]) -> str:
    return ratios([first for first, _ in pairs], [second for _, second in pairs])


def _start(model: str) -> float:
    code, start = (
        "import spacy, sys; spacy.load(sys.argv[1])('KLM left Paris.')",
        time.perf_counter(),
    )
    subprocess.run([sys.executable, "-c", code, model], check=True)
    return time.perf_counter() - start


def _wheel_bytes(folder: Path) -> int:
    (folder / "package").mkdir(exist_ok=True)
    options = "--name", "timed", "--build", "wheel", "--force"
    run_module("spacy", "package", folder / "refined", folder / "package", *options)
    return next((folder / "package").rglob("*.whl")).stat().st_size
