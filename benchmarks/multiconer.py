"""MultiCoNER 2: the same defaults on short, lower-case text with another label scheme."""

import json
from pathlib import Path

from spacy_c2f import load, refine
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.pipeline.loading import use_gpu
from spacy_c2f.tools.convert import convert

from .caching import encode_once
from .harness import (
    Figures,
    Results,
    forget_splits,
    score,
    train_coarse,
)
from .tables import print_table, spread

DEV_SHARE = 0.06
SEEDS = (0, 1, 2)


def multiconer(data: Path, runs: Path = Path("runs/multiconer"), gpu_id: int = -1) -> None:
    """Train on DATA/train.jsonl with the labels of DATA/parents.json, and score on test.jsonl."""
    results, parents = Results(runs), json.loads((data / "parents.json").read_text())

    def train() -> Figures:
        convert(
            data / "train.jsonl",
            runs / "train.spacy",
            dev_output=runs / "dev.spacy",
            dev_share=DEV_SHARE,
            label_map=parents,
        )
        return train_coarse(runs, gpu_id)

    training = results.cell("training", train)
    use_gpu(gpu_id)
    nlp = load(runs / "coarse" / "model-best")
    encode_once(nlp)
    pool, test = (read_annotations(data / f"{n}.jsonl", nlp).records for n in ("train", "test"))
    labels = {"labels": {label: {"parents": [parent]} for label, parent in parents.items()}}

    def fit(shots: int, use_names: bool, seed: int) -> Figures:
        forget_splits(nlp)
        refine(
            nlp, pool, labels=labels, shots=shots, exhaustive=True, use_names=use_names, seed=seed
        )
        return score(nlp, test)

    rows = []
    for title, shots, use_names in (
        ("5 shots", 5, True),
        ("1 shot", 1, True),
        ("5 shots, no label names", 5, False),
    ):
        cells = [results.cell(f"{title}, {seed}", fit, shots, use_names, seed) for seed in SEEDS]
        rows.append([f"{title}: micro / macro F1", spread(cells, "micro", "macro")])
    rows.insert(0, ["Coarse F1", f"{100 * cells[0]['coarse']:.1f}"])
    rows.append(["Coarse training, wall time", f"{training['seconds'] / 60:.1f} min"])
    print_table(["Measure", "Result"], rows)
