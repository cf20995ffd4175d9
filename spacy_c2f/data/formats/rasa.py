"""Rasa's training data as YAML or Markdown. Its JSON holds ordinary records with spans."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import C2FError, option
from ..reading import Reading
from ..wording import quote
from ..yaml_files import parse_yaml
from .inline import add_line, has_mark

_NLU = re.compile(r"[\"']?nlu[\"']?\s*:")
_KINDS = ("intent", "synonym", "regex", "lookup")
_HEADING = re.compile(rf"\s*##\s*({'|'.join(_KINDS)})\s*:", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(-|[*+]\s)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
# With >, YAML joins the examples into one line. With no sign, it takes a [ for the start of a list.
_FOLDED = r">.*\n(?:\s*+-.*\n)*?(?P<indent> +)-.*\n(?P=indent)-"
_LISTED = r"\n\s*+-\s*+(?![ {\"']*(?:text|metadata)[\"']? *:)"
_NO_BLOCK = re.compile(rf"^[- ]*examples *: *(?:{_FOLDED}|{_LISTED})", re.MULTILINE)
_SHAPE = "Write examples: | and below it each example on an indented line, after a hyphen."
_OTHER_LINE = "synonym, regex or lookup line"
_JSON_EXAMPLES = ("common_examples", "intent_examples", "entity_examples")
_JSON_OTHERS = ("entity_synonyms", "regex_features", "lookup_tables")


def is_rasa(path: Path, head: Sequence[str]) -> bool:
    is_yaml = path.suffix.lower() in (".yml", ".yaml")
    return is_yaml or any(_NLU.match(line) or _HEADING.match(line) for line in head)


def read_rasa(path: Path, lines: Iterable[str], reading: Reading) -> None:
    lines = list(lines)
    is_markdown = any(map(_HEADING.match, lines)) and not any(map(_NLU.match, lines))
    iter_examples = _from_markdown if is_markdown else _from_yaml
    for place, example in iter_examples(path, "".join(lines), reading):
        add_line(example.strip(), place, reading, _without_value)


def json_examples(data: Mapping[str, Any], reading: Reading) -> list[object]:
    """The records in the object under `rasa_nlu_data`."""
    others = (item for key in _JSON_OTHERS for item in _as_list(data.get(key)))
    reading.leave_out("synonym, regex or lookup table", sum(1 for _ in others))
    return [example for key in _JSON_EXAMPLES for example in _as_list(data.get(key))]


def _without_value(label: str) -> str:
    """The label in `(city:New York)` or `("city")`."""
    return label.partition(":")[0].strip().strip("\"'")


def _from_markdown(path: Path, text: str, reading: Reading) -> Iterator[tuple[str, str]]:
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    kind = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        place = f"{path}, line {number}"
        if heading := _HEADING.match(line):
            kind = heading[1].lower()
        elif line.startswith("#"):
            # Any other heading of this level begins a story or a response.
            kind = None if re.match("##[^#]", line) else kind
            reading.leave_out("commented line", has_mark(line))
        elif not line.strip("-*_"):
            continue
        elif kind == "intent" and (_BULLET.match(line) or has_mark(line)):
            yield place, _BULLET.sub("", line)
        elif kind in _KINDS[1:]:
            reading.leave_out(_OTHER_LINE)
        elif has_mark(line):
            fault = f"{quote(line)} is in no intent. Put it below a heading such as ## intent:news."
            reading.refuse(place, fault)
        else:
            reading.leave_out("other line")


def _from_yaml(path: Path, text: str, reading: Reading) -> Iterator[tuple[str, str]]:
    if fault := _NO_BLOCK.search(text):
        line = text.count("\n", 0, fault.start()) + 1
        raise C2FError(f"{path}, line {line}: the examples are not a block of lines. {_SHAPE}")
    content = parse_yaml(path, text)
    if not isinstance(content, Mapping) or content.keys().isdisjoint(("nlu", "stories", "rules")):
        raise C2FError(
            f"{path} is YAML with no key nlu, so it is not Rasa's. Give a label file to "
            f"{option('labels')}. Write examples in a .txt file, a text a line, with marks such as "
            "[Ivo](PER)."
        )
    for number, section in enumerate(_as_list(content.get("nlu")), 1):
        yield from _from_section(section, f"{path}, section {number}", reading)
    for key, name in (("stories", "story"), ("rules", "rule")):
        for number, story in enumerate(_as_list(content.get(key)), 1):
            for count, message in enumerate(_iter_messages(story), 1):
                # A story can list a message's entities apart from its text.
                if has_mark(message):
                    yield f"{path}, {name} {number}, message {count}", message
                else:
                    reading.leave_out("unmarked story message")


def _from_section(section: object, place: str, reading: Reading) -> Iterator[tuple[str, str]]:
    if not (
        isinstance(section, Mapping)
        and section.keys() & _KINDS
        and ("examples" in section or section.keys() <= {*_KINDS, "metadata"})
    ):
        reading.refuse(
            place,
            f"{quote(section)} is not a section of Rasa's. Give it the key examples, beside one "
            f"of {', '.join(_KINDS)}.",
        )
        return
    examples = section.get("examples")
    if isinstance(examples, str):
        lines = [line.strip() for line in examples.split("\n") if line.strip()]
        examples = [{"text": _BULLET.sub("", line)} for line in lines if line[0] != "#"]
        reading.leave_out("commented line", len(lines) - len(examples))
    for number, example in enumerate(_as_list(examples), 1):
        example_place = f"{place}, example {number}"
        if "intent" not in section:
            reading.leave_out(_OTHER_LINE)
        elif isinstance(example, Mapping) and isinstance(example.get("text"), str):
            yield example_place, example["text"]
        else:
            reading.refuse(example_place, f"has no key text in {quote(example)}. {_SHAPE}")


def _iter_messages(step: object) -> Iterator[str]:
    """What the user says in a story, or in one of its steps."""
    if isinstance(step, Mapping):
        if isinstance(step.get("user"), str):
            yield step["user"]
        for inner in _as_list(step.get("steps")) + _as_list(step.get("or")):
            yield from _iter_messages(inner)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value] if value else []
