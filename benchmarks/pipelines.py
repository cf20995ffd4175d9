"""Few-NERD's fine labels on top of a model that was trained on another corpus."""

from pathlib import Path

from spacy_c2f import load, refine
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.pipeline.component import find_last
from spacy_c2f.pipeline.loading import use_gpu
from spacy_c2f.pipeline.refine import Refiner

from .caching import encode_once, tag_once
from .fewnerd import SETS, support_file
from .harness import (
    Figures,
    Results,
    forget_splits,
    placeable,
    score,
)
from .tables import print_table, spread


def pipelines(
    data: Path,
    model: str,
    encoder: str | None = None,
    runs: Path = Path("runs/pipelines"),
    split: str = "test",
    gpu_id: int = -1,
) -> None:
    """Refine MODEL with the 5-shot sets in DATA, without and with DATA/train.txt as text."""
    use_gpu(gpu_id)
    results, nlp = Results(runs), load(model)
    tag_once(nlp)
    encode_once(nlp)
    nlp.add_pipe("c2f_refine")
    test = read_annotations(data / f"{split}.txt", nlp).records

    def fit(number: int, texts: Path | None) -> Figures:
        forget_splits(nlp)
        if (refiner := find_last(nlp, Refiner)) and refiner.memory:
            texts = None  # the memory of an earlier cell is reused
        support = read_annotations(support_file(data, 5, number), nlp).records
        support, unplaced = placeable(nlp, "c2f_refine", support)
        refine(nlp, support, texts=texts, exhaustive=True, encoder=encoder)
        encode_once(nlp)
        return {**score(nlp, test), "labels without a parent": unplaced}

    rows = []
    for title, texts in (("without --texts", None), ("with --texts", data / "train.txt")):
        key = f"{split}, {model}, {encoder}, {title}"
        cells = [results.cell(f"{key}, {number}", fit, number, texts) for number in SETS]
        unplaced = ", ".join(str(len(cell["labels without a parent"])) for cell in cells)
        rows.append([f"{model}, {title}", spread(cells, "micro", "macro"), unplaced])
    print_table(["Model", "Micro / macro F1", "Labels without a parent"], rows)
