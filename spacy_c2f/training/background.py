"""Where a fit gets each parent's unlabelled mentions from."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache

from spacy.language import Language

from ..errors import C2FError, option
from ..model.memory import (
    ALONE,
    CONTEXT,
    IN_CONTEXT,
    MIDDLE,
    MIN_MEMORY,
    PROTOTYPES_PER_LABEL,
    SENTENCE,
    Memory,
    Prototypes,
    condense,
    join,
    of_type_model,
)
from ..model.split import Split
from .mention_reader import MentionReader
from .model_choice import choose_name_reader
from .request import FitInput, ModelName
from .tagged_sample import Enough, sample_mentions
from .upstream import Upstream

# On development data, more mentions of a parent changed nothing. A type model needs fewer still.
_ENOUGH_MENTIONS = 1000


class Background:
    """Looks in c2f_refine's `own_memory`, then in the one `shared` by c2f_coarse.

    Without either, it takes the unmarked entities in the examples' own sentences.
    """

    def __init__(
        self,
        read_unmarked: Callable[[], tuple[Prototypes, list[str]]],
        reader: MentionReader,
        own_memory: Memory | None,
        shared: Memory | None,
        with_names: bool = True,
    ) -> None:
        self._read_unmarked, self._with_names = cache(read_unmarked), with_names
        self.reader = reader
        self.own = (
            own_memory
            if own_memory and own_memory.fingerprint == reader.encoder.fingerprint
            else None
        )
        self._shared = shared
        self._thin: list[str] = []

    @property
    def _memories(self) -> list[Memory]:
        return [memory for memory in (self.own, self._shared) if memory and memory.prototypes]

    def load_name_reader(self, nlp: Language, asked: ModelName | None, has_texts: bool) -> None:
        """Load the name model. It must match the memory's, unless texts will replace that."""
        first = next(iter(self._memories), None)
        remembered = first.reader if first else None
        name_reader = choose_name_reader(nlp, asked, self._memories, self.reader.encoder)
        fingerprint = name_reader.identity.fingerprint
        if remembered and remembered.fingerprint != fingerprint and not has_texts:
            raise C2FError(
                f"The pipeline's memory was read with the name model '{remembered.source}', and "
                f"'{name_reader.identity.source}' has other weights. Leave out "
                f"{option('name_model')}, or build a new memory with {option('texts')}."
            )
        self.reader = replace(self.reader, name_reader=name_reader)

    def memorise(self, upstream: Upstream, data: FitInput, parents: Collection[str] = ()) -> None:
        """Replace c2f_refine's memory with one built from the unlabelled text, if there is any.

        With `parents`, the text is read only until it has enough mentions of those.
        """
        if not data.texts:
            return
        request, reader, name_reader = data.request, self.reader, self.reader.name_reader
        size = PROTOTYPES_PER_LABEL if reader.is_one_type_model else _ENOUGH_MENTIONS
        enough = Enough(size, parents) if parents else None
        mentions, read = sample_mentions(
            upstream, data.texts, reader, request.max_mentions, enough=enough
        )
        if reader.is_one_type_model:
            # Its splits never read these parts, and zeros take no room in a package.
            read.vectors[:, [MIDDLE, CONTEXT]] = read.readings[:, [ALONE, SENTENCE]] = 0
        self.own = Memory(
            condense(read, [m.label_ for m in mentions], data.memory_prototypes, request.seed),
            self.reader.encoder.fingerprint,
            name_reader.identity if name_reader else None,
        )

    def mentions_of(self, parent: str, splits: Collection[Split]) -> Prototypes:
        found = self._find(parent, splits)
        if found.counts.sum() < MIN_MEMORY and not self.reader.is_one_type_model:
            self._thin.append(parent)
        return found

    def remembers(self, labels: Collection[str]) -> bool:
        """Whether a memory has one of them, so that the examples' sentences are not needed."""
        return any(self._remembered(label) for label in labels)

    def _find(self, label: str, splits: Collection[Split]) -> Prototypes:
        inherited = []
        for split in splits:
            if label in split.children:
                above = self._find(split.parent, splits)
                chosen = split(above.vectors).argmax(dim=1)
                inherited.append(above.take(chosen == split.children.index(label)))
        if inherited:
            return join(inherited)
        if remembered := self._remembered(label):
            return remembered
        mentions, labels = self._read_unmarked()
        return mentions.take([row for row, found in enumerate(labels) if found == label])

    def _remembered(self, label: str) -> Prototypes | None:
        """Where the type model is the encoder, any memory's readings serve as its vectors."""
        for memory in filter(self._is_readable, self._memories):
            if (prototypes := memory.prototypes.get(label)) is None:
                continue
            if not self._with_names or memory.fingerprint == self.reader.encoder.fingerprint:
                return prototypes
            if self.reader.is_one_type_model:
                return of_type_model(prototypes.counts, prototypes.readings[:, IN_CONTEXT])
        return None

    def _is_readable(self, memory: Memory) -> bool:
        name_reader = self.reader.name_reader
        theirs = memory.reader.fingerprint if memory.reader else None
        ours = name_reader.identity.fingerprint if name_reader else None
        return theirs == ours or not self._with_names

    @property
    def notes(self) -> list[str]:
        if not self._thin:
            return []
        return [
            f"The fit saw few unlabelled mentions of {', '.join(self._thin)}. A few thousand "
            f"sentences in {option('texts')} would show it how common each label is, and which "
            "mentions have none of the labels."
        ]
