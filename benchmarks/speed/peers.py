"""Our pipelines and the peers, in turn, on the same texts and threads."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import spacy
import torch

from spacy_c2f import load
from spacy_c2f.data.wording import count

from ..tables import markdown
from . import taggers
from .peak import needed_operations, peak_operations
from .setting import Setting, count_words, precisions, ratios
from .workers import Worker

STOCK = "Stock spacy-transformers with `ner`"
_BATCH_SIZES = (1, 4, 16, 64, 512)
# Timing stops at the first batch size that is this much slower than the best so far.
_HOPELESS = 1.15


@dataclass
class Entrant:
    worker: Worker
    batch_size: int
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """By task, for each round."""


def peers(setting: Setting) -> str:
    sentences, documents = setting.sentences(100), setting.documents(2, 1000)
    calls = setting.sentences(20)
    entrants = {}
    with tempfile.TemporaryDirectory() as folder:
        for title, (opener, *arguments) in _openers(setting, Path(folder)).items():
            print(f"Choosing the batch size of {title}", file=sys.stderr)
            worker = Worker(opener, *arguments)
            entrants[title] = Entrant(worker, _best_batch_size(worker, sentences))
    for number in range(setting.rounds):
        print(f"Round {number + 1} of {setting.rounds}", file=sys.stderr)
        for task, texts in {"sentences": sentences, "documents": documents, "calls": calls}.items():
            for entrant in entrants.values():
                seconds = entrant.worker.seconds(texts, 1 if texts is calls else entrant.batch_size)
                entrant.seconds.setdefault(task, []).append(seconds)
    stock, peaks = entrants[STOCK].seconds, {p: peak_operations(p) for p in precisions()}
    shares = {
        f"{title}, {precision}": operations / peak
        for title, pipeline in setting.pipelines.items()
        for operations in [needed_operations(load(pipeline), sentences)]
        for precision, peak in peaks.items()
    }
    rows = [
        [
            title,
            str(entrant.batch_size),
            f"{count_words(sentences) / median(entrant.seconds['sentences']):,.0f}",
            *(ratios(stock[task], entrant.seconds[task]) for task in stock),
            f"{entrant.worker.start_seconds:.1f} s",
            f"{entrant.worker.close():.1f} GB",
            f"{shares[title] / median(entrant.seconds['sentences']):.0%}"
            if title in shares
            else "",
        ]
        for title, entrant in entrants.items()
    ]
    header = ["", "Batch", "Words a second", "Sentences", "Long documents", "Single calls"]
    rates = " and ".join(f"{peak / 1e9:.0f} in {precision}" for precision, peak in peaks.items())
    return (
        markdown([*header, "Start", "Peak memory", "Share of peak"], rows)
        + f"\n\nOn {count(torch.get_num_threads(), 'thread')}, a single call of the stock pipeline "
        f"took {1000 * median(stock['calls']) / len(calls):.0f} ms.\n"
        f"Matrix products peaked, in billions of operations a second, at {rates}."
    )


def _openers(setting: Setting, scratch: Path) -> dict[str, tuple[Callable, *tuple[Any, ...]]]:
    coarse: Any = load(setting.pipeline).get_pipe("c2f_coarse")
    taggers.save_stock(coarse.encoder.source or "", coarse.labels, scratch)
    openers: dict[str, tuple[Callable, *tuple[Any, ...]]] = {
        f"{title}, {precision}": (taggers.ours, pipeline, precision)
        for title, pipeline in setting.pipelines.items()
        for precision in precisions()
    }
    openers[STOCK] = taggers.spacy_ner, str(scratch)
    openers[f"Hugging Face pipeline, `{setting.checkpoint}`"] = (
        taggers.hugging_face,
        setting.checkpoint,
    )
    for name in ("en_core_web_trf", "en_core_web_sm"):
        if spacy.util.is_package(name):
            openers[f"`{name}`, only NER"] = taggers.spacy_ner, name
        else:
            print(f"{name} is not installed, so it is left out.", file=sys.stderr)
    return openers


def _best_batch_size(worker: Worker, texts: Sequence[str]) -> int:
    seconds: dict[int, float] = {}
    for size in _BATCH_SIZES:
        seconds[size] = worker.seconds(texts, size)
        if seconds[size] > _HOPELESS * min(seconds.values()):
            break
    return min(seconds, key=seconds.__getitem__)
