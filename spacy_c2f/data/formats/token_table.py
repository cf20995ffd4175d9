"""A table with a token a row: which columns hold the words, the tags and the sentence ids."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple, TypeAlias

from ...errors import C2FError
from ..reading import Reading
from ..records import Sentence
from ..wording import count, quote
from .tags import NUMBER, NUMBERING, OUTSIDE, UNKNOWN, is_sure_tag

Column: TypeAlias = Sequence[str]

_WORD_HEADINGS = ("token", "tokens", "word", "words", "form", "text", "name")
_TAG_HEADING = re.compile(r"tag|label|entit|class|\b(ner?|iob|bio)(\b|_|\d)", re.IGNORECASE)
_SENTENCE_HEADING = re.compile(r"sent|doc", re.IGNORECASE)
_ENTITY_KEY = re.compile(r"(ner?|named?_?entity|ent|entity)(_?(tag|type|label))?")
# Attributes of Universal Dependencies that hold free text, which can look like a tag.
_TEXT_KEY = re.compile(r".*(form|gloss|translit|lemma)|mseg|morf|analysis|root|lid|lderiv")
# NE=Yes, CorefUD's brackets and NameTag's numbered PER_1 are no labels.
_NO_LABEL = re.compile(r"^(Yes|No|_|)$|[()]|_\d+$")
_DIGIT = re.compile(r"\d")
_AFFIXED = re.compile(r"[bi]-.|.+[-_][BI]$")
# The phrases of CoNLL-2003's third column, whose tags look like those of entities.
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "NC", "VC", "PC"}
_LONG_SENTENCE = 30


class Row(NamedTuple):
    number: int
    cells: list[str]


class Layer(NamedTuple):
    """A tag for every row, and the column that they came from."""

    column: int
    tags: Column


def is_header(cells: Sequence[str]) -> bool:
    has_words = any(cell.lower() in _WORD_HEADINGS for cell in cells)
    has_tags = any(map(_TAG_HEADING.search, cells))
    return has_words and has_tags and not any(map(is_sure_tag, cells))


def commonest_width(rows: Iterable[Sequence[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=2)


def add_token_rows(
    place: str, header: Sequence[str], blocks: Sequence[list[Row]], width: int, reading: Reading
) -> None:
    """Add blocks of rows that had blank lines between them. `place` lacks only a row's number."""
    rows = [row for block in blocks for row in block if len(row.cells) == width]
    columns = list(zip(*(row.cells for row in rows), strict=True))
    words = find_words(columns, header)
    layers = find_layers(columns, words, header)
    if not blocks:
        return
    if not layers:
        for row in (row for block in blocks for row in block if len(row.cells) != width):
            if any(map(_has_prefix, row.cells[1:])):
                raise C2FError(f"{place} {row.number}: {_uneven(row, width)}")
        raise no_tags(place, (rows or blocks[0])[0])
    taken = {words, *(layer.column for layer in layers)}
    starts = {rows[n].number for n in _iter_starts(columns, header, taken, len(blocks) == 1)}
    if len(starts) + 1 >= 0.75 * len(blocks):  # so the ids part the sentences, not blank lines
        blocks = [[row for block in blocks for row in block]]
    blocks = [part for block in blocks for part in _split_before(block, starts)]
    tokens, end = _without_language(columns[words]), 0
    for block in blocks:
        odd = [row for row in block if len(row.cells) != width]
        start, end = end, end + len(block) - len(odd)
        tags = [layer.tags[start:end] for layer in layers]
        where = f"{place} {(odd or block)[0].number}"
        fault = _uneven(odd[0], width) if odd else None
        reading.sentences.append(Sentence(tokens[start:end], tags, where, fault=fault))
    name, used = place.rpartition(", ")[0], sorted({layer.column + 1 for layer in layers})
    if (words, used) != (0, [width]):
        reading.notes.append(
            f"{name}: read the tokens from column {words + 1}, and the tags from "
            f"{' and '.join(map(str, used))}."
        )
    first = layers[0].tags[0]
    if not header and len(rows) > 9 and not is_sure_tag(first) and layers[0].tags.count(first) == 1:
        reading.notes.append(
            f"{place} {rows[0].number}: read {quote(rows[0].cells)} as a token with its tag. "
            "Delete it if it is a header."
        )
    if len(blocks) == 1 and len(rows) > _LONG_SENTENCE:
        reading.notes.append(
            f"{name}: read all {len(rows):,} tokens as one text. To part its sentences, put a "
            "blank line after each."
        )


def _without_language(words: Column) -> Column:
    """WikiANN puts the language before every token, as in en:Ivo."""
    match = re.match("[a-z-]{2,12}:", words[0])
    if match and len(words) > 1 and all(word.startswith(match[0]) for word in words):
        return [word.removeprefix(match[0]) for word in words]
    return words


def no_tags(place: str, row: Row) -> C2FError:
    return C2FError(
        f"{place} {row.number} holds {quote(row.cells)}, and no column of the file marks any "
        "entity. Give each token a tag, such as B-person, or O outside entities. Brackets such as "
        "CoNLL-2012's (PERSON* and numbered marks such as PER_1 and 1:PER are not read."
    )


def _uneven(row: Row, width: int) -> str:
    return (
        f"{quote(' '.join(row.cells))} has {count(len(row.cells), 'column')}, not {width}. Give "
        "it the columns of the other rows, or delete it."
    )


def find_words(columns: Sequence[Column], header: Sequence[str] = ()) -> int:
    """The column with the words: the first that holds neither tags nor ids and is most varied."""
    headings = [cell.lower() for cell in header[: len(columns)]]
    if named := [name for name in _WORD_HEADINGS if name in headings]:
        return headings.index(named[0])

    def rate(column: Column) -> tuple[tuple[bool, ...], int]:
        cells = Counter(column)
        is_text = not all(map(NUMBERING.fullmatch, cells))
        is_tags = 2 * sum(n for cell, n in cells.items() if is_sure_tag(cell)) > len(column)
        is_ids = len(cells) > 1 and all(map(_DIGIT.search, cells))
        return (not is_tags, is_text, not is_ids), len(cells)

    rates = [rate(column) for column in columns]
    kind, variety = max(rates, default=((), 0))
    # A column of lemmas, which comes after the words, can be a little more varied than they are.
    return next((n for n, rating in enumerate(rates) if rating >= (kind, 0.7 * variety)), 0)


def find_layers(columns: Sequence[Column], words: int, header: Sequence[str] = ()) -> list[Layer]:
    """The columns of entity tags: prefixed ones, or else bare labels, or else integers."""
    others = [Layer(n, column) for n, column in enumerate(columns) if n != words]
    layers = [Layer(n, tags) for n, column in others for tags in _unpack(column)]
    counted = [(layer, Counter(layer.tags)) for layer in layers]
    counted = [(layer, tags) for layer, tags in counted if not _is_phrases(tags)]
    prefixed = [(layer, tags) for layer, tags in counted if _is_prefixed(tags)]
    likely = [pair for pair in prefixed if not _is_chunks(pair[1]) and not _is_remarks(pair[1])]
    prefixed = likely or prefixed
    # Some corpora also tag every token with its place in a word.
    sparse = [layer for layer, tags in prefixed if len(layer.tags) < 20 or _outside(tags)]
    bare = [(layer, _outside(tags)) for layer, tags in counted if _is_bare(tags)]
    is_last = len(others) == 1 or words < len(columns) - 1
    named = [other for other in others if any(map(_TAG_HEADING.search, header[other.column :][:1]))]
    last = named[-1:] or others[-1:]
    numbers = [layer for layer in last if (named or is_last) and _is_numbers(layer.tags)]
    # Labels among empty cells could be remarks, unless no other column could hold the tags.
    gapped = [layer for layer in last if (named or len(others) == 1) and _is_gapped(layer.tags)]
    return (
        sparse
        or [layer for layer, _ in prefixed]
        or [layer for layer, share in bare if share > 0.3 or layer.column == len(columns) - 1]
        or numbers
        or gapped
    )


def _unpack(column: Column) -> list[Column]:
    """The layers in cells such as `SpaceAfter=No|name=B-PER` and `I-ORG|B-LOC`."""
    distinct = set(column)
    if not any("|" in cell or "=" in cell for cell in distinct):
        return [column]
    parts = {cell: _split_attributes(cell) for cell in distinct}
    keys = {
        key
        for attributes in parts.values()
        for key, tag in attributes.items()
        if _is_tag(key[0], tag)
    }
    layers = [[parts[cell].get(key, "O") for cell in column] for key in sorted(keys)]
    # Beside attributes, _ is a cell that has none.
    has_keys = any("=" in cell for cell in distinct)
    return [["O" if has_keys and t == "_" else t for t in tags] for tags in layers] or [column]


def _split_attributes(cell: str) -> dict[tuple[str, int], str]:
    """Each value, by its key and by how often that key came before. A bare value has the key ""."""
    values, seen = {}, Counter[str]()
    for part in cell.split("|"):
        key, value = part.split("=", 1) if "=" in part else ("", part)
        key = key.strip().lower()
        values[key, seen[key]] = value.strip()
        seen[key] += 1
    return values


def _is_tag(key: str, value: str) -> bool:
    if _TEXT_KEY.fullmatch(key):
        return False
    is_label = bool(_ENTITY_KEY.fullmatch(key)) and not _NO_LABEL.search(value)
    return is_label or _has_prefix(value) or (value == "O" and bool(key))


def _has_prefix(tag: str) -> bool:
    return tag != "O" and (is_sure_tag(tag) or bool(_AFFIXED.match(tag)))


def _outside(tags: Counter[str]) -> float:
    return sum(tags[tag] for tag in OUTSIDE) / tags.total()


def _marks(tags: Counter[str]) -> Counter[str]:
    return Counter({tag: n for tag, n in tags.items() if tag not in OUTSIDE})


def _is_prefixed(tags: Counter[str]) -> bool:
    marks = _marks(tags)
    return 2 * sum(n for tag, n in marks.items() if _has_prefix(tag)) >= marks.total() > 0


def _is_phrases(tags: Counter[str]) -> bool:
    labels = [(tag[2:], n) for tag, n in _marks(tags).items()]
    has_nouns = any(label in ("NP", "NC") for label, _ in labels)
    return has_nouns and 2 * sum(n for label, n in labels if label in _PHRASES) > tags.total()


def _is_chunks(tags: Counter[str]) -> bool:
    """Whether every label is a phrase type such as NP, however few tokens have one."""
    return all(tag[2:] in _PHRASES for tag in _marks(tags))


def _is_remarks(tags: Counter[str]) -> bool:
    """Whether a column of mostly empty cells holds prose, which may begin like a tag: E-mail."""
    marks = _marks(tags)
    is_tags = all(_has_prefix(tag) and " " not in tag for tag in marks)
    has_opener = any(tag[0] in "BIUSbi" or tag[-1] == "B" for tag in marks)
    return "" in tags and "O" not in tags and not (is_tags and has_opener)


def _is_gapped(column: Column) -> bool:
    has_labels = not all(map(NUMBERING.fullmatch, _marks(Counter(column))))
    return column.count("") > 0.3 * len(column) and has_labels


def _is_bare(tags: Counter[str]) -> bool:
    has_outside = any(tags[tag] for tag in "Oo0")
    return has_outside and not all(map(NUMBERING.fullmatch, _marks(tags)))


def _is_numbers(column: Column) -> bool:
    tags = Counter(column)
    return bool(_marks(tags)) and all(NUMBER.fullmatch(tag) or tag in UNKNOWN for tag in tags)


def _iter_starts(
    columns: Sequence[Column], header: Sequence[str], taken: set[int], may_guess: bool
) -> Iterator[int]:
    """The rows at which a sentence id changes, or a token number starts again.

    A column of ids needs a heading, unless `may_guess` is set, as for a table with no blank line.
    """
    for number, column in enumerate(columns):
        if number in taken or not column[0]:
            continue
        if all(map(NUMBER.fullmatch, column)):
            counts = [int(cell) for cell in column]
            steps = [after == before + 1 for before, after in pairwise(counts)]
            resets = [index for index, is_step in enumerate(steps, 1) if not is_step]
            if sum(steps) > len(resets) and all(counts[index] == counts[0] for index in resets):
                yield from resets
                continue
        above = column[0]
        ids = [above := cell or above for cell in column]
        runs = [value for value, _ in groupby(ids)]
        is_named = number < len(header) and _SENTENCE_HEADING.match(header[number])
        is_ids = may_guess and len(runs) == len(set(runs)) and all(map(_DIGIT.search, runs))
        # After the tags, a column that is only partly filled holds remarks.
        is_ids = is_ids and (all(column) or number < max(taken))
        if (is_named or is_ids) and 1.5 * len(runs) <= len(ids):
            yield from (index for index in range(1, len(ids)) if ids[index] != ids[index - 1])


def _split_before(block: list[Row], starts: set[int]) -> list[list[Row]]:
    cuts = [index for index, row in enumerate(block) if not index or row.number in starts]
    return [block[start:end] for start, end in pairwise([*cuts, len(block)])]
