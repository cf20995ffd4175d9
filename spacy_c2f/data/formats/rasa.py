"""Rasa's NLU data as YAML or Markdown. Its JSON holds ordinary records with spans."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from spacy_c2f.data.formats.inline import add_line
from spacy_c2f.data.formats.marks import objects
from spacy_c2f.data.reading import Reading
from spacy_c2f.data.spans import BadRecord
from spacy_c2f.data.wording import locate
from spacy_c2f.data.yaml_files import parse_yaml
from spacy_c2f.errors import C2FError

_NLU = re.compile(r"[\"']?nlu[\"']?\s*:")
_HEADING = re.compile(r"##\s*(intent|synonym|regex|lookup)\s*:")
_BULLET = re.compile(r"\s*[-*+]\s+(.*)")
_LABEL_AND_VALUE = re.compile(r"\]\(([^():]*+):[^()]*+\)")
_ATTRIBUTES = re.compile(r'\]\{[^{}]*?"entity"\s*:\s*"([^"{}]*)"[^{}]*\}')


def is_rasa(path: Path, head: Sequence[str]) -> bool:
    is_yaml = path.suffix.lower() in (".yml", ".yaml")
    return is_yaml or any(_NLU.match(line) or _HEADING.match(line) for line in head)


def read_rasa(path: Path, lines: Iterable[str], reading: Reading) -> None:
    lines = list(lines)
    is_markdown = any(map(_HEADING.match, lines)) and not any(map(_NLU.match, lines))
    try:
        examples = list(_from_markdown(lines) if is_markdown else _from_yaml(path, lines))
    except BadRecord as fault:
        raise C2FError(locate(str(path), fault)) from None
    for place, is_intent, example in examples:
        if is_intent:
            # A mark may also give the entity's value, role or group, which are not read.
            marked = _ATTRIBUTES.sub(r"](\1)", _LABEL_AND_VALUE.sub(r"](\1)", example))
            add_line(marked.strip(), f"{path}, {place}", reading)
        else:
            reading.leave_out("synonym, regex or lookup line")


def _from_markdown(lines: Sequence[str]) -> Iterator[tuple[str, bool, str]]:
    is_intent = False
    for number, line in enumerate(lines, 1):
        if heading := _HEADING.match(line):
            is_intent = heading[1] == "intent"
        elif bullet := _BULLET.match(line):
            yield f"line {number}", is_intent, bullet[1]


def _from_yaml(path: Path, lines: Sequence[str]) -> Iterator[tuple[str, bool, str]]:
    content = parse_yaml(path, "".join(lines))
    if not isinstance(content, Mapping) or "nlu" not in content:
        raise BadRecord(
            "is YAML with no key nlu, so it is not Rasa's. Give a label file to --labels. Write "
            "examples in a .txt file, a text a line, with marks such as [Ivo](PER)."
        )
    for number, section in enumerate(objects(content, "nlu"), 1):
        block = section.get("examples")
        if isinstance(block, str):
            bullets = ((_BULLET.match(line), line) for line in block.split("\n"))
            texts = [bullet[1] if bullet else line for bullet, line in bullets if line.strip()]
        else:
            texts = [str(example.get("text") or "") for example in objects(section, "examples")]
        for count, text in enumerate(texts, 1):
            yield f"section {number}, example {count}", "intent" in section, text
