"""Fits each task with the default options, and with a few others."""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from typer import Option

from spacy_c2f import C2FError
from spacy_c2f.data.records import Record

from ..harness import Figures, Results, digest, write_records
from ..tables import markdown, publish, spread
from .tasks import Task, read_tasks

_DEFAULT = "No label file"
# Each row's entry in the label file, its options, and whether it has the examples.
_ROWS: dict[str, tuple[dict[str, Any], dict[str, Any], bool]] = {
    _DEFAULT: ({}, {}, True),
    "`parents: []`": ({"parents": []}, {}, True),
    "No label file, `--overwrite-ents`": ({}, {"overwrite_ents": True}, True),
    "Names only, `outside: true`": ({"outside": True}, {}, False),
}


def new_labels(
    data: Path,
    only: Annotated[list[str] | None, Option(help="Run only the row that starts so.")] = None,
    sets: int = 3,
    split: str = "test",
    runs: Path = Path("runs/new-labels"),
    page: Annotated[Path | None, Option(help="A Markdown file to write the table into.")] = None,
) -> None:
    """Five examples of each label. DATA has a folder for each corpus."""
    results = Results(runs / split)
    tasks = [list(read_tasks(data, split, number)) for number in range(1, sets + 1)]
    rows, details = [], ""
    for row in _ROWS:
        if only and not row.startswith(tuple(only)):
            continue
        has_examples = _ROWS[row][2]
        cells = [
            {
                t.corpus: results.cell(f"{row}|{t.corpus}|{n}", _measure, t, row, runs)
                for t in set_tasks
            }
            for n, set_tasks in enumerate(tasks if has_examples else tasks[:1], start=1)
        ]
        rows += [[row, *summary] for summary in _summarise(cells)]
        if row == _DEFAULT:
            details = _details([cell for by_corpus in cells for cell in by_corpus.values()])
    header = ["", "Corpus", "Macro F1", "F1 of each label", "False alarms, %", "Fit, s"]
    publish(f"new-labels-{split}", markdown(header, rows) + details, page)


def _summarise(cells: list[dict[str, Figures]]) -> list[list[str]]:
    """A row for each corpus. CrossNER's domains count as one."""
    rows = []
    for corpus in dict.fromkeys(name.partition("/")[0] for name in cells[0]):
        sets = [
            [cell for name, cell in by_corpus.items() if name.startswith(corpus)]
            for by_corpus in cells
        ]
        scores = [{k: v for cell in set_cells for k, v in cell["f1"].items()} for set_cells in sets]
        each = (f"{100 * fmean(f1s[label] for f1s in scores):.0f}" for label in scores[0])
        macro = spread([{"macro": fmean(f1s.values())} for f1s in scores], "macro")
        alarms, seconds = (
            fmean(c[k] for set_cells in sets for c in set_cells) for k in ("alarms", "seconds")
        )
        rows.append([corpus, macro, ", ".join(each), f"{100 * alarms:.1f}", f"{seconds:.0f}"])
    return rows


def _details(cells: list[Figures]) -> str:
    """Where the mentions are lost, and how well the scores are calibrated."""
    rows = []
    for label in dict.fromkeys(label for cell in cells for label in cell["stages"]):
        counts = (cell["stages"][label] for cell in cells if label in cell["stages"])
        gold, proposed, typed = map(sum, zip(*counts, strict=True))
        rows.append([label, f"{proposed / gold:.0%}", f"{typed / max(proposed, 1):.0%}"])
    header = ["With no label file", "Gold entities that are candidates", "Of those, typed right"]
    scores, right = ([v for c in cells for v in c["answers"][k]] for k in ("scores", "right"))
    bands = []
    for low, high in pairwise((0, 0.4, 0.6, 0.8, 1)):
        if band_rows := [row for row, value in enumerate(scores) if low < value <= high]:
            means = (f"{fmean(side[row] for row in band_rows):.2f}" for side in (scores, right))
            bands.append([f"Up to {high}", f"{len(band_rows):,}", *means])
    calibration = markdown(["Score", "Entities", "Mean score", "Share exactly right"], bands)
    return f"\n\n{markdown(header, rows)}\n\n{calibration}"


def _measure(task: Task, row: str, runs: Path) -> Figures:
    entry, options, with_examples = _ROWS[row]
    options = options | {"labels": {"labels": dict.fromkeys(task.labels, entry)}}
    job = {"model": task.model, "options": options, "with_examples": with_examples}
    runs.mkdir(parents=True, exist_ok=True)
    job["cache"] = str(runs.resolve() / f"{digest(task.model, task.test, task.empty)}.spacy")
    job["gold"] = {record.text: record.entities for record in task.test if record.entities}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.json").write_text(json.dumps(job))
        write_records(task.examples, folder / "examples.jsonl")
        write_records(task.texts, folder / "texts.jsonl")
        unmarked = [replace(record, entities=()) for record in (*task.test, *task.empty)]
        write_records(unmarked, folder / "test.jsonl")
        command = [sys.executable, str(Path(__file__).with_name("fit_and_tag.py")), name]
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
            raise C2FError(f"The fit of {task.corpus} failed. Its output is above.")
        result = json.loads((folder / "found.json").read_text())
    return score(task, result.pop("found")) | result


def score(task: Task, found: dict[str, list[list[Any]]]) -> Figures:
    """`found` has each text's entities, as start, end, label and score."""

    def said(record: Record) -> list[list[Any]]:
        return [span for span in found[record.text] if span[2] in task.labels]

    answers = [(e[2], e[3], tuple(e[:3]) in r.entities) for r in task.test for e in said(r)]
    right = Counter(label for label, _, is_right in answers if is_right)
    sizes = Counter(label for label, *_ in answers)
    sizes.update(entity.label for record in task.test for entity in record.entities)
    return {
        "f1": {label: 2 * right[label] / max(sizes[label], 1) for label in task.labels},
        "alarms": fmean(bool(said(record)) for record in task.empty),
        "answers": {
            "scores": [answer[1] for answer in answers],
            "right": [answer[2] for answer in answers],
        },
    }
