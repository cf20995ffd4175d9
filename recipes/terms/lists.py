"""Terms of one kind side by side, as in notes and queries that have no commas."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..wiki.passages import Words
from .marking import Marked, Term

_LEAST_KIN, _NARROW = 5, 0.7


def draw_lists(marked: Sequence[Marked], count: int, shuffler: random.Random) -> Iterator[Marked]:
    """Each has one to three terms, after the few words that came before the first of them."""
    by_type: dict[str, dict[Words, tuple[Words, Term]]] = defaultdict(dict)
    for sentence in marked:
        covered = {i for start, end in sentence.terms for i in range(start, end)}
        for (start, end), term in sentence.terms.items():
            if term.synset and term.whole and not term.name and term.breadth < _NARROW:
                first = max((i + 1 for i in covered if i < start), default=0)
                # Group by the second narrowest type, since the narrowest has few members.
                for kind in (kind for types, _ in term.senses[:1] for kind in types[1:2]):
                    by_type[kind][sentence.words[start:end]] = sentence.words[first:start], term
    groups = [list(terms.items()) for terms in by_type.values() if len(terms) >= _LEAST_KIN]
    for group in shuffler.choices(groups, list(map(len, groups)), k=count) if groups else ():
        chosen = shuffler.sample(group, shuffler.randint(1, 3))
        words, terms = list(chosen[0][1][0][-4:]), {}
        for position, (term_words, (_, term)) in enumerate(chosen):
            if 0 < position == len(chosen) - 1 and shuffler.random() < 0.5:
                words.append("and")
            terms[len(words), len(words) + len(term_words)] = term
            words += term_words
        yield Marked((*words, *["."] * (shuffler.random() < 0.7)), terms)
