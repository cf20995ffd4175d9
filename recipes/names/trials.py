"""Texts in which name and sentence agree or clash, each with the types that a reader would give.

A well-known name keeps its types unless the sentence states others. An obscure name, or a
surname, may as well belong to someone whom the table does not know.
"""

import random
from collections.abc import Callable, Sequence

from ..wiki.cast import Cast
from ..wiki.definitions import PERSON
from ..wiki.frames import fill
from ..wiki.lessons import Lessons
from ..wiki.passages import Words, tokenise
from ..wiki.texts import Text
from .subjects import Subject

# What recognisers call each broad type.
_LABELS = {
    PERSON: ("PERSON", "PER", "person"),
    "organization": ("ORG", "ORG", "ORG", "organisation", "group"),
    "place": ("GPE", "GPE", "LOC", "location"),
    "facility": ("FAC", "LOC", "location", "building", "ORG"),
    "creative work": ("WORK_OF_ART", "MISC", "title"),
    "product": ("PRODUCT", "MISC"),
    "event": ("EVENT", "MISC"),
}
_OTHER_LABELS = ("MISC", "other", "ENTITY")
_UNLABELLED, _MISLABELLED, _LOWER_CASE = 0.2, 0.05, 0.08


def cast_of(subjects: Sequence[Subject], chooser: random.Random) -> Cast:
    """A subject goes by each of its names, as often as the table expects."""
    names = [
        (tuple(tokenise(name)), subject.definitions[0], subject.claim(name))
        for subject in subjects
        if subject.definitions
        for name in subject.names
        if name[:1].isalpha()
    ]
    return Cast(names, chooser)


class Trials(Lessons):
    def shares(self) -> dict[Callable[[], Text], int]:
        return {
            self.real: 34,
            self.biomedical: 3,
            self.bare: 4,
            self.moved_name: 10,
            self.silent: 11,
            self.misleading: 9,
            self.introduced: 7,
            self.stated: 7,
            self.stranger_in_frame: 9,
            self.stranger_in_text: 6,
        }

    def misleading(self) -> Text:
        """A known name in a frame that hints at another type, like an actor who runs a marathon."""
        frame, types = self._implying_frame()
        return fill(frame, [self._cast.known(types[-1])])

    def stranger_in_frame(self) -> Text:
        frame, types = self._implying_frame()
        return fill(frame, [(self._stranger(types[-1]), types)])

    def stranger_in_text(self) -> Text:
        text = self._named()
        return text.renamed(self._stranger(text.mentions[0].types[-1]))

    def _stranger(self, kind: str) -> Words:
        """A name that the table may have for something else."""
        chance = self._random.random()
        if kind == PERSON:
            name = self._cast.obscure(kind).name
            return name if chance < 0.2 else name[-1:] if chance < 0.7 else self._cast.made_up(kind)
        # Two people often share a whole name. Another thing is more often named after something.
        while (other := self._cast.obscure("")).types[-1] == kind:
            pass
        return other.name[-1:] if chance < 0.6 else self._cast.made_up(kind)

    def written(self, name: str) -> str:
        return name.lower() if self._random.random() < _LOWER_CASE else name

    def label(self, root: str) -> str:
        """What a recogniser might call a thing of this broad type. Examples come with no label."""
        chance = self._random.random()
        if chance < _UNLABELLED:
            return ""
        if chance < _UNLABELLED + _MISLABELLED:
            root = self._random.choice([PERSON, "organization", "place"])
        return self._random.choice(_LABELS.get(root) or (*_OTHER_LABELS, root))
