"""Converting any supported annotation file to `.spacy` or `.jsonl`."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import DocBin

from ..data.annotations import ReadOptions, Source, read_annotations
from ..data.docs import make_example
from ..data.files import read_lines
from ..data.formats.json_values import parse_json
from ..data.labels import check_spellings, clean_label, labels_of, match_spellings, rename_labels
from ..data.records import Record, seeded_rank
from ..data.spans import BadRecord
from ..data.wording import count, locate, quote
from ..errors import C2FError
from ..pipeline.loading import blank
from .output import staged_file

DEFAULT_DEV_SHARE = 0.2


@dataclass(frozen=True)
class WrittenFile:
    """A file that `convert` wrote, and how many of each thing it holds."""

    path: Path
    records: int
    entities: int
    labels: int

    def __str__(self) -> str:
        return (
            f"Wrote {self.path}: {count(self.records, 'record')}, "
            f"{count(self.entities, 'entity', 'entities')}, {count(self.labels, 'label')}."
        )


@dataclass(frozen=True)
class Conversion:
    """The output, then the dev output if there is one, and notes on the reading."""

    files: list[WrittenFile]
    notes: list[str]

    def __str__(self) -> str:
        return "\n".join([*self.notes, *map(str, self.files)])


def convert(
    input: Source,
    output: str | os.PathLike[str],
    *,
    lang: str = "en",
    dev_output: str | os.PathLike[str] | None = None,
    dev_share: float | None = None,
    seed: int = 0,
    coarse: bool = False,
    label_map: str | os.PathLike[str] | Mapping[str, str] | None = None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Conversion:
    """Write the examples in the format that each output's suffix names.

    `dev_output` takes `dev_share` of the distinct texts, a fifth by default. `coarse` cuts each
    label at its first hyphen, while `label_map` renames the labels that it lists.
    """
    paths = [Path(output)] if dev_output is None else [Path(output), Path(dev_output)]
    _check_paths(input, paths)
    if dev_share is not None and dev_output is None:
        raise C2FError("--dev-share needs a file for the dev texts. Add --dev-output.")
    share = DEFAULT_DEV_SHARE if dev_share is None else dev_share
    if not 0 < share < 1:
        raise C2FError(f"--dev-share is {share}. Give a number between 0 and 1, such as 0.2.")
    if coarse and label_map is not None:
        raise C2FError("--coarse and --label-map both rename labels. Use one of them.")
    renames = None if label_map is None else _read_label_map(label_map)

    nlp = blank(lang)
    annotations = read_annotations(input, nlp, options)
    records, notes = annotations.records, list(annotations.notes)
    if coarse:
        renames = {label: label.partition("-")[0].strip() or label for label in labels_of(records)}
    elif renames is not None:
        renames = {
            marked: renames[old]
            for marked, old in match_spellings(labels_of(records), renames).items()
        }
    if renames is not None:
        if unmapped := sorted(labels_of(records) - renames.keys()):
            notes.append(f"Kept the labels that the map does not list: {', '.join(unmapped)}.")
        records = _rename(records, renames)
    parts = [records] if dev_output is None else _split(records, share, seed)
    if only_dev := sorted(labels_of(records) - labels_of(parts[0])):
        notes.append(f"These labels are only in {dev_output}: {', '.join(only_dev)}.")

    files = []
    with ExitStack() as stack:
        for path, part in zip(paths, parts, strict=True):
            _WRITERS[path.suffix.lower()](stack.enter_context(staged_file(path)), part, nlp)
            entities = sum(len(record.entities) for record in part)
            files.append(WrittenFile(path, len(part), entities, len(labels_of(part))))
    return Conversion(files, notes)


def _check_paths(input: Source, outputs: Sequence[Path]) -> None:
    taken = {os.path.realpath(input)} if isinstance(input, str | os.PathLike) else set()
    for path in outputs:
        if path.suffix.lower() not in _WRITERS:
            raise C2FError(f"Cannot tell what to write to {path}. End it in .spacy or .jsonl.")
        if os.path.realpath(path) in taken:
            raise C2FError(f"{path} is named twice. Give the input and each output its own file.")
        if path.exists() and not taken.isdisjoint(map(str, path.resolve().parents)):
            raise C2FError(f"{path} is in the input folder. Name an output outside it.")
        taken.add(os.path.realpath(path))


def _read_label_map(source: str | os.PathLike[str] | Mapping[str, str]) -> dict[str, str]:
    name = "The label map" if isinstance(source, Mapping) else str(source)
    content: Any = source
    if not isinstance(source, Mapping):
        try:
            content = parse_json("".join(read_lines(Path(source), "utf-8")))
        except BadRecord as fault:
            raise C2FError(locate(name, fault)) from None
    remedy = 'Write an object from label to label, such as {"airline": "ORG"}.'
    if not isinstance(content, Mapping):
        raise C2FError(f"{name} holds {quote(content)}. {remedy}")
    for old, new in content.items():
        if not isinstance(new, str) or not new.strip():
            raise C2FError(f"{name} maps {quote(old)} to {quote(new)}. {remedy}")
    return {clean_label(str(old)): clean_label(new) for old, new in content.items()}


def _rename(records: Sequence[Record], renames: Mapping[str, str]) -> list[Record]:
    new = {label: renames.get(label, label) for label in sorted(labels_of(records))}
    check_spellings((label, f"the new name of {quote(old)}") for old, label in new.items())
    return rename_labels(records, new)


def _split(records: Sequence[Record], share: float, seed: int) -> list[list[Record]]:
    # Texts that differ only in spacing would leak between the sides just as repeats do.
    keys = ["".join(record.text.split()) for record in records]
    ranked = sorted(set(keys), key=lambda key: seeded_rank(seed, key))
    if len(ranked) < 2:
        raise C2FError("A dev share needs at least 2 different texts. Leave out --dev-output.")
    dev = set(ranked[: min(max(round(share * len(ranked)), 1), len(ranked) - 1)])
    return [
        [record for record, key in zip(records, keys, strict=True) if (key in dev) == is_dev]
        for is_dev in (False, True)
    ]


def _write_docbin(path: Path, records: Sequence[Record], nlp: Language) -> None:
    DocBin(docs=(make_example(nlp, record).reference for record in records)).to_disk(path)


def _write_json_lines(path: Path, records: Sequence[Record], nlp: Language) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            file.write(json.dumps(_to_json(record), ensure_ascii=False) + "\n")


def _to_json(record: Record) -> dict[str, Any]:
    value: dict[str, Any] = {"text": record.text, "spans": [e._asdict() for e in record.entities]}
    if record.tokens is not None:
        value["tokens"] = [
            {"text": record.text[start:end], "start": start, "end": end, "id": index}
            for index, (start, end) in enumerate(record.tokens)
        ]
    if not record.complete:
        value["complete"] = False
    return value


_WRITERS: dict[str, Callable[[Path, Sequence[Record], Language], None]] = {
    ".spacy": _write_docbin,
    ".jsonl": _write_json_lines,
}
