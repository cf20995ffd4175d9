"""The names that always get their label."""

from collections.abc import Iterable, Iterator, Mapping

from ..data.name_forms import bare_name, clean_name, name_key

Entry = tuple[str, str]
"""A name as the user spelt it, and its label."""


class KnownNames:
    """A look-up costs the same however many names there are."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._by_key: dict[str, list[Entry]] = {}
        for entry in sorted(set(entries)):
            self._by_key.setdefault(_key(entry[0]), []).append(entry)

    def __iter__(self) -> Iterator[Entry]:
        return iter(sorted(entry for own in self._by_key.values() for entry in own))

    def __len__(self) -> int:
        return sum(map(len, self._by_key.values()))

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def matches(self, text: str) -> list[Entry]:
        """The entries that `text` is a spelling of, whatever their label."""
        return self._by_key.get(_key(text), [])

    def find(self, text: str, branches: Mapping[str, str], parent: str) -> Entry | None:
        """The entry that decides a mention of `parent`. `branches` lead from labels to answers."""
        entries = closest([own for own in self.matches(text) if own[1] in branches], text, branches)
        entries = [own for own in entries if own[1] != parent] or entries
        return entries[0] if len({branches[label] for _, label in entries}) == 1 else None


def closest(entries: list[Entry], text: str, branches: Mapping[str, str]) -> list[Entry]:
    """Where the entries disagree, those with the case of `text`, and then its very spelling."""
    for form in (bare_name, clean_name):
        if len({branches.get(label, label) for _, label in entries}) > 1:
            entries = [own for own in entries if form(own[0]) == form(text)] or entries
    return entries


def _key(name: str) -> str:
    # Without spaces, a token pattern for Coca-Cola matches however the name is tokenised.
    return name_key(name).replace(" ", "")
