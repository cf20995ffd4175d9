"""Names and their senses, as one sorted array. It holds no name's text, only a hash of it."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import torch
from torch.nn.functional import normalize

from ...data.name_forms import clean_name, is_person, name_keys, without_titles
from ...errors import C2FError

MOST_SENSES = 5
MOST_FAME, MOST_SHARE = 15, 7
# The bits of an entry, from the lowest. The rest are those of the key's hash.
_FIELDS = {"spelling": 4, "form": 3, "share": 3, "fame": 4, "kind": 14}
_SENSE_BITS = sum(_FIELDS.values())
_MOST_KINDS = 1 << _FIELDS["kind"]


class Form(IntEnum):
    """How a name was derived from the table's sources."""

    TITLE = 0
    """A page's whole title, or a name on the user's list."""
    QUALIFIED = 1
    """A title without its "(band)" or ", Texas"."""
    ALIAS = 2
    ACRONYM = 3
    SURNAME = 4
    SHORT = 5
    """Without words that many such names have, as "Tsinghua" for "Tsinghua University"."""
    LISTED = 6
    """A brand or a listed company."""
    MENTIONED = 7
    """It has no page, but other pages say what it is."""


class Sense(NamedTuple):
    """One thing that a name may stand for."""

    spelling: int
    """See `spelling_of`."""
    form: int
    share: int
    """From 0 to MOST_SHARE: how much of the name's use seems to be in this sense."""
    fame: int
    """From 0 to MOST_FAME: how well known the thing is."""
    kind: int
    """A row of the table's `kinds`."""


class Found(NamedTuple):
    """The senses of n names. Each tensor is (n, MOST_SENSES), padded where a name has fewer."""

    is_sense: torch.Tensor
    same_spelling: torch.Tensor
    form: torch.Tensor
    share: torch.Tensor
    fame: torch.Tensor
    kind: torch.Tensor


@dataclass(frozen=True)
class NameTable:
    entries: torch.Tensor
    """(entries,): sorted int64. Each is a key's hash and a `Sense`."""
    kinds: torch.Tensor
    """(kinds, width): int8. Similar senses share one vector of the type model."""

    @classmethod
    def build(cls, senses: Iterable[tuple[str, Sense]], kinds: torch.Tensor) -> Self:
        """From keys, as `name_keys` makes them, with their senses."""
        entries = np.fromiter((_hash(key) | _packed(sense) for key, sense in senses), np.int64)
        rounded = (127 * kinds / kinds.abs().amax(dim=1, keepdim=True)).round().to(torch.int8)
        return cls(torch.from_numpy(np.unique(entries)), rounded)

    def overlaid(self, other: Self) -> Self:
        """With the `other` table's names, in place of the senses that this one has for them."""
        if len(self.kinds) + len(other.kinds) > _MOST_KINDS:
            raise C2FError(
                f"A name table has room for {_MOST_KINDS:,} kinds of thing, and this would have "
                f"{len(self.kinds) + len(other.kinds):,}. Start from a smaller table."
            )
        is_replaced = torch.isin(self.entries >> _SENSE_BITS, other.entries >> _SENSE_BITS)
        added = other.entries + _packed(Sense(0, 0, 0, 0, len(self.kinds)))
        entries = torch.cat([self.entries[~is_replaced], added]).sort().values
        return type(self)(entries, torch.cat([self.kinds, other.kinds]))

    def vectors(self, kinds: torch.Tensor) -> torch.Tensor:
        return normalize(self.kinds[kinds].float(), dim=-1)

    def look_up(self, names: Sequence[str], labels: Sequence[str]) -> Found:
        """A name not found is retried without a title like Mr, if it may be a person's."""
        table, found = self.entries.numpy(), np.full((len(names), MOST_SENSES), -1)
        spellings = torch.zeros(len(names), 1, dtype=torch.long)
        for row, (name, label) in enumerate(zip(names, labels, strict=True)):
            bounds, spellings[row] = _search_terms(name, not label or is_person(label))
            for first, last in table.searchsorted(bounds).tolist():
                if first < last:
                    entries = table[first:last][:MOST_SENSES]
                    found[row, : len(entries)] = entries
                    break
        is_sense = torch.from_numpy(found >= 0)
        fields, rest = [], torch.from_numpy(found) * is_sense
        for bits in _FIELDS.values():
            fields.append(rest & ((1 << bits) - 1))
            rest = rest >> bits
        return Found(is_sense, fields[0] == spellings, *fields[1:])


def spelling_of(name: str) -> int:
    """A few bits that mostly tell SAP from sap, and McDonald's from McDonald."""
    name = clean_name(name).removeprefix("the ").removeprefix("The ").replace(" '", "'")
    return zlib.crc32(name.encode(errors="replace")) % (1 << _FIELDS["spelling"])


@lru_cache(maxsize=4096)
def _search_terms(name: str, may_be_person: bool) -> tuple[np.ndarray, int]:
    """The half-open range of entries for each of the name's keys, best first, and its spelling."""
    keys = name_keys(name)
    keys += [without_titles(keys[0])] * may_be_person
    lowest = np.array([_hash(key) for key in dict.fromkeys(keys)])[:, None]
    return lowest + np.array([0, 1 << _SENSE_BITS]), spelling_of(name)


def _hash(key: str) -> int:
    """The key's hash in an entry's high bits. The next hash up still fits in a signed int64."""
    digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) % ((1 << (63 - _SENSE_BITS)) - 1) << _SENSE_BITS


def _packed(sense: Sense) -> int:
    packed = 0
    for value, bits in zip(reversed(sense), reversed(_FIELDS.values()), strict=True):
        packed = packed << bits | value
    return packed
