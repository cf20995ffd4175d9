"""The look of the .xlsx from `suggest`: highlights, a list of labels, and instructions."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet

from ...data.formats.suggestion_rows import (
    COLUMNS,
    INSTRUCTIONS_HEADING,
    NONE_OF_THESE,
    NOT_AN_ENTITY,
    guard,
)
from .rows import Suggestion

_WIDTHS = {"checked": 9, "label": 26, "entity": 28, "text": 90, "guess": 26, "parent": 16}
# A part of a cell can have no background of its own, so the mention gets colour and weight.
_MENTION = InlineFont(rFont="Calibri", sz=11, b=True, u="single", color="FFB3400C")
_HEADER = PatternFill("solid", fgColor="FFE4E7EB")
_INSTRUCTIONS = (
    INSTRUCTIONS_HEADING,
    "Each row of the sheet 'suggestions' has a text with a name or term highlighted. The column "
    "'label' has a program's guess at what kind of thing that is. Your answers teach or test it.",
    "If the guess is right, put x under 'checked'.",
    "If it is wrong, pick the right label from the list under 'label', or type a new one.",
    f"If no label fits, pick '{NONE_OF_THESE}', which means the broad label under 'parent'.",
    f"If the words are no name or term to label, pick '{NOT_AN_ENTITY}'.",
    "If too many or too few words are highlighted, correct 'entity', spelling it as the text does, "
    "and put x under 'checked'. The highlight will not move.",
    "Work down from the top without skipping the hard rows, and stop wherever you like. A row "
    "that you neither check nor relabel is ignored.",
    "Leave the other columns as they are. Save the file as .xlsx, and send it back.",
)
# Excel allows 255 characters here.
_PROMPT = (
    "Put x here if the label fits the highlighted words. If it does not, pick or type the right "
    "label. The sheet 'instructions' says more."
)


def write_workbook(
    path: Path,
    rows: Sequence[Sequence[object]],
    suggestions: Sequence[Suggestion],
    labels: Sequence[str],
) -> None:
    """`rows` has the cells of each of the `suggestions`."""
    book = Workbook()
    # The rows stay on the first sheet, under its first line, where programs look for them.
    sheet = book.active
    sheet.title, sheet.freeze_panes = "suggestions", "A2"
    _fill(sheet, [COLUMNS, *rows])
    for cell in sheet[1]:
        cell.font, cell.fill = Font(bold=True), _HEADER
        sheet.column_dimensions[cell.column_letter].width = _WIDTHS.get(cell.value, 9)
    for number, suggestion in enumerate(suggestions, 2):
        cell = sheet.cell(number, COLUMNS.index("text") + 1)
        cell.value = _highlighted(cell.value, suggestion)
    _add_instructions(book, sheet)
    _offer_labels(book, sheet, labels)
    book.save(path)


def _fill(sheet: Worksheet, rows: Iterable[Sequence[object]]) -> None:
    for row in rows:
        sheet.append(row)
    for cell in (cell for row in sheet.iter_rows() for cell in row):
        cell.alignment = Alignment(wrap_text=True, vertical="top")
        if isinstance(cell.value, str):
            cell.data_type, cell.quotePrefix, cell.number_format = "s", True, "@"


def _highlighted(cell: str, suggestion: Suggestion) -> CellRichText:
    # The cell may have an apostrophe before the text.
    start = suggestion.start + len(cell) - len(suggestion.text)
    end = start + len(suggestion.entity)
    parts = (cell[:start], TextBlock(_MENTION, cell[start:end]), cell[end:])
    return CellRichText([part for part in parts if str(part)])


def _add_instructions(book: Workbook, sheet: Worksheet) -> None:
    instructions = book.create_sheet("instructions")
    _fill(instructions, ([line] for line in _INSTRUCTIONS))
    instructions["A1"].font = Font(bold=True, size=14)
    instructions.column_dimensions["A"].width = 100
    # The program shows this while one of these cells is selected, as one is in a new file.
    sheet.add_data_validation(
        DataValidation(
            sqref="A1:A2", showInputMessage=True, promptTitle=INSTRUCTIONS_HEADING, prompt=_PROMPT
        )
    )


def _offer_labels(book: Workbook, sheet: Worksheet, labels: Sequence[str]) -> None:
    choices = [guard(label, True) for label in (*labels, NONE_OF_THESE, NOT_AN_ENTITY)]
    hidden = book.create_sheet("labels")
    hidden.sheet_state = "hidden"
    _fill(hidden, ([choice] for choice in choices))
    # Without an error message, since the user may want a label that does not exist yet.
    offered = DataValidation("list", f"labels!$A$1:$A${len(choices)}", showErrorMessage=False)
    offered.add(f"B2:B{sheet.max_row}")
    sheet.add_data_validation(offered)
