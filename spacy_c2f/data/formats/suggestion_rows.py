"""The rows of a sheet that `suggest` wrote: which ones the user has checked, and their answers."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ...errors import C2FError
from ..spans import BadRecord
from ..wording import quote

COLUMNS = ("checked", "label", "entity", "text", "guess", "score", "parent", "start", "drawn")
RANDOM, CHOSEN = "random", "chosen"
NONE_OF_THESE, NOT_AN_ENTITY = "none of these", "not an entity"
# The first cell of the workbook's sheet of instructions, which holds no data.
INSTRUCTIONS_HEADING = "How to check the suggestions"
# The review page names this as its generator.
PAGE_GENERATOR = "spacy_c2f review page"

_YES = {"x", "y", "yes", "ok", "true", "1", "✓", "✔", "✔️", "☑", "✅"}
_NO = {"", "n", "no", "false", "0", "-", "?", "☐"}
# What a spreadsheet program would run as a formula, or rewrite as a number or a date.
_RISKY = r"[=+\-@＝＋－＠\t\d]"
_NEEDS_GUARD, _GUARDED = re.compile(rf"'*{_RISKY}"), re.compile(rf"'+{_RISKY}")


def is_suggestion_sheet(columns: Collection[str]) -> bool:
    """Whether `suggest` wrote the sheet. The user may have deleted one of these columns."""
    return sum(name in columns for name in ("checked", "guess", "drawn")) > 1


def refuse_review_page(path: Path, head: Sequence[str]) -> None:
    """A browser cannot write to the page, so the answers are never in it."""
    starts_as_page = "".join(head[:1]).lower().startswith("<!doctype html")
    if starts_as_page and any(f'content="{PAGE_GENERATOR}"' in line for line in head):
        raise C2FError(
            f"{path} is a review page, and does not hold the answers. Open it in the browser in "
            "which it was checked, press Save answers, and pass the .csv file that it saves."
        )


def guard(cell: str, is_typed: bool) -> str:
    """Put an apostrophe before risky text, unless the file's format `is_typed` and needs none."""
    return f"'{cell}" if (_GUARDED if is_typed else _NEEDS_GUARD).match(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if _GUARDED.match(cell) else cell


def is_ticked(cells: Mapping[str, str]) -> bool:
    return cells.get("checked", "").strip().casefold() in _YES


def read_answer(cells: Mapping[str, str]) -> str | None:
    """The row's label, "" if it is no entity, or None if the user has not checked it.

    A label that differs from the guess is the user's own, with or without a tick.
    """
    mark, label = cells.get("checked", "").strip(), cells["label"].strip()
    if mark.casefold() not in _YES | _NO:
        raise BadRecord(
            f"has {quote(mark)} under checked. Put x there if the label is right, or leave it "
            "empty. A correction goes under label."
        )
    if not is_ticked(cells) and (not label or label == cells.get("guess", label).strip()):
        return None
    if not label:
        raise BadRecord(
            f"is checked but has no label. Give one, or {NONE_OF_THESE}, or {NOT_AN_ENTITY}."
        )
    phrase = " ".join(label.casefold().split())
    if phrase in (NONE_OF_THESE, "none") and label != cells.get("guess"):
        if "parent" not in cells:
            raise BadRecord(
                f"says {quote(label)}, but the column parent is gone. Give the coarse label."
            )
        return cells["parent"].strip()
    return "" if phrase == NOT_AN_ENTITY else label
