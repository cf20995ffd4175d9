"""Offsets that another program counted with other line ends, or in other units than characters."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, product
from typing import NamedTuple

from ..wording import count

_UTF16, _BYTES, _COMPOSED = "UTF-16 units", "UTF-8 bytes", "letters with their accents"
_UNCOUNTED = "\ufdd0"  # Unicode keeps this out of texts, for a program's internal use


class Ruler(NamedTuple):
    """One way to count a text. `offsets` has each character's offset, and then the text's end."""

    name: str
    offsets: list[int]

    def to_index(self, offset: int) -> int:
        """The offset in characters. One outside the text stays as far outside."""
        if offset > self.offsets[-1]:
            return len(self.offsets) - 1 + offset - self.offsets[-1]
        return bisect_right(self.offsets, offset) - 1 if offset >= 0 else offset

    def has(self, offset: int) -> bool:
        """Whether the offset lies in the text, and not inside a character."""
        return 0 <= offset <= self.offsets[-1] and self.offsets[self.to_index(offset)] == offset


def utf16_ruler(text: str) -> Ruler:
    return _ruler(text, _UTF16, 0)


def iter_rulers(text: str) -> Iterator[Ruler]:
    """The other ways in which this text's offsets may have been counted, the likeliest first."""
    units = [""]
    if not text.isascii():
        units += [_UTF16, _BYTES] if max(text) > "\uffff" else [_BYTES]
    if not unicodedata.is_normalized("NFC", text):
        units.append(_COMPOSED)
    line_ends = [0, 1] if "\r\n" in text else [0, 2] if "\n" in text else [0]
    for unit, line_end in product(units, line_ends):
        if unit or line_end:
            yield _ruler(text, unit, line_end)


def _ruler(text: str, unit: str, line_end: int) -> Ruler:
    """`line_end` is the width of a line end, or 0 to count it as it stands."""
    widths = {char: _width(char, unit) for char in set(text)}
    names = [f"in {unit}"] if unit else []
    if line_end:
        text = text.replace("\r\n", "\n" + _UNCOUNTED)
        widths |= {_UNCOUNTED: 0, "\n": line_end}
        names.append(f"with each line end as {count(line_end, 'character')}")
    return Ruler(" and ".join(names), list(accumulate(map(widths.__getitem__, text), initial=0)))


def _width(char: str, unit: str) -> int:
    if unit == _BYTES:
        return len(char.encode(errors="surrogatepass"))
    if unit == _COMPOSED:
        return 0 if unicodedata.combining(char) else 1
    return 2 if unit == _UTF16 and char > "\uffff" else 1
