"""How the time and memory of mining grow with the corpus."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from spacy_c2f import load, mine
from spacy_c2f.data.texts import sample_texts

from .harness import read_numbers
from .speed.workers import new_process, peak_gigabytes
from .tables import markdown, publish


def mining_cost(
    texts: Path,
    model: str,
    sentences: str = "1000,10000",
    page: Annotated[Path | None, Option(help="A Markdown file to write the table into.")] = None,
) -> None:
    """Run `mine` on samples of TEXTS, each in a process of its own. It needs an idle machine."""
    costs = []
    for size in read_numbers(sentences, "--sentences"):
        with new_process() as process:
            costs.append(process.submit(_mine, texts, model, size).result())
    rows = [
        [f"{cost[0]:,.0f}"]
        + [
            f"{value:{form}} ({value / first:.1f}×)"
            for value, first, form in zip(
                cost[1:], costs[0][1:], (",.0f", ".0f", ".2f"), strict=True
            )
        ]
        for cost in costs
    ]
    header = ["Sentences", "Words", "Seconds", "GB added to the loaded pipeline"]
    publish("mining-cost", markdown(header, rows), page)


def _mine(texts: Path, model: str, size: int) -> tuple[float, ...]:
    nlp, records = load(model), sample_texts(texts, size, seed=0)
    words = sum(len(record.text.split()) for record in records)
    nlp(records[0].text)
    before, start = peak_gigabytes(), time.perf_counter()
    mine(nlp, records, max_tokens=10 * words)
    return len(records), words, time.perf_counter() - start, peak_gigabytes() - before
