"""c2f_refine with the fast method: gives the entities of any upstream component finer labels."""

from collections.abc import Callable, Iterable, Sequence

from spacy.tokens import Doc, Span

from ..data.hierarchy import LabelTree
from ..errors import C2FError
from ..models.encoder import Encoder
from ..prototypes.memory import Memory
from ..prototypes.split import Split
from . import schema, shared_pass
from .answers import Answer, Step, Trace, upstream_answer
from .component import new_labels
from .roles import Follower


class Refiner(Follower):
    finds_entities = False
    splits: Sequence[Split] = ()
    """A parent's own split comes before those of its children."""
    memory: Memory | None = None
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

    def ask_for_vectors(self, docs: Sequence[Doc]) -> None:
        shared_pass.ask(docs, mentions=True)

    def predict(self, docs: Iterable[Doc]) -> list[Answer]:
        """An answer for each entity of the docs, in order."""
        entities = [entity for doc in docs for entity in doc.ents]
        traces = self.trace(entities)
        if self.watcher:
            for entity, trace in zip(entities, traces, strict=True):
                self.watcher(entity, trace)
        return [trace.answer for trace in traces]

    def trace(self, entities: Sequence[Span]) -> list[Trace]:
        """Take each entity down the splits, and record the scores at every step."""
        tree, upstream = self.tree, self.recognizer
        tuned = upstream.scored_labels if upstream else ()
        settled = {*tuned, *new_labels(self.nlp)}
        answers = (upstream_answer(entity, settled, bool(tuned), tree) for entity in entities)
        traces = [Trace(answer, None, []) for answer in answers]
        if not self.splits and new_labels(self.nlp):
            return traces
        rows = [row for row, trace in enumerate(traces) if trace.answer.label in tree.children]
        mentions = [entities[row] for row in rows]
        vectors = shared_pass.mention_vectors(self.encoder, mentions, by_sentence=upstream is None)
        for split in self.splits:
            current = [traces[row].answer.label for row in rows]
            if here := [index for index, label in enumerate(current) if label == split.parent]:
                for index, odds in zip(here, split(vectors[here]).tolist(), strict=True):
                    above, _, steps = traces[rows[index]]
                    step = Step(
                        split, [p * (1.0 if above.score is None else above.score) for p in odds]
                    )
                    traces[rows[index]] = Trace(
                        self._decide(above, step), vectors[index], [*steps, step]
                    )
        return traces

    def _decide(self, above: Answer, step: Step) -> Answer:
        split, scores = step
        best = scores.index(max(scores))
        if best == len(split.children) or scores[best] < self.cfg["threshold"]:
            return above._replace(score=scores[-1])
        return above._replace(fine=split.children[best], score=scores[best])

    def set_annotations(self, docs: Iterable[Doc], answers: Sequence[Answer]) -> None:
        remaining = iter(answers)
        for doc in docs:
            for entity, answer in zip(doc.ents, remaining, strict=False):
                entity._.c2f_coarse, entity._.c2f_fine, entity._.c2f_score = answer
                label = (answer.coarse if self.cfg["keep_labels"] else None) or answer.label
                # Token by token, so that boundaries, ids and links cannot move.
                for token in entity:
                    token.ent_type_ = label
            shared_pass.release_mentions(doc)

    def adopt(self, splits: Sequence[Split], memory: Memory | None, encoder: Encoder) -> None:
        self.splits, self.memory, self.model = splits, memory, encoder
        self.keep_strings(self.labels)

    def dump(self) -> schema.Files:
        return (
            schema.dump_encoder(self.model)
            | schema.dump_memory(self.memory)
            | schema.dump_splits(self.splits)
        )

    def restore(self, files: schema.Files) -> None:
        if (splits := schema.restore_splits(files)) is None:
            raise C2FError(f"'{self.name}' was saved by the finetune method. Set `method` to that.")
        schema.restore_encoder(self.model, files)
        self.adopt(splits, schema.restore_memory(files), self.model)
