"""CoNLL-U, with the tags in any column or as an attribute, such as `name=B-PER` in MISC."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ...errors import C2FError
from ..reading import Reading
from ..records import Sentence
from ..spans import BadRecord
from ..wording import count, quote
from ..words import spells
from .conllu_brackets import Brackets, find_brackets, to_tags
from .conllu_rows import EMPTY_NODE, FORM, ID, RANGE, Block, forms, is_word, iter_blocks
from .tags import OUTSIDE, is_sure_tag, label_of
from .token_table import Row, commonest_width, find_layers, no_tags

_WIDTH, _HEAD = 10, 6
_GRAMMAR = ("LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS")
_NO_SPACE = re.compile(r"(^|\|)\s*SpaceAfter=No\b")
_NUMBERED = re.compile(r"\d+:")  # as in PARSEME's 1:VID, which is no tag

_Tags = dict[int, Sequence[str]]
"""Each row's tag in every layer, by its line number."""


def is_conllu(path: Path, head: Sequence[str]) -> bool:
    blocks = list(iter_blocks(head))
    rows = [row.cells for block in blocks for row in block.rows]
    ids = [cells[ID] for cells in rows]
    first = next((cells for cells in rows if cells[ID] == "1"), [])
    is_full = len(first) >= _WIDTH and bool(re.fullmatch(r"\d*|_", first[_HEAD]))
    # A file that keeps only some of the columns can still have multiword tokens or empty nodes.
    has_others = any(
        (RANGE.fullmatch(id) and id.startswith(f"{after}-")) or after == f"{id}.1"
        for id, after in pairwise(ids)
    )
    is_numbered = sum(id[:1].isdigit() for id in ids) > 0.9 * len(ids) and "1" in ids
    return (
        any(block.column_names for block in blocks)
        or (is_full and any(line.startswith("1\t") for line in head))
        or (is_numbered and (has_others or (is_full and len(first) == commonest_width(rows))))
    )


def iter_sentences(lines: Iterable[str]) -> Iterator[tuple[list[Row], str]]:
    """Each sentence's words and text."""
    for block in iter_blocks(lines):
        if words := block.words:
            yield words, _text(block)


def read_conllu(path: Path, lines: Iterable[str], reading: Reading) -> None:
    blocks = [block for block in iter_blocks(lines) if block.words]
    if not blocks:
        return
    if (names := blocks[0].column_names) and "FORM" not in names:
        raise C2FError(
            f"{path} is CoNLL-U Plus with the columns {' '.join(names)}, and so has no words. "
            "Add the column FORM from its treebank."
        )
    rows = [row for block in blocks for row in block.rows]
    tags = _find_tags(rows, names)
    has_brackets = any(find_brackets(row.cells[FORM + 1 :]) for row in rows)
    if not tags and not has_brackets:
        raise no_tags(f"{path}, line", rows[0])
    if tags and has_brackets:
        reading.notes.append(f"{path}: read the tags, and left out the Entity= brackets.")
    width = len({"ID", "FORM", *names}) if names else _find_width(rows)
    for block in blocks:
        odd = next((row for row in block.rows if _is_uneven(row, width)), None)
        place = f"{path}, line {(odd or block.rows[0]).number}"
        with reading.at(place):
            if odd:
                raise BadRecord(
                    f"{quote(' '.join(odd.cells))} has {count(len(odd.cells), 'column')}, not "
                    f"{len(names) or width}. Give it the columns of the other rows, with tabs "
                    "between them, or delete it."
                )
            if tags:
                block = _with_tagged_tokens(block, tags, reading)
                layers = list(zip(*(tags[row.number] for row in block.words), strict=True))
            else:
                brackets, fields = _iter_brackets(block), block.entity_fields
                layers = [tuple(to_tags(brackets, forms(block.words), fields, reading))]
            reading.sentences.append(Sentence(forms(block.words), layers, place, _text(block)))
    found = {tag for sentence in reading.sentences for tag in sentence.layers[0]}
    if not tags and found - {"O"} == {"-"}:
        raise C2FError(
            f"{path} is CoNLL-U in which no Entity= mention has a type. Give each its label, as "
            "in Entity=(e1-person-1)."
        )


def _find_width(rows: Sequence[Row]) -> int:
    return min(_WIDTH, commonest_width(row.cells for row in rows))


def _is_uneven(row: Row, width: int) -> bool:
    """Whether cells are missing. A row that is no word needs none past its last filled one."""
    is_bare = not is_word(row) and set(row.cells[FORM + 1 :]) <= {"_"}
    return len(row.cells) < width and not is_bare


def _find_tags(rows: Sequence[Row], names: Sequence[str]) -> _Tags:
    """Each row's tags. `names` are the column names in global.columns, if the file has any."""
    width = max(n for row in rows for n, cell in enumerate(row.cells, 1) if cell)
    columns = [[c[n] if n < len(c) else "_" for _, c in rows] for n in range(FORM, width)]
    others = [name for name in names if name not in ("ID", "FORM")]
    headings = dict(enumerate(others if names or width < _WIDTH else _GRAMMAR, 1))
    for number, column in enumerate(columns[1:], 1):
        if headings.get(number) in _GRAMMAR and not _holds_tags(column, columns[0]):
            column[:] = ["_"] * len(column)
        # CoNLL-U Plus writes * for a value that is known to be empty.
        elif names and "*" in column and not any(map(_NUMBERED.match, column)):
            column[:] = ["O" if cell == "*" else cell for cell in column]
    layers = find_layers(columns, 0)
    by_row = zip(*(layer.tags for layer in layers), strict=True)
    return {row.number: row_tags for row, row_tags in zip(rows, by_row, strict=False)}


def _holds_tags(column: Sequence[str], words: Sequence[str]) -> bool:
    """Whether a column for grammar holds tags instead. A lemma such as E-mail is no tag."""
    filled = [(cell, word) for cell, word in zip(column, words, strict=True) if cell != "_"]
    tags = (
        "=" in cell or (is_sure_tag(cell) and cell.lower() != word.lower()) for cell, word in filled
    )
    return 2 * sum(tags) >= len(filled)


def _with_tagged_tokens(block: Block, tags: _Tags, reading: Reading) -> Block:
    """The block with each multiword token as one word, if only the token has an entity's tag."""

    def labels(rows: Iterable[Row]) -> set[str]:
        return {label_of(tag) for row in rows for tag in tags[row.number] if tag not in OUTSIDE}

    words, kept, absorbed = block.words, [], set[int]()
    for row, extent in _iter_extents(block):
        parts = [] if is_word(row) else words[extent]
        if not is_word(row) and not parts:
            reading.leave_out("empty-node tag", bool(labels([row])))
        elif parts and not labels(parts):
            if labels([row]):
                absorbed.update(part.number for part in parts)
                row = Row(row.number, ["_", *row.cells[FORM:]])
            elif "O" in tags[row.number]:
                tags.update({part.number: tags[row.number] for part in parts})
        elif parts and not labels([row]) <= labels(parts):
            raise BadRecord(
                f"the token {quote(forms([row])[0])} is tagged {quote(sorted(labels([row])))}, "
                f"but its words {quote(sorted(labels(parts)))}. Tag the token or its words."
            )
        if row.number not in absorbed:
            kept.append(row)
    return block._replace(rows=kept)


def _iter_extents(block: Block) -> Iterator[tuple[Row, slice]]:
    """Each row, and which of the sentence's words it stands for."""
    start, total = 0, len(block.words)
    for row in block.rows:
        if match := RANGE.fullmatch(row.cells[ID]):
            size = max(int(match[2]) - int(match[1]) + 1, 1)
        else:
            size = int(not EMPTY_NODE.fullmatch(row.cells[ID]))
        yield row, slice(start, min(start + size, total))
        start += is_word(row)


def _iter_brackets(block: Block) -> Iterator[Brackets]:
    for row, words in _iter_extents(block):
        yield Brackets(find_brackets(row.cells[FORM + 1 :]), words.start, words.stop)


def _text(block: Block) -> str:
    """The text in the comment if the words spell it, or else the words as SpaceAfter spaces them.

    The words of a range such as 1-2 are joined if they spell it, as in "don't" but not "du".
    """
    if block.text and spells(forms(block.words), block.text):
        return block.text
    pieces: list[str] = []
    last, token, token_gap, first = None, "", "", 0
    for row, form in zip(block.rows, forms(block.rows), strict=True):
        gap = "" if any(map(_NO_SPACE.search, row.cells[FORM + 1 :])) else " "
        if match := RANGE.fullmatch(row.cells[ID]):
            last, token, token_gap, first = match[2], form, gap, len(pieces)
        elif is_word(row):
            pieces += [form, gap]
            if row.cells[ID] == last:
                parts = pieces[first::2]
                pieces[first:] = [token if "".join(parts) == token else " ".join(parts), token_gap]
    return "".join(pieces[:-1])
