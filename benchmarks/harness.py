"""What the benchmarks share: kept results, training runs and scores."""

import contextlib
import hashlib
import io
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import spacy
from spacy.cli._util import parse_config_overrides
from spacy.language import Language
from spacy.training.initialize import init_nlp
from spacy.training.loop import train
from spacy.util import load_config

from spacy_c2f import C2FError, Evaluation, evaluate
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.records import Record
from spacy_c2f.model.known_names import KnownNames
from spacy_c2f.pipeline.component import find_last
from spacy_c2f.pipeline.refine import Refiner
from spacy_c2f.tools.output import staged_file
from spacy_c2f.training.support import Support
from spacy_c2f.training.upstream import Upstream

CONFIGS = Path(__file__).parents[1] / "configs"
Figures = dict[str, Any]


class Results:
    """Finished measurements, or cells, saved in `folder` so that a stopped run can resume."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "results.json"

    def cell(self, key: str, measure: Callable[..., Figures], *arguments: Any) -> Figures:
        if key in (kept := self._read()):
            return kept[key]
        found = measure(*arguments)
        print(key, {k: v for k, v in found.items() if not isinstance(v, dict)}, file=sys.stderr)
        with staged_file(self._file) as staged:
            # A run on another core may have added cells meanwhile.
            staged.write_text(json.dumps(self._read() | {key: found}, indent=2))
        return found

    def _read(self) -> dict[str, Figures]:
        return json.loads(self._file.read_text()) if self._file.exists() else {}


def run_module(*arguments: object) -> Figures:
    """Run `python -m ...`, and return its wall time and peak memory."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise C2FError(f"{' '.join(map(str, arguments[:2]))} failed. Its output is above.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {
        "seconds": time.perf_counter() - start,
        "gigabytes": peak / 1e9,
    }


def train_coarse(runs: Path, gpu_id: int, config: str = "coarse") -> Figures:
    """Train a file of configs/ on train.spacy and dev.spacy in `runs`."""
    paths = ["--paths.train", runs / "train.spacy", "--paths.dev", runs / "dev.spacy"]
    options = ["--output", runs / "coarse", "--gpu-id", gpu_id]
    return run_module("spacy", "train", CONFIGS / f"{config}.cfg", *paths, *options)


def train_here(
    config: str,
    overrides: Mapping[str, Any],
    gpu_id: int,
    prepare: Callable[[Language], None] | None = None,
) -> Language:
    """What `spacy train` does with a file of configs/, but in this process, and saving nothing.

    `prepare` may change the pipeline once it is initialised.
    """
    with contextlib.redirect_stdout(sys.stderr):
        nlp = init_nlp(load_config(CONFIGS / config, overrides=dict(overrides)), use_gpu=gpu_id)
        if prepare:
            prepare(nlp)
        return train(nlp, use_gpu=gpu_id, stdout=io.StringIO())[0]


def read_overrides(options: str) -> dict[str, Any]:
    """From options as `spacy train` takes them, such as `--training.dropout 0.2`."""
    return dict(sorted(parse_config_overrides(shlex.split(options), env_var=None).items()))


def read_numbers(listed: str, option: str) -> list[int]:
    try:
        return [int(number) for number in listed.split(",")]
    except ValueError:
        raise C2FError(f"{option} is '{listed}'. Give whole numbers, such as 1,2,3.") from None


def digest(*inputs: object) -> str:
    """A short hash of settings and of files' content, so that their results get separate keys."""
    parts = (
        item.read_bytes() if isinstance(item, Path) else repr(item).encode() for item in inputs
    )
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:8]


def forget_splits(nlp: Language) -> None:
    """Drop the splits and known names before the next fit. The memory and the encoder stay."""
    if refiner := find_last(nlp, Refiner):
        refiner.splits, refiner.names = [], KnownNames()


def only_labels(records: Iterable[Record], labels: Iterable[str]) -> list[Record]:
    """The records that have one of `labels`, with every other entity unmarked."""
    wanted = set(labels)
    cut = (replace(r, entities=tuple(e for e in r.entities if e.label in wanted)) for r in records)
    return [record for record in cut if record.entities]


def placeable(
    nlp: Language, name: str, support: Sequence[Record]
) -> tuple[list[Record], list[str]]:
    """Leave out, and list, the labels whose examples the model never marks. They score 0."""
    upstream = Upstream(nlp, nlp.get_pipe(name))
    seen, known = Support(upstream, support), upstream.declared_labels()
    labels = set(seen.labels)
    lost = sorted(
        label for label in labels if label.partition("-")[0] not in known and not seen.votes(label)
    )
    return (only_labels(support, labels - set(lost)) if lost else list(support)), lost


def score(nlp: Language, test: Sequence[Record]) -> Figures:
    return figures(evaluate(nlp, test))


def figures(scores: Evaluation) -> Figures:
    return {
        "micro": scores.fine.micro_f1,
        "macro": scores.fine.macro_f1,
        "coarse": scores.coarse.micro_f1,
        "labels": {label: about.f1 for label, about in scores.fine.per_label.items()},
    }


def read_records(*paths: Path) -> list[Record]:
    """Read annotation files with the English tokenizer."""
    return read_annotations(paths, spacy.blank("en")).records


def write_records(records: Sequence[Record], path: Path) -> str:
    rows = (
        {
            "text": record.text,
            "tokens": [{"start": start, "end": end} for start, end in record.tokens or ()],
            "spans": [entity._asdict() for entity in record.entities],
        }
        for record in records
    )
    path.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return str(path)
