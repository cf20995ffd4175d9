"""For each key, which is a normalised name, the few subjects that it most likely means."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from spacy_c2f.data.name_forms import name_keys
from spacy_c2f.model.name_table.table import MOST_SENSES, MOST_SHARE, Form, Sense, spelling_of

from .subjects import Subject

# The most senses of one broad type that a name keeps. This leaves room for the other broad types,
# among which the recogniser's label chooses.
_OF_ONE_ROOT = 2


def senses_by_key(subjects: Sequence[Subject]) -> Iterator[tuple[str, Sense]]:
    """A sense's `kind` is the index of its subject."""
    claims: dict[str, dict[int, tuple[float, Form, str]]] = defaultdict(dict)
    for index, subject in enumerate(subjects):
        for name, form in subject.names.items():
            for key in filter(None, name_keys(name)):
                claims[key].setdefault(index, (subject.claim(name), form, name))
    for key, key_claims in claims.items():
        total, roots = sum(claim for claim, *_ in key_claims.values()), Counter[str]()
        for index, (claim, form, name) in sorted(key_claims.items(), key=lambda item: -item[1][0]):
            subject = subjects[index]
            if roots[subject.root] < _OF_ONE_ROOT and roots.total() < MOST_SENSES:
                roots[subject.root] += 1
                share = round(MOST_SHARE * (claim / total) ** 0.5)
                yield key, Sense(spelling_of(name), form, share, subject.fame, index)
