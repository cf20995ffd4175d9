"""c2f_miner: finds new labels, and undefined classes among the tokens outside every entity."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..data.hierarchy import LabelTree
from ..errors import C2FError
from ..model.alignment import TokenVectors
from ..model.encoder import Encoder
from ..model.finder import Finder, Stretch, mining_finder
from ..model.known_names import KnownNames
from ..model.runtimes.host import torch_defaults
from ..model.terms.finder import NewLabel, Room, Scored, TermFinder, allowed_answers, score_spans
from ..model.terms.model import TermModel
from ..model.terms.reader import TermReader
from ..saved import schema, term_schema
from ..saved.credits import WIKIPEDIA, WORDNET, Credit
from . import shared_pass
from .answers import Answer
from .component import TokenProbabilities
from .extensions import relabel
from .name_search import NameSearch
from .roles import Follower, add_entities

SPANS_KEY = "c2f_mined"


class Mined(NamedTuple):
    entities: list[Stretch]
    spans: list[Stretch]


class Miner(Follower):
    finders: Sequence[Finder] = ()
    """Finders that score tokens, one from each fit. If two find an entity, the earlier wins."""
    terms: Sequence[TermFinder] = ()
    """Finders that score the spans which the term `head` proposes."""
    head: TermModel | None = None
    search = NameSearch(KnownNames())

    @property
    def labels(self) -> tuple[str, ...]:
        by_token = (label for finder in self.finders for label in finder.gives.values())
        return tuple(sorted({*by_token, *self.term_labels}))

    @property
    def term_labels(self) -> dict[str, NewLabel]:
        return {label: about for finder in self.terms for label, about in finder.labels.items()}

    @property
    def tree(self) -> LabelTree:
        return LabelTree.from_parents(
            {label: about.parents for label, about in self.term_labels.items()}
        )

    @property
    def new_labels(self) -> tuple[str, ...]:
        base = {label for finder in self.finders for label in finder.base}
        return tuple(label for label in self.labels if label not in base)

    @property
    def is_trained(self) -> bool:
        """Whether `spacy train` made it. `refine` and `mine` fit on a frozen encoder."""
        return any(not finder.fingerprint for finder in self.finders)

    @property
    def is_idle(self) -> bool:
        return not self.finders and not self.terms

    @property
    def fingerprints(self) -> set[str]:
        return {f.fingerprint for f in self.finders} | {f.fingerprint for f in self.terms}

    @property
    def mining_finder(self) -> Finder | None:
        return mining_finder(self.finders)

    @property
    def encoder(self) -> Encoder:
        if self.is_idle:
            raise C2FError(
                f"'{self.name}' has learned nothing yet. Give a label `parents: []` and call "
                "spacy_c2f.refine, or call spacy_c2f.mine, or train it with configs/miner.cfg."
            )
        encoder = self._required_encoder()
        if not self.is_trained and self.fingerprints != {encoder.fingerprint}:
            raise C2FError(
                f"'{self.name}' was fitted with another encoder than the pipeline has now. Run "
                "refine again, with the examples of all its labels, or mine again."
            )
        return encoder

    @property
    def credits(self) -> list[Credit]:
        return super().credits + ([WIKIPEDIA, WORDNET] if self.head else [])

    def ask_for_vectors(self, docs: Sequence[Doc]) -> None:
        shared_pass.ask(docs, readers=self.finders)

    @torch_defaults()
    def predict(self, docs: Iterable[Doc]) -> list[Mined]:
        docs = list(docs)
        rows = shared_pass.take_rows(self.encoder, self.finders, docs)
        return list(map(self._decode, docs, rows, self.score_spans(docs)))

    def score_spans(self, docs: Sequence[Doc]) -> list[list[list[Scored]]]:
        """For each Doc, a list from each of `terms`."""
        if self.head is None:
            return [[] for _ in docs]
        return score_spans(TermReader(self.encoder, self.head), self.terms, docs)

    def room_in(self, doc: Doc) -> Room:
        return Room(doc, self.cfg["overwrite_ents"], self.labels)

    def _decode(self, doc: Doc, tokens: Sequence[np.ndarray], terms: list[list[Scored]]) -> Mined:
        """Known names come first, and classes that `mine` listed come last."""
        room, parents = self.room_in(doc), {k: new.parents for k, new in self.term_labels.items()}
        named = [
            s for s in self.search.search(doc) if room.allows(*s[:2], parents.get(s.label, ()))
        ]
        entities = room.take(named)
        turns: list[tuple[Any, Any]] = list(zip(self.finders, tokens, strict=True))
        at = next((i for i, finder in enumerate(self.finders) if finder.listed), len(turns))
        turns[at:at] = zip(self.terms, terms, strict=True)
        for finder, scores in turns:
            if isinstance(finder, TermFinder):
                found = allowed_answers(finder, scores, room)
            else:
                found = finder.entities(scores, room.claimed)
            entities += room.take([span for span in found if span.score >= self.cfg["threshold"]])
        if (mining := self.mining_finder) is None:
            return Mined(entities, [])
        spans = mining.mined_spans(tokens[self.finders.index(mining)], room.claimed)
        return Mined(entities, [span for span in spans if span.label not in mining.gives])

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Mined]) -> None:
        new = self.new_labels
        for doc, (entities, spans) in zip(docs, found, strict=True):
            before = {(entity.start, entity.end): entity for entity in doc.ents}
            add_entities(doc, [entity for entity in entities if entity[:2] not in before])
            for start, end, label, score in entities:
                span, coarse = before.get((start, end)), None
                if span is None:
                    span = Span(doc, start, end, label)
                else:
                    coarse = span.label_
                    relabel(span, coarse if self.cfg["keep_labels"] else label)
                if label in new:
                    Answer(coarse, label, score).write_to(span)
            if self.mining_finder or SPANS_KEY not in doc.spans:
                doc.spans[SPANS_KEY] = [Span(doc, s.start, s.end, s.label) for s in spans]

    def token_probabilities(self, encoded: TokenVectors, label: str) -> TokenProbabilities:
        finder = next(finder for finder in self.finders if label in finder.gives.values())
        keys = [*(tag[2:] for tag in finder.tags), *finder.mined]
        return [finder.gives.get(key, "") for key in keys], torch.from_numpy(finder.read([encoded]))

    def adopt(self, finders: Sequence[Finder]) -> None:
        self.finders, self.training = list(finders), None
        self.keep_strings([*self.labels, *(mined for finder in finders for mined in finder.mined)])

    def adopt_terms(self, terms: Sequence[TermFinder], head: TermModel | None) -> None:
        self.terms, self.head = list(terms), head if terms else None
        self.keep_strings(self.labels)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.hooks.scorer(examples, self.tree, "c2f_miner", self.new_labels or self.labels)

    def dump(self) -> schema.Files:
        return (
            schema.dump_encoder(self.model)
            | schema.dump_finders(self.finders)
            | term_schema.dump_terms(self.terms, self.head)
            | schema.dump_names(self.search.names)
        )

    def restore(self, files: schema.Files) -> None:
        schema.restore_encoder(self.model, files)
        self.adopt(schema.restore_finders(files))
        self.adopt_terms(*term_schema.restore_terms(files))
        self.search = NameSearch(schema.restore_names(files))
