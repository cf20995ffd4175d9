"""Where a fit gets each parent's unlabelled mentions from."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from ..data.records import Record
from ..errors import C2FError
from ..models.name_reader import NameReader, default_sentence_model
from ..progress import progress_bar
from ..prototypes.evidence import MIN_MEMORY
from ..prototypes.memory import Memory, Prototypes, condense, join
from ..prototypes.split import Split
from .mention_reader import MentionReader
from .support import Support
from .upstream import Upstream


class Background:
    """c2f_refine's `own` memory comes first, then the one `shared` by c2f_coarse."""

    def __init__(
        self,
        support: Support,
        reader: MentionReader,
        own: Memory | None,
        shared: Memory | None,
        with_names: bool = True,
    ) -> None:
        self._support, self._with_names = support, with_names
        self.reader = reader
        self.own = own if own and own.fingerprint == reader.encoder.fingerprint else None
        self._shared = shared
        self._thin: list[str] = []

    @property
    def _memories(self) -> list[Memory]:
        return [memory for memory in (self.own, self._shared) if memory and memory.prototypes]

    def choose_reader(self, source: str | None, lang: str, has_texts: bool) -> None:
        """Load the name reader. A memory can be compared with names only by the one it had."""
        first = next(iter(self._memories), None)
        if first and not first.reader and not has_texts:
            return
        remembered = first.reader if first else None
        name_reader = NameReader(
            source or (remembered.source if remembered else default_sentence_model(lang))
        )
        fingerprint = name_reader.identity.fingerprint
        if remembered and remembered.fingerprint != fingerprint and not has_texts:
            raise C2FError(
                f"The pipeline's memory was read with the name model '{remembered.source}', and "
                f"'{name_reader.identity.source}' has other weights. Leave out --name-model, or "
                "build a new memory with --texts."
            )
        self.reader = replace(self.reader, name_reader=name_reader)

    def memorise(
        self, upstream: Upstream, texts: Sequence[Record], cap: int, size: int, seed: int
    ) -> None:
        """Replace the own memory. `texts` are tagged only until they have given `cap` mentions."""
        groups: list[Prototypes] = []
        labels: list[str] = []
        with progress_bar("Building the memory", cap, "mention") as bar:
            for docs in upstream.tag_in_chunks(texts):
                mentions = [entity for doc in docs for entity in doc.ents][: cap - len(labels)]
                groups.append(self.reader.read(mentions))
                labels += [mention.label_ for mention in mentions]
                bar.update(len(mentions))
                if len(labels) >= cap:
                    break
        if not labels:
            raise C2FError(
                "The pipeline finds no entity in the unlabelled text. Give text like that which "
                "it will tag, or leave out --texts."
            )
        name_reader = self.reader.name_reader
        self.own = Memory(
            condense(join(groups), labels, size, seed),
            self.reader.encoder.fingerprint,
            name_reader.identity if name_reader else None,
        )

    def mentions_of(self, parent: str, splits: Collection[Split]) -> Prototypes:
        found = self._find(parent, splits)
        if found.counts.sum() < MIN_MEMORY:
            self._thin.append(parent)
        return found

    def _find(self, label: str, splits: Collection[Split]) -> Prototypes:
        inherited = []
        for split in splits:
            if label in split.children:
                above = self._find(split.parent, splits)
                chosen = split(above.vectors).argmax(dim=1)
                inherited.append(above.take(chosen == split.children.index(label)))
        if inherited:
            return join(inherited)
        for memory in filter(self._is_readable, self._memories):
            if label in memory.prototypes:
                return memory.prototypes[label]
        mentions, labels = self._unmarked
        return mentions.take([row for row, found in enumerate(labels) if found == label])

    def _is_readable(self, memory: Memory) -> bool:
        name_reader = self.reader.name_reader
        theirs = memory.reader.fingerprint if memory.reader else None
        ours = name_reader.identity.fingerprint if name_reader else None
        return theirs == ours or not self._with_names

    @cached_property
    def _unmarked(self) -> tuple[Prototypes, list[str]]:
        return self._support.read_unmarked(self.reader)

    @property
    def notes(self) -> list[str]:
        notes = []
        if not self.reader.name_reader:
            notes.append(
                "The memory was made without a name model, so label names are not used. "
                "--texts builds one that has it."
            )
        if self._thin:
            notes.append(
                f"The fit saw few unlabelled mentions of {', '.join(self._thin)}. A few thousand "
                "sentences with --texts would show it how common each label is, what else these "
                "hold, and which mentions the label names fit."
            )
        return notes
