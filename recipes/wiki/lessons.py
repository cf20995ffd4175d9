"""The kinds of text that a type model learns from, and the share of each.

Real sentences teach the types. The changed ones teach what real ones cannot: that the subject of a
sentence is not the type of every name in it, and that a plain statement beats a famous name.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle

from .cast import Cast, Named
from .definitions import PERSON, Taxonomy
from .frames import GAP, NOUN, fill, read_frames
from .passages import Words
from .sampling import Labeller
from .statements import BROAD
from .texts import Text, Typed

_BEFORE, _AFTER = (2, 12), (2, 11)
_WITH_ARTICLE, _HEADLINE = 0.3, 0.08
_IMPLYING = ("organizations", "institutions", "people", "things")
# How often a frame is about each broad kind. Users split the first two most.
_KINDS = {PERSON: 8, "organization": 10, "place": 2, "creative work": 1, "product": 1, "event": 1}
_INTRODUCTIONS = (
    (NOUN, GAP),
    ("the", NOUN, GAP),
    (GAP, ",", "a", NOUN, ","),
    (GAP, ",", "the", NOUN, ","),
)


class Lessons:
    def __init__(
        self, real: Sequence[Text], biomedical: Sequence[Text], cast: Cast, chooser: random.Random
    ) -> None:
        self._real, self._biomedical = cycle(real), cycle(biomedical)
        self._cast, self._random, self._taxonomy = cast, chooser, Taxonomy()
        self._silent, self._stating = read_frames("silent"), read_frames("stating")
        self._implying = read_frames(*_IMPLYING)
        defined = {heading: self._taxonomy.define_phrase(heading) for heading in self._implying}
        self._types = {
            heading: list(dict.fromkeys([heading, *Labeller([])(definition)]))
            for heading, definition in defined.items()
            if definition
        }
        if unknown := defined.keys() - self._types.keys():
            raise ValueError(f"broader.yml has no type for the frames of {sorted(unknown)}.")
        self._headings = [
            heading
            for heading, frames in self._implying.items()
            if self._types[heading][-1] in cast
            for _ in frames
        ]

    def draw(self, count: int) -> Iterator[Text]:
        shares = self.shares()
        for make in self._random.choices(list(shares), list(shares.values()), k=count):
            text = make()
            yield text.as_headline() if self._random.random() < _HEADLINE else text

    def shares(self) -> dict[Callable[[], Text], int]:
        return {
            self.real: 41,
            self.biomedical: 4,
            self.bare: 13,
            self.unknown_name: 6,
            self.moved_name: 6,
            self.introduced: 6,
            self.implied: 9,
            self.silent: 9,
            self.stated: 6,
        }

    def real(self) -> Text:
        text = self._window(next(self._real))
        mention, *others = text.mentions
        # Many recognisers take "the" into an entity.
        has_article = mention.start and text.words[mention.start - 1].lower() == "the"
        is_free = all(other.end != mention.start for other in others)
        if has_article and is_free and self._random.random() < _WITH_ARTICLE:
            return text._replace(mentions=[mention._replace(start=mention.start - 1), *others])
        return text

    def biomedical(self) -> Text:
        return self._window(next(self._biomedical))

    def bare(self) -> Text:
        if self._random.random() < 0.4:
            return next(self._real).cut(0, 0)
        return fill((GAP,), [self._cast.known(self._kind())])

    def unknown_name(self) -> Text:
        """A real sentence with a made-up name, so that only the sentence can give the type."""
        text = self._named()
        return text.renamed(self._cast.made_up(text.mentions[0].types[-1]))

    def moved_name(self) -> Text:
        """A name in the place of another of its broad kind. It keeps its own types."""
        text = self._named()
        return text.renamed(*self._cast.known(text.mentions[0].types[-1]))

    def introduced(self) -> Text:
        """A real sentence, with a noun put beside the name."""
        text = self._named()
        original = text.mentions[0]
        noun = self._noun(original.types)
        name = text.name if noun in BROAD else self._any_name(text.name, original.types[-1])
        phrase = fill(self._random.choice(_INTRODUCTIONS), [(name, original.types)], noun)
        mention = phrase.mentions[0]._replace(stated=noun not in BROAD)
        return text.cut(5, 6).replaced(phrase.words, mention)

    def implied(self) -> Text:
        """A frame from which a reader would guess the type of a name that they do not know."""
        frame, types = self._implying_frame()
        if types[0] in self._cast and self._random.random() < 0.2:
            return fill(frame, [self._cast.known(types[0])])
        return fill(frame, [(self._cast.made_up(types[-1]), types)])

    def silent(self) -> Text:
        """A frame that fits any name of its broad kind, whatever its subject."""
        frame = self._random.choice(self._silent[kind := self._kind()])
        return fill(frame, [self._cast.known(kind) for _ in range(frame.count(GAP))])

    def stated(self) -> Text:
        named = self._cast.known(kind := self._kind())
        noun = self._noun(named.types)
        frame = self._random.choice(self._stating.get(kind) or self._stating["anything"])
        name = named.name if noun in BROAD else self._any_name(named.name, kind)
        text = fill(frame, [(name, self._said(named, noun))], noun)
        return text._replace(mentions=[text.mentions[0]._replace(stated=noun not in BROAD)])

    def _implying_frame(self) -> tuple[Words, Sequence[str]]:
        heading = self._random.choice(self._headings)
        return self._random.choice(self._implying[heading]), self._types[heading]

    def _said(self, named: Named, noun: str) -> Sequence[str]:
        """The types that the `noun` gives, without the name's others."""
        said = None if noun in BROAD else self._taxonomy.define_phrase(noun)
        if not said or (said.broader or said.nouns)[-1] != named.types[-1]:
            return named.types
        return list(dict.fromkeys([noun, *said.nouns, *said.broader]))

    def _noun(self, types: Sequence[str]) -> str:
        """Draw one of the types, most often the narrowest."""
        return types[min(int(self._random.expovariate(0.9)), max(len(types) - 2, 0))]

    def _any_name(self, original: Words, kind: str) -> Words:
        """The original name, a famous one or a made-up one, for a sentence that states the type."""
        chance = self._random.random()
        if chance < 0.5:
            return self._cast.known(kind if kind == PERSON or chance < 0.35 else "").name[-3:]
        return original if chance < 0.75 else self._cast.made_up(kind)

    def _kind(self) -> str:
        kinds = {kind: weight for kind, weight in _KINDS.items() if kind in self._cast}
        return self._random.choices(list(kinds), list(kinds.values()))[0]

    def _named(self) -> Text:
        """A real text whose mention is a name, with no statement of its type."""
        while True:
            mention: Typed = (text := next(self._real)).mentions[0]
            if (
                not mention.stated
                and not "".join(text.name).islower()
                and mention.types[-1] in self._cast
            ):
                return self._window(text)

    def _window(self, text: Text) -> Text:
        is_first = text.mentions[0].start < 2
        after = self._random.randint(*_AFTER) + is_first * _BEFORE[1] // 2
        return text.cut(self._random.randint(*_BEFORE), after)
