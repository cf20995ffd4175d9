"""c2f_refine with the fast method: gives the entities of any upstream component finer labels."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import logger
from thinc.api import Optimizer

from ..data.annotations import read_annotations
from ..data.hierarchy import Lineage
from ..data.scheme import read_scheme
from ..errors import C2FError
from ..evaluation.scoring import check_threshold, score_examples
from ..models.encoder import Encoder
from ..prototypes.memory import Memory
from ..prototypes.saving import dump_memory, dump_splits, restore_memory, restore_splits
from ..prototypes.split import Split
from ..training.privacy import note_strings
from ..training.splits.fitting import Fit, FitRequest, Learned
from ..training.summary import Summary
from . import mention_cache
from .answers import Answer, Step, Trace, upstream_answer
from .fine import FineRecognizer
from .miner import new_labels
from .recognizer import Recognizer, add_loss
from .storage import StoredPipe


class Refiner(StoredPipe):
    """`model` is its own encoder, which stays empty where c2f_coarse shares one."""

    def __init__(
        self,
        nlp: Language,
        model: Encoder,
        name: str,
        *,
        upstream: str,
        keep_labels: bool,
        threshold: float,
    ) -> None:
        check_threshold(threshold)
        self.vocab, self.model, self.name = nlp.vocab, model, name
        self.cfg: dict[str, Any] = {
            "upstream": upstream,
            "keep_labels": keep_labels,
            "threshold": threshold,
        }
        self.nlp = nlp
        self.splits: list[Split] = []
        self.memory: Memory | None = None
        self.watcher: Callable[[Span, Trace], None] | None = None
        """Is shown every entity that is predicted."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({child for split in self.splits for child in split.children}))

    @property
    def children(self) -> dict[str, tuple[str, ...]]:
        """The fine labels by parent."""
        return {split.parent: split.children for split in self.splits}

    def _coarse(self) -> Recognizer | None:
        pipe = dict(self.nlp.components).get(self.cfg["upstream"])
        return pipe if isinstance(pipe, Recognizer) and not self.model.is_loaded else None

    @property
    def encoder(self) -> Encoder:
        if not self.splits:
            raise C2FError(
                f"'{self.name}' has no fine labels yet. Fit it with "
                "spacy_c2f.refine(nlp, examples), or with `python -m spacy_c2f refine`."
            )
        coarse = self._coarse()
        encoder = coarse.encoder if coarse else self.model
        if not encoder.is_loaded:
            raise C2FError(
                f"'{self.name}' shares the encoder of '{self.cfg['upstream']}', which is not in "
                "the pipeline. Put that component back, or give its new name as `upstream` in "
                f"the config of '{self.name}', or run refine again."
            )
        if stale := [s.parent for s in self.splits if s.fingerprint != encoder.fingerprint]:
            raise C2FError(
                f"'{self.name}' split {', '.join(stale)} with another encoder than the pipeline "
                "has now. Run refine again, with the examples of all these labels."
            )
        return encoder

    def predict(self, docs: Iterable[Doc]) -> list[Answer]:
        """An answer for each entity of the docs, in order."""
        entities = [entity for doc in docs for entity in doc.ents]
        traces = self.trace(entities)
        if self.watcher:
            for entity, trace in zip(entities, traces, strict=True):
                self.watcher(entity, trace)
        return [trace.answer for trace in traces]

    def trace(self, entities: Sequence[Span]) -> list[Trace]:
        parents, upstream = self.children, self._coarse()
        tuned = upstream.labels if isinstance(upstream, FineRecognizer) else ()
        settled = {*tuned, *new_labels(self.nlp)}
        answers = (upstream_answer(entity, settled, bool(tuned), parents) for entity in entities)
        traces = [Trace(answer, None, []) for answer in answers]
        if not self.splits and new_labels(self.nlp):
            return traces
        rows = [row for row, trace in enumerate(traces) if trace.answer.label in parents]
        mentions = [entities[row] for row in rows]
        vectors = mention_cache.mention_vectors(
            self.encoder, mentions, by_sentence=upstream is None
        )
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
            mention_cache.forget(doc)

    def learn(self, nlp: Language, request: FitRequest) -> tuple[Learned, Summary]:
        """Fit new splits beside the present ones. Nothing changes until `adopt`."""
        return self._fit(nlp, request).run()

    def plan(self, nlp: Language, request: FitRequest) -> dict[str, Lineage]:
        """The parents that `learn` would find."""
        return self._fit(nlp, request).lineages(request.sample_texts())

    def _fit(self, nlp: Language, request: FitRequest) -> Fit:
        self.nlp = nlp
        present = Learned(self.splits, self.memory, self.model)
        return Fit(nlp, self.name, present, self._coarse(), request)

    def adopt(self, learned: Learned) -> None:
        self.splits, self.memory, self.model = learned.splits, learned.memory, learned.encoder
        for label in self.labels:
            self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        label_file: str | None = None,
        parent: str | None = None,
        texts: str | None = None,
        shots: int | None = None,
        exhaustive: bool = False,
        use_names: bool = True,
        name_model: str | None = None,
        seed: int = 0,
    ) -> None:
        """The whole fit, since the fast method takes no gradient steps."""
        nlp = nlp or self.nlp
        note_strings(nlp)
        request = FitRequest(
            examples=read_annotations(get_examples(), nlp).records,
            scheme=read_scheme(label_file),
            parent=parent,
            texts=texts,
            shots=shots,
            exhaustive=exhaustive,
            use_names=use_names,
            name_model=name_model,
            seed=seed,
        )
        learned, summary = self.learn(nlp, request)
        self.adopt(learned)
        for note in summary.notes:
            logger.warning(note)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        return add_loss(losses, self.name, 0.0)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return score_examples(examples, self.children)

    def dump(self) -> dict[str, bytes]:
        return {**self.model.dump(), **dump_memory(self.memory), **dump_splits(self.splits)}

    def restore(self, files: dict[str, bytes]) -> None:
        if "splits.json" not in files:
            raise C2FError(f"'{self.name}' was saved by the finetune method. Set `method` to that.")
        self.model.restore(files)
        self.adopt(Learned(restore_splits(files), restore_memory(files), self.model))


def check_method(method: str) -> None:
    if method not in ("fast", "finetune"):
        raise C2FError(f"There is no method '{method}'. Use fast or finetune.")
