"""The names that always get their label."""

from collections.abc import Iterable, Iterator, Mapping

from ..data.name_forms import bare_name, clean_name, name_key, name_keys, without_titles

Entry = tuple[str, str]
"""A name as the user spelt it, and its label."""


class KnownNames:
    """A look-up costs the same however many names there are."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._entries = sorted(set(entries))
        self._by_key: dict[str, list[Entry]] = {}
        self._titled: dict[str, list[Entry]] = {}
        for entry in self._entries:
            keys = name_keys(entry[0])
            for key in keys:
                self._by_key.setdefault(key, []).append(entry)
            if (untitled := without_titles(keys[0])) != keys[0]:
                self._titled.setdefault(untitled, []).append(entry)

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def matches(self, text: str) -> list[Entry]:
        """The entries that `text` is a spelling of, whatever their label."""
        return sorted({entry for key in name_keys(text) for entry in self._by_key.get(key, ())})

    def find(
        self, text: str, branches: Mapping[str, str], parent: str, is_person: bool = False
    ) -> Entry | None:
        """The entry for a mention of `parent`, or None if none matches or the matches disagree.

        `branches` maps an entry's label to the answer that it stands for.
        """
        entries = [entry for entry in self.matches(text) if entry[1] in branches]
        if is_person and not entries:
            # Only one of the two may have a title, since Mrs Smith is not Mr Smith.
            key = name_key(text)
            found = (*self._by_key.get(without_titles(key), ()), *self._titled.get(key, ()))
            entries = [entry for entry in found if entry[1] in branches]
        entries = closest(entries, text, branches)
        entries = [entry for entry in entries if entry[1] != parent] or entries
        return entries[0] if len({branches[label] for _, label in entries}) == 1 else None


def closest(entries: list[Entry], text: str, branches: Mapping[str, str]) -> list[Entry]:
    """While the entries disagree, prefer those that match `text` in letters, case, then exactly."""
    for form in (lambda name: bare_name(name).casefold(), bare_name, clean_name):
        if len({branches.get(label, label) for _, label in entries}) > 1:
            entries = [entry for entry in entries if form(entry[0]) == form(text)] or entries
    return entries
