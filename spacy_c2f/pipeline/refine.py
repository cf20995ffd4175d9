"""c2f_refine with the fast method: gives the entities of any upstream component finer labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..data.hierarchy import LabelTree
from ..data.name_forms import is_person, name_checksum
from ..errors import C2FError
from ..model.encoder import Encoder
from ..model.known_names import Entry, KnownNames
from ..model.memory import Memory, ModelIdentity
from ..model.name_table.consulting import Grounds, consult_table
from ..model.runtimes.host import torch_defaults
from ..model.split import Split
from ..saved import schema
from ..saved.taught import Taught
from . import shared_pass
from .answers import Answer, Reason, Step, Trace, upstream_answer
from .component import find_all, find_last, new_labels
from .extensions import relabel
from .pooling import Verdict, find_groups, weigh
from .roles import Follower, Recognizer
from .spans import mentions_in, place_of
from .together import LEAST_TO_HOLD, without_rivalry


class Refiner(Follower):
    finds_entities = False
    splits: Sequence[Split] = ()
    """A parent's own split comes before those of its children."""
    memory: Memory | None = None
    pooled: Mapping[str, Sequence[str]] = {}
    """By parent, the answers that the fit found to hold for all of an entity's mentions."""
    names = KnownNames()
    taught: Taught | None = None
    watcher: Callable[[Span, Trace], None] | None = None
    """If set, it is called with every entity that is predicted."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted(self.tree.parents))

    @property
    def tree(self) -> LabelTree:
        return LabelTree.from_children({split.parent: split.children for split in self.splits})

    @property
    def fingerprints(self) -> set[str]:
        return {split.fingerprint for split in self.splits}

    @property
    def encoder(self) -> Encoder:
        if not self.splits:
            raise C2FError(
                f"'{self.name}' has no fine labels yet. Fit it with "
                "spacy_c2f.refine(nlp, examples), or with `python -m spacy_c2f refine`."
            )
        encoder = self._required_encoder()
        if stale := [s.parent for s in self.splits if s.fingerprint != encoder.fingerprint]:
            raise C2FError(
                f"'{self.name}' split {', '.join(stale)} with another encoder than the pipeline "
                "has now. Run refine again, with the examples of all these labels."
            )
        return encoder

    @property
    def name_model(self) -> ModelIdentity | None:
        return self.taught.reader if self.taught else super().name_model

    def ask_for_vectors(self, docs: Sequence[Doc]) -> None:
        shared_pass.ask(docs, mentions=True)

    def mentions(self, doc: Doc) -> list[Span]:
        return mentions_in(doc, self.cfg["spans_key"])

    @torch_defaults()
    def predict(self, docs: Iterable[Doc]) -> list[Answer]:
        """An answer for each entity of the docs, in order."""
        entities = [entity for doc in docs for entity in self.mentions(doc)]
        traces = self.trace(entities)
        if self.watcher:
            for entity, trace in zip(entities, traces, strict=True):
                self.watcher(entity, trace)
        return [trace.answer for trace in traces]

    def trace(self, entities: Sequence[Span], only: int | None = None) -> list[Trace]:
        """Take each entity down the splits, and record the scores at every step.

        Pass all the entities of a Doc, since they share evidence. If `only` one row's trace is
        wanted, the mentions of other entities are not read.
        """
        tree, upstream = self.tree, self.recognizer
        named = (
            pipe for pipe in find_all(self.nlp, Recognizer) if pipe.name == self.cfg["upstream"]
        )
        finder = upstream or next(named, None)
        tuned = finder.scored_labels if finder else ()
        settled = {*tuned, *new_labels(self.nlp)}
        answers = (upstream_answer(entity, settled, bool(tuned), tree) for entity in entities)
        traces = [Trace(answer, None, []) for answer in answers]
        if not self.splits and new_labels(self.nlp):
            return traces
        found = [trace.answer.label for trace in traces]
        is_pooling = any(map(self.pooled_columns, self.splits))
        groups = find_groups(entities, found, tree) if is_pooling else []
        rows = [row for row, label in enumerate(found) if label in tree.children]
        if only is not None:
            groups = [group for group in groups if only in group.names]
            rows = sorted({only}.union(*(group.names for group in groups)).intersection(rows))
        mentions, encoder = [entities[row] for row in rows], self.encoder
        encoded = shared_pass.mention_vectors(encoder, mentions, by_sentence=upstream is None)
        vectors, grounds = consult_table(encoder, mentions, encoded, [found[row] for row in rows])
        for split in self.splits:
            here = {
                row: i for i, row in enumerate(rows) if traces[row].answer.label == split.parent
            }
            if not here:
                continue
            odds = dict(zip(here, split(vectors[list(here.values())]).tolist(), strict=True))
            bases = {row: grounds[index] for row, index in here.items()}
            examples = self._recall(split, {row: entities[row] for row in here}, odds, bases)
            known = self._known({row: entities[row] for row in here}, found, split.parent, tree)
            # A mention may have come with a finer label, as from a ruler.
            given = {row: label for row, label in enumerate(found) if label != split.parent}
            given |= {row: label for row, (_, label) in known.items()}
            columns, pooled = _columns(given, split, tree), self.pooled_columns(split)
            for row, verdict in weigh(odds, groups, pooled, columns, bases).items():
                lead = verdict.led_by
                name = known[lead][0] if lead in known else None
                reason = Reason(
                    name, examples.get(lead), bases.get(lead, Grounds()), lead in columns
                )
                traces[row] = self._descend(traces[row], split, vectors[here[row]], verdict, reason)
        return traces

    def _recall(
        self,
        split: Split,
        mentions: Mapping[int, Span],
        odds: dict[int, list[float]],
        grounds: Mapping[int, Grounds],
    ) -> dict[int, str]:
        """Shift the `odds` of each name in a kept example towards that example's answer.

        Returns those answers by row.
        """
        if not split.marked or self.cfg["one_label_per_name"] is False:
            return {}
        names = {row: name_checksum(mention.text) for row, mention in mentions.items()}
        odds |= {row: split.recall(odds[row], names[row], grounds[row].stated) for row in names}
        answers = (*split.children, split.parent)
        return {row: answers[split.marked[n]] for row, n in names.items() if n in split.marked}

    def trace_in_doc(self, entity: Span) -> Trace:
        """The trace that one entity gets when its whole Doc is tagged."""
        others = [e for e in self.mentions(entity.doc) if place_of(e) != place_of(entity)]
        return self.trace([entity, *others], only=0)[0]

    def pooled_columns(self, split: Split) -> set[int]:
        answers, setting = (*split.children, split.parent), self.cfg["one_label_per_name"]
        chosen = self.pooled.get(split.parent, ()) if setting is None else answers * setting
        return {column for column, answer in enumerate(answers) if answer in chosen}

    def _known(
        self, mentions: Mapping[int, Span], labels: Sequence[str], parent: str, tree: LabelTree
    ) -> dict[int, Entry]:
        """By row, the known name that decides each of these mentions of `parent`."""
        if not self.names:
            return {}
        branches = tree.branches(parent)
        if parent in tree.parents:
            # A name that is known to be a company may still be an airline.
            del branches[parent]
        found = {
            row: self.names.find(mention.text, branches, parent, is_person(labels[row]))
            for row, mention in mentions.items()
        }
        return {row: entry for row, entry in found.items() if entry}

    def _descend(
        self, trace: Trace, split: Split, vector: torch.Tensor, verdict: Verdict, reason: Reason
    ) -> Trace:
        above = trace.answer
        share = 1.0 if above.score is None or reason.known_name else above.score
        together = self.cfg["together"] or ()
        columns = [column for column, child in enumerate(split.children) if child in together]
        odds = without_rivalry(verdict.odds, columns, reason.grounds.stated)
        step = Step(split, [p * share for p in odds])
        return Trace(
            self._decide(above, step), vector, [*trace.steps, step], verdict.mentions, reason
        )

    def _decide(self, above: Answer, step: Step) -> Answer:
        split, scores = step
        best, by_label = scores.index(max(scores)), dict(zip(split.children, scores, strict=False))
        above = above._replace(scores=above.all_scores() | by_label)
        if best == len(split.children) or scores[best] < self.cfg["threshold"]:
            return above._replace(score=scores[-1])
        fine, least = split.children[best], max(LEAST_TO_HOLD, self.cfg["threshold"])
        # Only labels that can hold together can both be this likely.
        others = [label for label, score in by_label.items() if label != fine and score > least]
        return above._replace(
            fine=fine,
            score=scores[best],
            above=(*above.above, above.fine) if above.fine else (),
            also=(*above.also, *sorted(others, key=lambda label: -by_label[label])),
        )

    def set_annotations(self, docs: Iterable[Doc], answers: Sequence[Answer]) -> None:
        remaining = iter(answers)
        for doc in docs:
            by_place = dict(zip(map(place_of, self.mentions(doc)), remaining, strict=False))
            for entity in doc.ents:
                answer = by_place[place_of(entity)]
                relabel(entity, self._shown(answer))
                answer.write_to(entity)
            group = doc.spans.get(self.cfg["spans_key"], [])
            for index, span in enumerate(list(group)):
                answer = by_place[place_of(span)]
                span.label_ = self._shown(answer)
                group[index] = span
                answer.write_to(span)
            shared_pass.release_mentions(doc)

    def _shown(self, answer: Answer) -> str:
        return (answer.coarse if self.cfg["keep_labels"] else None) or answer.label

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.hooks.scorer(examples, self.tree, "c2f", None, self.cfg["spans_key"])

    def adopt(
        self,
        splits: Sequence[Split],
        memory: Memory | None,
        encoder: Encoder,
        pooled: Mapping[str, Sequence[str]],
        names: KnownNames,
        taught: Taught | None,
    ) -> None:
        self.splits, self.memory, self.model = splits, memory, encoder
        self.pooled, self.names, self.taught = pooled, names, taught
        self.keep_strings(self.labels)

    def dump(self) -> schema.Files:
        return (
            schema.dump_encoder(self.model)
            | schema.dump_memory(self.memory)
            | schema.dump_splits(self.splits)
            | schema.dump_pooled(self.pooled)
            | schema.dump_names(self.names)
            | schema.dump_taught(self.taught)
        )

    def restore(self, files: schema.Files) -> None:
        if (splits := schema.restore_splits(files)) is None:
            raise C2FError(f"'{self.name}' was saved by the finetune method. Set `method` to that.")
        schema.restore_encoder(self.model, files)
        pooled, names = schema.restore_pooled(files), schema.restore_names(files)
        memory, taught = schema.restore_memory(files), schema.restore_taught(files)
        self.adopt(splits, memory, self.model, pooled, names, taught)


def spans_key_of(nlp: Language) -> str | None:
    """The key in `doc.spans` that the pipeline refines, if there is one."""
    refiner = find_last(nlp, Refiner)
    return refiner.cfg["spans_key"] if refiner else None


def _columns(labels: Mapping[int, str], split: Split, tree: LabelTree) -> dict[int, int]:
    """By row, the split's column that leads to its label, if one does."""
    answers, branches = (*split.children, split.parent), tree.branches(split.parent)
    return {
        row: answers.index(branches[label]) for row, label in labels.items() if label in branches
    }
