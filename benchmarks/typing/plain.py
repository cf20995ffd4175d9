"""Short sentences that any reader would get right. A ruler gives each name its parent."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from ..harness import read_records
from ..tables import markdown
from .corpora import Corpus
from .product import Product, gold_pipeline
from .tasks import Answer, Task

_SURE = 0.9


def answer_plain(folder: Path, model: str | None = None) -> dict[str, list[Answer]]:
    """The answers for the test names, grouped by the `check` field of their sentence."""
    parents = json.loads((folder / "parents.json").read_text(encoding="utf-8"))
    examples, test = (read_records(folder / f"{part}.jsonl") for part in ("examples", "dev"))
    lines = (folder / "dev.jsonl").read_text(encoding="utf-8").splitlines()
    checks = {row["text"]: row["check"] for row in map(json.loads, lines)}
    corpus = Corpus(examples, [], test, parents)
    product = Product(gold_pipeline(corpus), corpus, encoder=model, name_model=model)
    product.fit(Task(sorted(parents), examples, exhaustive=False), False, with_parents=False)
    answers: dict[str, list[Answer]] = {check: [] for check in checks.values()}
    for answer in product.answers(test):
        answers[checks[test[answer.text].text]].append(answer)
    return answers


def plain_table(by_check: Mapping[str, Sequence[Answer]]) -> str:
    """Shares in percent. Names inside and outside the table come with their number."""
    rows = []
    everything = [answer for group in by_check.values() for answer in group]
    for check, answers in {**by_check, "all": everything}.items():
        parts = ([a for a in answers if a.in_table == is_inside] for is_inside in (True, False))
        apart = [f"{_right(part)} of {len(part)}" if part else "" for part in parts]
        sure_but_wrong = fmean(a.given != a.marked and a.score > _SURE for a in answers)
        rows.append([check.capitalize(), _right(answers), *apart, f"{100 * sure_but_wrong:.1f}%"])
    return markdown(["", "Right", "In the table", "Not in it", f"Wrong, above {_SURE}"], rows)


def _right(answers: Sequence[Answer]) -> str:
    return f"{100 * fmean(answer.given == answer.marked for answer in answers):.0f}%"
