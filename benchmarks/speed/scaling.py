"""What more labels, longer documents and larger corpora cost."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from spacy_c2f import annotate, load, refine
from spacy_c2f.data.records import Record

from ..harness import forget_splits, only_labels
from ..tables import markdown
from . import taggers
from .setting import Setting, precisions, ratios
from .workers import Worker, new_process, peak_gigabytes

Rows = Iterator[list[str]]
_BATCH = 512


def scaling(setting: Setting) -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            *_refining(setting),
            *_long_document(setting),
            *(_large_corpus(setting, Path(folder), precision) for precision in precisions()[-2:]),
        ]
    return markdown(["Measure", "Result"], rows)


def _refining(setting: Setting) -> Rows:
    """The share of time that refining adds. It is largest in int8, so that is measured."""
    nlp, texts = load(setting.pipeline, precision="int8"), setting.sentences(200)
    coarse: Any = nlp.get_pipe("c2f_coarse")
    records = setting.read("dev.txt")
    for parents, children in ((coarse.labels[-1:], 5), (coarse.labels, 200 // len(coarse.labels))):
        forget_splits(nlp)
        refine(nlp, _made_up_labels(records, parents, children), use_names=False)
        refiner: Any = nlp.get_pipe("c2f_refine")
        before, extra = [], []
        for _ in range(setting.rounds):
            start = time.perf_counter()
            docs = list(coarse.pipe(map(nlp.make_doc, texts), batch_size=_BATCH))
            middle = time.perf_counter()
            list(refiner.pipe(docs, batch_size=_BATCH))
            extra.append(time.perf_counter() - middle)
            before.append(middle - start)
        title = f"Extra time for `c2f_refine` after `c2f_coarse`, {len(refiner.labels)} labels"
        yield [title, ratios(extra, before, "{:.1%}")]


def _made_up_labels(
    records: Sequence[Record], parents: Sequence[str], children: int
) -> list[Record]:
    """Give each parent `children` made-up labels, with two of its first mentions each."""
    seen: Counter[str] = Counter()

    def deal(label: str) -> str:
        parent = label.partition("-")[0]
        seen[parent] += 1
        return f"{parent}-{seen[parent] % children}" if seen[parent] <= 2 * children else ""

    dealt = [
        replace(r, entities=tuple(e._replace(label=deal(e.label)) for e in r.entities))
        for r in records
    ]
    return only_labels(dealt, (f"{parent}-{n}" for parent in parents for n in range(children)))


def _long_document(setting: Setting) -> Rows:
    costs = []
    for words in (10_000, 100_000):
        worker = Worker(taggers.ours, setting.pipeline, "int8")
        costs.append((worker.seconds(setting.documents(1, words), 1), worker.close()))
    (short, less), (long, more) = costs
    yield [
        f"A document of {setting.scaled(100_000):,} words against one of "
        f"{setting.scaled(10_000):,}, int8",
        f"{long / short:.1f} times the time, {more - less:+z.2f} GB",
    ]


def _large_corpus(setting: Setting, folder: Path, precision: str) -> list[str]:
    """Each text has a word that no other has, so that a growing vocabulary would show."""
    sizes, peaks = [setting.scaled(5000), setting.scaled(50_000)], []
    for size in sizes:
        openings = (
            " ".join(r.text.split()[: 2 + n % 9]) for n, r in enumerate(cycle(setting.test))
        )
        lines = (f"{text} q{number}\n" for number, text in enumerate(islice(openings, size)))
        (folder / "corpus.txt").write_text("".join(lines), encoding="utf-8")
        with new_process() as process:
            job = process.submit(_annotate, setting.small or setting.pipeline, folder, precision)
            peaks.append(job.result())
    return [
        f"Peak memory of `annotate` on {sizes[0]:,} and {sizes[1]:,} distinct short texts, "
        + precision
        + ", small preset" * bool(setting.small),
        f"{peaks[0]:.2f} and {peaks[1]:.2f} GB",
    ]


def _annotate(pipeline: str, folder: Path, precision: str) -> float:
    annotate(pipeline, folder / "corpus.txt", folder / "tagged.jsonl", precision=precision)
    return peak_gigabytes()
