"""brat's standoff format: a `.txt` file, and the marks in the `.ann` file of the same name."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from ...errors import C2FError
from ..files import read_lines
from ..reading import Reading
from ..records import Entity, Record
from ..wording import quote
from .standoff import Standoff, best_form, checked

_SPAN = re.compile(r"(T\S*)\s+(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\s+(.*))?")
_EVENT = re.compile(r"E\S*\s+[^\s:]+:(T\S*)")
_OTHER = re.compile(r"[REAMN#*]\S*\t")


def is_brat(path: Path, head: Sequence[str]) -> bool:
    suffix = path.suffix.lower()
    return suffix == ".ann" or (suffix == ".txt" and path.with_suffix(".ann").is_file())


def read_brat(path: Path, lines: Iterable[str], reading: Reading) -> None:
    """Add one text for each line. Lines that a mark runs across are joined."""
    is_text = path.suffix.lower() == ".txt"
    marks_file, text_file = path.with_suffix(".ann") if is_text else path, path.with_suffix(".txt")
    if not text_file.is_file():
        raise C2FError(f"{path} has brat's marks but not their text. Put {text_file} beside it.")
    text = "".join(read_lines(text_file, reading.options.encoding))
    spans = _read_spans(marks_file, reading)
    if not spans:
        reading.leave_out("unannotated document")
        return
    # brat counts a byte order mark, and both characters of a Windows line ending.
    forms = [start + text.replace("\n", end) for start in ("", "\ufeff") for end in ("\n", "\r\n")]
    text, marks = best_form(forms, spans)
    starts = [int(text.startswith("\ufeff")), *(m.end() for m in re.finditer("\n", text))]
    lines_of = [(bisect_right(starts, e.start), bisect_right(starts, e.end - 1)) for e, _ in marks]
    joined = {line for first, last in lines_of for line in range(first, last)}
    numbers = [n for n in range(len(starts)) if n not in joined or not n]
    by_text = defaultdict(list)
    for span, mark, (first, _) in zip(spans, marks, lines_of, strict=True):
        by_text[numbers[max(bisect_right(numbers, first - 1) - 1, 0)]].append((span, mark))
    for number, following in pairwise([*numbers, len(starts)]):
        start = starts[number]
        line = text[start : starts[following] if following < len(starts) else None].rstrip()
        if line or by_text[number]:
            place = f"{text_file}, line {number + 1}"
            with reading.at(place):
                found = reading.sift(lambda pair: checked(text, *pair), by_text[number])
                entities = tuple(Entity(s - start, e - start, label) for s, e, label in found)
                reading.add(Record(line, entities, source=place), nested=True)


def _read_spans(path: Path, reading: Reading) -> list[Standoff]:
    lines = [line.strip() for line in read_lines(path, reading.options.encoding)]
    triggers = {match[1] for match in map(_EVENT.match, lines) if match}
    spans = []
    for number, line in enumerate(lines, 1):
        if (match := _SPAN.fullmatch(line)) and match[1] in triggers:
            reading.leave_out("event trigger")
        elif match:
            offsets = [int(offset) for offset in re.findall(r"\d+", match[3])]
            spans.append(Standoff(f"{match[1]} of {path.name}", match[2], offsets, match[4]))
        elif line and not _OTHER.match(line):
            reading.refuse(
                f"{path}, line {number}",
                f"{quote(line)} is not a mark. Write an id such as T1, a tab, the label, start "
                "and end with spaces between them, a tab and the words.",
                0,
            )
    return spans
