"""The interface of our components: what other code may ask of any of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol, TypeVar

import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.util import logger
from thinc.api import Optimizer

from ..data.hierarchy import LabelTree
from ..errors import C2FError
from ..model.alignment import TokenVectors
from ..model.encoder import Encoder
from ..model.memory import Memory, ModelIdentity
from ..model.runtimes.host import limit_threads_after_fork, torch_defaults
from ..saved.config import hide_model_folders, hide_paths
from ..saved.credits import NOTICE, Credit, add_credits, credits_of, notice
from ..saved.storage import StoredPipe

TokenProbabilities = tuple[list[str], torch.Tensor]
"""Each column's label, which is empty for no entity, and probabilities (tokens, columns)."""
_WHY_IDLE = (
    "The learning rate is 0. Set `optimizer.learn_rate`, or call `optimizer.step_schedules()` "
    "after each update.",
    "It takes no gradient steps. To teach it more, call spacy_c2f.refine with add=True.",
)


class Trainer(Protocol):
    initialize: Any
    """Takes `get_examples`, `nlp`, and the keys under [initialize.components]."""

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        """Add the gradient of the loss, and return the loss."""


class Hooks(NamedTuple):
    """registry.py hands these to each component, so that tagging imports no training code."""

    trainer: Callable[[Any], Trainer]
    scorer: Callable[..., dict[str, Any]]


class Component(StoredPipe):
    finds_entities = True
    """False for one that only relabels those of an earlier component."""
    training: Any = None
    """The state of a run of gradient descent, which its trainer sets. It has an `optimizer`."""
    _idle_steps = 0

    def __init__(self, nlp: Language, model: Any, name: str, hooks: Hooks, **cfg: Any) -> None:
        check_threshold(cfg.get("threshold", 0))
        self.nlp, self.vocab, self.model, self.name = nlp, nlp.vocab, model, name
        self.cfg: dict[str, Any] = cfg
        self.hooks = hooks

    @property
    def own_encoder(self) -> Encoder:
        """The encoder in its config. It has no weights if the component shares another's."""
        return self.model

    @property
    def encoder(self) -> Encoder:
        """The encoder that it tags with. Raises if it is not ready to tag."""
        raise NotImplementedError

    @property
    def memory(self) -> Memory | None:
        return None

    @property
    def tree(self) -> LabelTree:
        """Its fine labels, under their parents."""
        return LabelTree()

    @property
    def new_labels(self) -> tuple[str, ...]:
        """The labels that it gives outside every coarse one."""
        return ()

    @property
    def is_idle(self) -> bool:
        """Whether it was added for a fit that has yet to run, and other fits should skip it."""
        return False

    @property
    def credits(self) -> list[Credit]:
        """The credits for the weights that it saves."""
        return credits_of(self.own_encoder.source) if self.own_encoder.is_loaded else []

    @property
    def name_model(self) -> ModelIdentity | None:
        """The name model that computed the vectors that it saves."""
        return self.memory.reader if self.memory else None

    def notice(self) -> dict[str, bytes]:
        return {
            NOTICE: notice(self.credits, credits_of(self.name_model and self.name_model.source))
        }

    def token_probabilities(self, encoded: TokenVectors, label: str) -> TokenProbabilities:
        """For a component that finds entities, the probabilities that decide on `label`."""
        raise NotImplementedError

    def configure(self, key: str, value: object) -> None:
        """Change a setting here and in the pipeline's config, which is what gets saved."""
        self.cfg[key] = self.nlp.get_pipe_config(self.name)[key] = value

    def keep_strings(self, labels: Iterable[str]) -> None:
        """Add labels to the vocabulary, where they outlive a memory zone."""
        for label in labels:
            self.vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        # This runs before the first Doc is drawn, so it protects the earlier components too.
        limit_threads_after_fork()
        return super().pipe(stream, batch_size=batch_size)

    @property
    def initialize(self) -> Callable:
        """The trainer's own method, since spaCy checks the config against its signature."""
        return self._initializing()(self.hooks.trainer(self).initialize)

    @contextmanager
    def _initializing(self) -> Iterator[None]:
        with torch_defaults():
            yield
        add_credits(self.nlp.meta, self.credits)
        if self.name in self.nlp.component_names:
            hide_model_folders(self.nlp.get_pipe_config(self.name))

    @torch_defaults()
    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        examples, losses = list(examples), {} if losses is None else losses
        validate_examples(examples, f"{self.name}.update")
        loss = self.hooks.trainer(self).backward(examples, drop)
        losses[self.name] = losses.get(self.name, 0.0) + loss
        if sgd:
            self.finish_update(sgd)
        return losses

    @torch_defaults()
    def finish_update(self, sgd: Optimizer) -> None:
        if self.training:
            self.training.optimizer.step(sgd.learn_rate, sgd.L2, sgd.grad_clip)
        # One step that trains nothing is usual: a warm-up starts at rate 0, and a fast fit is
        # scored after one step.
        self._idle_steps = 0 if self.training and sgd.learn_rate else self._idle_steps + 1
        if self._idle_steps == 2:
            logger.warning(
                f"nlp.update is not training '{self.name}'. {_WHY_IDLE[not self.training]}"
            )

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.hooks.scorer(examples, self.tree)


Role = TypeVar("Role", bound=Component)


def find_all(nlp: Language, role: type[Role], enabled: bool = False) -> list[Role]:
    """The pipeline's components with this role, in order, under whatever names they have."""
    pipes = nlp.pipeline if enabled else nlp.components
    return [pipe for _, pipe in pipes if isinstance(pipe, role)]


def find_last(nlp: Language, role: type[Role], enabled: bool = False) -> Role | None:
    return next(reversed(find_all(nlp, role, enabled)), None)


def new_labels(nlp: Language) -> set[str]:
    return {label for pipe in find_all(nlp, Component) for label in pipe.new_labels}


def attach(nlp: Language) -> None:
    """Call before a fit. A component added with `source=` still points to its first pipeline."""
    for name, pipe in nlp.components:
        if isinstance(pipe, Component):
            pipe.nlp, pipe.vocab, pipe.name = nlp, nlp.vocab, name


def prepare_for_saving(nlp: Language) -> None:
    """Add the licence terms and remove the user's paths. Call after changing a pipeline."""
    hide_paths(nlp)
    add_credits(nlp.meta, (credit for pipe in find_all(nlp, Component) for credit in pipe.credits))


def check_method(method: str) -> None:
    if method not in ("fast", "finetune"):
        raise C2FError(f"There is no method '{method}'. Use fast or finetune.")


def refuse_fast_settings(settings: Mapping[str, object]) -> None:
    """For the finetune method, which has none of these `settings`."""
    for key, value in settings.items():
        if value:
            raise C2FError(f"Only the fast method takes `{key}`. Leave it out, or use that method.")


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise C2FError(f"The threshold is {threshold}. Give a probability, from 0 to 1.")
