"""Saves a command's pipeline, unless that would lose an earlier one that the user still needs."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language

from ..data.wording import count
from ..errors import C2FError
from ..fit.metadata import DEMO_KEY, Measured, state_scores
from ..fit.versions import is_named
from ..pipeline.component import find_all, prepare_for_saving
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from ..saved.storage import MANIFEST
from .evaluate.scoring import Evaluation
from .output import staged_folder, write_text

# The files in which c2f_refine and c2f_miner save a fit.
_FITS = ("splits", "finders", "parents")


def save_pipeline(nlp: Language, output: Path, is_demo: bool = False) -> None:
    prepare_for_saving(nlp)
    with staged_folder(output) as staged:
        nlp.to_disk(staged)
        if is_demo:
            srsly.write_json(staged / "meta.json", nlp.meta | {DEMO_KEY: _seal(staged)})


def save_dev_scores(nlp: Language, evaluation: Evaluation, output: Path) -> None:
    """Call once the pipeline is saved, so that a fault in the scoring cannot lose the fit."""
    # A pipeline from an earlier release gets its name and scores only once something changes.
    if not is_named(nlp.meta):
        return
    if audit := evaluation.audit:
        value, rows = audit.accuracy.value, count(audit.accuracy.rows, "random row")
        sentence = f"Accuracy on its dev set, an audit of {rows}: {100 * value:.1f}."
        state_scores(nlp, Measured({"c2f_dev_accuracy": value}, sentence))
    else:
        fine = evaluation.fine
        size = count(sum(score.support for score in fine.per_label.values()), "entity", "entities")
        scores = {"c2f_dev_micro_f": fine.micro_f1, "c2f_dev_macro_f": fine.macro_f1}
        sentence = (
            f"Scores on its dev set of {size}: micro F1 {100 * fine.micro_f1:.1f}, macro F1 "
            f"{100 * fine.macro_f1:.1f}."
        )
        state_scores(nlp, Measured(scores, sentence))
    write_text(output / "meta.json", srsly.json_dumps(nlp.meta, indent=2))


def dropped_labels(nlp: Language, output: Path) -> list[str]:
    """The labels that the pipeline saved at `output` has, and `nlp` has not."""
    return sorted(_labels(_meta(output).get("labels", {})) - _labels(nlp.pipe_labels))


def save_changed(nlp: Language, output: Path, corrected: Collection[str] = ()) -> None:
    """Save, unless the pipeline at `output` would lose a label that is not in `corrected`."""
    if dropped := [label for label in dropped_labels(nlp, output) if label not in corrected]:
        raise C2FError(
            f"The pipeline in {output} has labels that the new one lacks: {', '.join(dropped)}. "
            f"It is left as it was. To build on it, give {output} as the model. Otherwise name "
            "another --output."
        )
    save_pipeline(nlp, output)


def check_demo_output(output: Path) -> None:
    """The demo replaces only an earlier demo, which nobody has changed since."""
    if (output / "meta.json").is_file() and _meta(output).get(DEMO_KEY) != _seal(output):
        raise C2FError(
            f"With no --examples this would run the demo, and replace the pipeline in {output}. "
            f"It is left as it was. To change that pipeline, give --model {output}. To run the "
            "demo, name another --output."
        )


def check_added_output(output: Path) -> None:
    """Call if `--add` was given a model that has no fit."""
    if any(any(output.glob(f"*/{stem}.json")) for stem in _FITS):
        raise C2FError(
            f"The model has no earlier fit for --add to add to, and the result would replace the "
            f"fit in {output}. It is left as it was. To add to that fit, give --model {output}."
        )


def count_examples(nlp: Language) -> int:
    """How many examples the pipeline holds for `--add`."""
    taught = (pipe.taught.marks for pipe in find_all(nlp, Refiner) if pipe.taught)
    terms = (finder.lessons.marks.terms for pipe in find_all(nlp, Miner) for finder in pipe.terms)
    return sum(bool(mark.label) for marks in taught for mark in marks) + sum(map(len, terms))


def check_examples_stay(nlp: Language, before: int, output: Path) -> None:
    """Call after a fit that had no examples, and so would replace earlier ones by nothing."""
    if count_examples(nlp) < before and nlp.path and nlp.path.resolve() == output.resolve():
        raise C2FError(
            f"This fit has no examples, and would replace those of the pipeline in {output}. It is "
            "left as it was. To keep them, pass --add. Otherwise name another --output."
        )


def _seal(folder: Path) -> int:
    """A checksum that any change to the components or their settings alters."""
    files = [folder / "config.cfg", *sorted(folder.glob(f"*/{MANIFEST}"))]
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


def _meta(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "meta.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _labels(by_component: Mapping[str, Iterable[str]]) -> set[str]:
    return {label for labels in by_component.values() for label in labels}
