"""The records of a corpus that is to be tagged, streamed one by one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import C2FError, option
from .files import find_fault, read_lines
from .formats import bioc_xml, detection, pubtator
from .formats.json_values import parse_json
from .spans import BadRecord, check_symbols, check_text
from .wording import quote, suggest

_TO_LINES = "Save it as JSON Lines, Parquet, or plain text with one text a line."
# Indented JSON shows its first key by the fourth line. No more are read, as lines can be huge.
_HEAD_LINES = 4


@dataclass(frozen=True)
class Document:
    """One record of the corpus, with its `text` or a `fault` that says why it has none."""

    place: str
    text: str | None
    fault: str | None
    fields: dict[str, Any] | None
    """None for a line that is no record at all. A row of Parquet has only its text here."""
    line: str | None = None
    """The JSON as it was written, or the line that is no record."""


@dataclass(frozen=True)
class Documents:
    """A file that can be read any number of times."""

    path: Path
    text_field: str = "text"
    encoding: str = "utf-8"

    @property
    def is_parquet(self) -> bool:
        return is_parquet(self.path)

    def read(self) -> Iterator[Document]:
        path = self.path
        if not path.is_file():
            what = "is not a file" if path.exists() else "does not exist"
            raise C2FError(f"{path} {what}. Give one file of text, JSON Lines or Parquet.")
        if self.is_parquet:
            from .parquet.reading import ParquetRows

            for number, text in enumerate(ParquetRows(path).texts(self.text_field), 1):
                yield self._from_fields(f"row {number}", {self.text_field: text})
            return
        detection.refuse_other_programs(path)
        tabular = path.suffix.lower() in (".csv", ".tsv") or detection.is_workbook(path)
        if tabular or detection.is_docbin(path):
            raise C2FError(f"{path}: {path.suffix} files are not tagged. {_TO_LINES}")
        is_json = self._is_json()
        for number, line in enumerate(read_lines(path, self.encoding, keep_bad=True), 1):
            if line.strip() or not is_json:
                yield self._from_line(f"line {number}", line, is_json)

    def _is_json(self) -> bool:
        lines = read_lines(self.path, self.encoding, keep_bad=True)
        head = list(islice(filter(str.strip, lines), _HEAD_LINES))
        is_json = detection.is_json(self.path, head)
        if not is_json and (
            pubtator.is_pubtator(self.path, head) or bioc_xml.is_bioc_xml(self.path, head)
        ):
            raise C2FError(
                f"{self.path} is PubTator or BioC, whose markup would be tagged too. {_TO_LINES}"
            )
        has_records = any(line[0] == "{" and line.rstrip()[-1] == "}" for line in head[1:2])
        if is_json and "".join(head).lstrip().startswith(("[", "{\n")) and not has_records:
            raise C2FError(f"{self.path} is one JSON document, not a record a line. {_TO_LINES}")
        return is_json

    def _from_line(self, place: str, line: str, is_json: bool) -> Document:
        no_text, line = find_fault(self.path, line, self.encoding), line.removesuffix("\n")
        if no_text:
            return Document(place, None, no_text, None, line)
        try:
            fields = parse_json(line) if is_json else {self.text_field: line}
            if not isinstance(fields, dict):
                raise BadRecord(f'is no JSON object. Write {{"{self.text_field}": "..."}}.')
        except BadRecord as fault:
            return Document(place, None, str(fault), None, line)
        return self._from_fields(place, fields, line.strip() if is_json else None)

    def _from_fields(self, place: str, fields: dict[str, Any], line: str | None = None) -> Document:
        name, text = self.text_field, fields.get(self.text_field)
        try:
            if name not in fields:
                raise BadRecord(
                    f"has no field {quote(name)}.{suggest(name, fields)} Add it, or name the one "
                    f"that holds the text with {option('text_field')}."
                )
            if not isinstance(text, str):
                shown = "null" if text is None else quote(text)
                raise BadRecord(f"has {shown} as its {quote(name)}. Give a string.")
            check_text(text)
            check_symbols(text)
        except BadRecord as fault:
            return Document(place, None, str(fault), fields, line)
        return Document(place, text, None, fields, line)


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"
