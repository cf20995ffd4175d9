"""F1 against mentions labelled, with the corpus's own labels standing in for the user."""

import csv
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_c2f import load, refine, suggest
from spacy_c2f.data.annotations import Source, read_annotations
from spacy_c2f.data.docs import make_doc
from spacy_c2f.data.formats.suggestion_rows import NOT_AN_ENTITY, unguard
from spacy_c2f.data.records import Record
from spacy_c2f.fit.components import ensure_refiner
from spacy_c2f.tools.evaluate.outcomes import calibration_error, find_outcomes
from spacy_c2f.tools.evaluate.scoring import score_entities

from .fewnerd import SETS, support_file
from .harness import Figures, Results, figures, forget_splits, read_numbers
from .tables import markdown, publish, spread
from .vectors import keeping_vectors

_ABLATED = 100


def learning_curve(
    data: Annotated[Path, Argument(help="The Few-NERD folder.")],
    pipeline: Annotated[str, Argument(help="A coarse model with a memory.")],
    counts: str = "50,100,200",
    precision: str | None = None,
    split: str = "test",
    runs: Path = Path("runs/learning-curve"),
    page: Annotated[Path | None, Option(help="A Markdown file to write the tables into.")] = None,
) -> None:
    """From 5 shots on, label mentions of DATA/train.txt that `suggest` picks, or random ones."""
    results, nlp = Results(runs), load(pipeline, precision=precision)
    refiner = ensure_refiner(nlp)
    pool, test = (read_annotations(data / f"{n}.txt", nlp).records for n in ("train", split))
    labels = sorted(
        {
            e.label
            for r in read_annotations(support_file(data, 5, 1), nlp).records
            for e in r.entities
        }
    )

    def fit(examples: Source) -> None:
        forget_splits(nlp)
        refine(nlp, examples, labels={"labels": labels}, exhaustive=True)

    def measure(examples: Source) -> Figures:
        fit(examples)
        docs = nlp.pipe(make_doc(nlp, replace(record, entities=())) for record in test)
        pairs = list(zip(docs, test, strict=True))
        outcomes = [outcome for pair in pairs for outcome in find_outcomes(*pair)]
        return figures(score_entities(pairs, {"": labels})) | {
            "calibration": calibration_error(o for o in outcomes if o.marked),
            "strict": calibration_error(outcomes),
        }

    started: dict[int, Sequence] = {}

    def labelled(number: int, count: int, audit: bool, recorded: bool = True) -> Figures:
        support = support_file(data, 5, number)
        if number not in started:
            fit(support)
            started[number] = refiner.splits
        refiner.splits = started[number]
        with tempfile.TemporaryDirectory() as folder:
            sheet = Path(folder, "sheet.csv")
            suggest(nlp, pool, sheet, count=count, audit=audit, examples=support, seed=number)
            answer_sheet(sheet, pool, recorded)
            return measure([support, sheet])

    def cells(
        title: str, run: Callable[..., Figures], *more: object, sets: Sequence[int] = SETS
    ) -> list[Figures]:
        key = f"{split}, {pipeline}, {precision}, {title}"
        return [results.cell(f"{key}, {n}", run, n, *more) for n in sets]

    with keeping_vectors(runs.parent / "vectors"):
        five = cells("5 shots", lambda n: measure(support_file(data, 5, n)))
        curve = [["0", *[spread(five, "micro", "macro")] * 2]]
        for count in read_numbers(counts, "--counts"):
            both = (cells(f"{count}, audit {a}", labelled, count, a) for a in (False, True))
            curve.append([str(count), *(spread(scores, "micro", "macro") for scores in both)])
        more = f"5 shots and {_ABLATED} from `suggest`"
        settings = {
            "Names only": cells("names", lambda n: measure(()), sets=[0]),
            "1 shot": cells("1 shot", lambda n: measure(support_file(data, 1, n))),
            "5 shots": five,
            more: cells(f"{_ABLATED}, audit False", labelled, _ABLATED, False),
            "The same, as ordinary examples": cells("unrecorded", labelled, _ABLATED, False, False),
        }
    publish("curve", markdown(["Mentions labelled", "`suggest`", "At random"], curve), page)
    rows = [
        [
            title,
            spread(scores, "micro", "macro"),
            spread(scores, "calibration"),
            spread(scores, "strict"),
        ]
        for title, scores in settings.items()
    ]
    header = ["", "Micro / macro F1", "Calibration error, %", "Counting wrong spans too"]
    publish("settings", markdown(header, rows), page)


def answer_sheet(sheet: Path, corpus: Sequence[Record], recorded: bool) -> None:
    """Check every row. A span that the corpus does not have exactly is no entity."""
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        text, entity = unguard(row["text"]), unguard(row["entity"])
        record = next(record for record in corpus if text in record.text)
        start = record.text.index(text) + int(row["start"])
        marks = {mark[:2]: mark.label for mark in record.entities}
        row |= {"checked": "x", "label": marks.get((start, start + len(entity)), NOT_AN_ENTITY)}
        if not recorded:
            row["drawn"] = ""
    with sheet.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
