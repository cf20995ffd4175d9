"""Few-NERD: a coarse model trained with the default config, split with the paper's support sets."""

import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Annotated

from spacy.language import Language
from typer import Option

from spacy_c2f import evaluate, load, refine
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.records import Record
from spacy_c2f.pipeline.loading import use_gpu
from spacy_c2f.tools.convert import convert

from .caching import encode_once
from .harness import (
    Figures,
    Results,
    forget_splits,
    only_labels,
    run_module,
    score,
    train_coarse,
)
from .tables import print_table, spread

SETS = (1, 2, 3)
DRAWS = (0, 1, 2)
_ALL_LABELS = (
    ("All labels, 5 shots", 5, True),
    ("All labels, 1 shot", 1, True),
    ("All labels, 5 shots, no label names", 5, False),
)
_TWO_CHILDREN = (("Two children a parent", False), ("The same, forced to choose", True))


def support_file(data: Path, shots: int, number: int) -> Path:
    return data / "support" / f"fine-{shots}shot-{number}.jsonl"


def fewnerd(
    data: Path,
    runs: Path = Path("runs/fewnerd"),
    split: str = "test",
    gpu_id: int = -1,
    small: Annotated[bool, Option(help="Train coarse-small.cfg, and score only 5 shots.")] = False,
) -> None:
    """Train on DATA/train.txt, refine with DATA/support, and score on DATA/SPLIT.txt."""
    runs = runs / "small" if small else runs
    results, model = Results(runs), runs / "coarse" / "model-best"

    def train() -> Figures:
        for part in ("train", "dev"):
            convert(data / f"{part}.txt", runs / f"{part}.spacy", coarse=True)
        return train_coarse(runs, gpu_id, "coarse-small" if small else "coarse")

    training = results.cell("training", train)
    options = ["--examples", support_file(data, 5, 1), "--exhaustive", "--output", runs / "refined"]
    fitting = results.cell("fitting", run_module, "spacy_c2f", "refine", "--model", model, *options)
    use_gpu(gpu_id)
    nlp = load(model)
    encode_once(nlp)
    test = read_annotations(data / f"{split}.txt", nlp).records

    def all_labels(shots: int, number: int, use_names: bool) -> Figures:
        forget_splits(nlp)
        refine(nlp, support_file(data, shots, number), exhaustive=True, use_names=use_names)
        return score(nlp, test)

    rows = []
    for title, shots, use_names in _ALL_LABELS[:1] if small else _ALL_LABELS:
        cells = [
            results.cell(f"{split}, {title}, {n}", all_labels, shots, n, use_names) for n in SETS
        ]
        rows.append([f"{title}: micro / macro F1", spread(cells, "micro", "macro")])
    rows.insert(0, ["Coarse F1", f"{100 * cells[0]['coarse']:.1f}"])
    for title, forced in () if small else _TWO_CHILDREN:
        cells = [
            results.cell(f"{split}, {title}, {n}, {d}", two_children, nlp, data, test, n, d, forced)
            for n in SETS
            for d in DRAWS
        ]
        rows.append([f"{title}, 5 shots: macro F1 on them", spread(cells, "macro")])
    rows.append(["Coarse training, wall time", f"{training['seconds'] / 60:.1f} min"])
    cost = f"{fitting['seconds']:.0f} s, {fitting['gigabytes']:.1f} GB"
    rows.append(["The refine command at 5 shots, loading and saving included", cost])
    print_table(["Measure", "Result"], rows)


def two_children(
    nlp: Language, data: Path, test: list[Record], number: int, draw: int, forced: bool
) -> Figures:
    """Draw two children of each parent, never its catch-all, and mark nothing else."""
    support = read_annotations(support_file(data, 5, number), nlp).records
    by_parent = defaultdict(list)
    for label in sorted({entity.label for record in support for entity in record.entities}):
        parent, _, child = label.partition("-")
        if child != "other":
            by_parent[parent].append(label)
    chooser = random.Random(f"{number}, {draw}")
    named = [label for labels in by_parent.values() for label in chooser.sample(labels, 2)]
    forget_splits(nlp)
    refine(nlp, only_labels(support, named), exhaustive=forced)
    scores = evaluate(nlp, test).fine.per_label
    return {"macro": fmean(scores[label].f1 if label in scores else 0.0 for label in named)}
