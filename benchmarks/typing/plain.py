"""Short sentences that any reader would get right. A ruler gives each name its parent."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from ..harness import Figures, read_records
from .corpora import Corpus
from .product import Product, gold_pipeline
from .tasks import Task


def measure_plain(folder: Path) -> Figures:
    """By the `check` that a sentence makes, the share of its names that are right."""
    parents = json.loads((folder / "parents.json").read_text(encoding="utf-8"))
    examples, test = (read_records(folder / f"{part}.jsonl") for part in ("examples", "dev"))
    lines = (folder / "dev.jsonl").read_text(encoding="utf-8").splitlines()
    checks = {row["text"]: row["check"] for row in map(json.loads, lines)}
    corpus = Corpus(examples, [], test, parents)
    product, right = Product(gold_pipeline(corpus), corpus), defaultdict(list)
    product.fit(Task(sorted(parents), examples, exhaustive=False), False, with_parents=False)
    for answer in product.answers(test):
        right[checks[test[answer.text].text]].append(answer.given == answer.marked)
    return {check: fmean(own) for check, own in right.items()}
