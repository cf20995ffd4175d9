"""Reads known names: sheets of names and labels, plain lists and entity-ruler patterns."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ..errors import C2FError, option
from .files import read_lines
from .formats.detection import is_workbook, refuse_other_programs
from .formats.json_values import iter_values
from .formats.name_sheets import text_name_rows, workbook_name_rows
from .formats.patterns import literal_word
from .labels import clean_label
from .name_forms import clean_name
from .scheme import LabelScheme
from .spans import BadRecord
from .wording import count, locate, quote

File: TypeAlias = str | os.PathLike[str]
NameSource: TypeAlias = (
    File | Mapping[str, File | Iterable[str]] | Iterable[File | tuple[str, str] | Mapping[str, Any]]
)

_ACCEPTED = 'Pass a path, {"airline": ["KLM"]}, or a list of paths, patterns or pairs.'
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


class KnownName(NamedTuple):
    name: str
    label: str
    place: str
    """Where it was read, for messages."""


@dataclass
class NameList:
    """The names read so far, and lines for the user on what was left out."""

    labels: Collection[str] = ()
    """A plain list in a file that is named after one of these has that label."""
    encoding: str = "utf-8"
    skip_bad: bool = False
    names: list[KnownName] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def read(self, source: NameSource) -> None:
        if isinstance(source, Mapping):
            for label, names in source.items():
                self._read_label(label, names, f"The names of {quote(label)}")
        elif isinstance(source, str | os.PathLike):
            self._read_argument(source)
        elif isinstance(source, Iterable) and not isinstance(source, bytes):
            self._read_items(((f"Name {n}", item) for n, item in enumerate(source, 1)), "The names")
        else:
            raise C2FError(f"Cannot read names from {quote(source)}. {_ACCEPTED}")

    def read_scheme(self, scheme: LabelScheme, folder: Path) -> None:
        """A file that the label file names is looked for in its `folder`."""
        for label, spec in scheme.labels.items():
            names = folder / spec.names if isinstance(spec.names, str) else spec.names
            self._read_label(label, names, f"The label file, names of {quote(label)}")

    def refuse(self, place: str, fault: object) -> None:
        if not self.skip_bad:
            raise C2FError(
                f"{locate(place, fault)} To skip bad records, pass {option('skip_bad')}."
            )
        self.notes.append(f"Skipped: {locate(place, fault)}")

    def _read_label(self, label: str, names: object, place: str) -> None:
        if isinstance(names, str | os.PathLike) and os.path.isfile(names):
            self._read_file(Path(names), label)
        elif isinstance(names, Iterable) and not isinstance(names, str | bytes | Mapping):
            for number, name in enumerate(names, 1):
                self._add(name, label, f"{place}, item {number}")
        else:
            shown = os.fspath(names) if isinstance(names, os.PathLike) else names
            raise C2FError(
                f"{place}: {quote(shown)} is neither a file nor a list. Check the path, or put "
                "the names in square brackets."
            )

    def _read_argument(self, file: File) -> None:
        label, path = split_argument(file)
        self._read_file(path, label)

    def _read_file(self, path: Path, label: str | None) -> None:
        refuse_other_programs(path)
        before = len(self.names)
        lines = [] if is_workbook(path) else list(read_lines(path, self.encoding))
        first = next(filter(str.strip, lines), "").lstrip()
        if path.suffix.lower() in _JSON_SUFFIXES or first.startswith(('{"', '[{"')):
            self._read_items(iter_values(path, lines, strict=False), str(path), in_file=True)
        else:
            stem = path.stem if path.stem in self.labels else None
            rows = workbook_name_rows(path) if is_workbook(path) else text_name_rows(path, lines)
            for place, row in rows:
                if isinstance(row, BadRecord):
                    self.refuse(place, row)
                elif (row_label := label or stem if row.label is None else row.label) is not None:
                    self._add(row.name, row_label, place)
                else:
                    raise C2FError(
                        f"{path} does not say which label {quote(row.name)} has. Give it the "
                        f"headings name and label, or for a plain list write 'LABEL={path}'."
                    )
        if len(self.names) == before:
            raise C2FError(f"{path} has no names. Give at least one, written out in full.")
        stray = next((n for n in self.names[before:] if label and n.label != label.strip()), None)
        if stray:
            raise C2FError(
                f"{stray.place} has the label {quote(stray.label)}, but the file was given for "
                f"{quote(label)}. Pass it to {option('names')} without a label."
            )

    def _read_items(
        self, items: Iterable[tuple[str, Any]], source: str, in_file: bool = False
    ) -> None:
        general = 0
        for place, item in items:
            match item:
                case BadRecord():
                    self.refuse(place, item)
                case str() | os.PathLike() if not in_file:
                    self._read_argument(item)
                case {"label": label, "pattern": list(tokens)}:
                    if all(words := list(map(literal_word, tokens))):
                        self._add(" ".join(words), label, place)
                    else:
                        general += 1
                case {"label": label, "pattern": name} | {"label": label, "name": name}:
                    self._add(name, label, place)
                case (name, label) if not in_file:
                    self._add(name, label, place)
                case _:
                    shape = 'Write {"label": "airline", "pattern": "KLM"}.'
                    self.refuse(place, f"{quote(item)} is not a name with a label. {shape}")
        if general:
            self.notes.append(
                f"{source}: left out {count(general, 'pattern')} that can match more than one "
                "name. Keep such patterns in an entity ruler."
            )

    def _add(self, name: object, label: object, place: str) -> None:
        if not isinstance(name, str) or not (cleaned := clean_name(name)):
            self.refuse(place, f"has {quote(name)} for a name. Write the name as text.")
        elif not isinstance(label, str) or not clean_label(label):
            self.refuse(place, f"has the name {quote(name)} but no label. Fill in the label.")
        else:
            self.names.append(KnownName(cleaned, clean_label(label), place))


def split_argument(file: File) -> tuple[str | None, Path]:
    """`airline=list.txt` gives a plain list its label."""
    label, _, rest = os.fspath(file).partition("=")
    return (label, Path(rest)) if rest and not os.path.exists(file) else (None, Path(file))
