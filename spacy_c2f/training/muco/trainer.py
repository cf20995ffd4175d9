"""c2f_miner under `spacy train`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from spacy.language import Language
from spacy.training import Example

from ...data.annotations import read_annotations
from ...data.docs import make_example
from ...errors import C2FError
from ...pipeline.miner import Miner
from ...prototypes.cosine import PrototypeLoss
from ..privacy import note_strings
from ..targets import read_target
from .mining import Mining
from .recipe import MinerTraining, Recipe, prepare_miner
from .token_training import Course


@dataclass
class MinerTrainer:
    pipe: Miner
    loss: PrototypeLoss

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        base: str | None = None,
        method: str = Mining.method,
        classes: int | None = Mining.classes,
        pair_threshold: float | None = None,
        mapping_epochs: float = 3.0,
        base_epochs: float = 10.0,
        base_rate: float = 2e-5,
        batch_tokens: int = 2000,
        min_steps: int = 40,
        seed: int = 0,
    ) -> None:
        """Mine the examples and the `base` corpus together, and pre-train on that corpus."""
        nlp = nlp or self.pipe.nlp
        if not self.pipe.model.source:
            raise C2FError(
                f"The encoder of '{self.pipe.name}' has no name. Set it under "
                f"[components.{self.pipe.name}.model] in the config."
            )
        if pair_threshold is None:
            # A threshold leaves only tokens near entities as O, which would pull O towards them.
            pair_threshold = Mining.pair_threshold if classes is None else 0.0
        mapping, pretraining = (
            Course(epochs, base_rate, batch_tokens, min_steps)
            for epochs in (mapping_epochs, base_epochs)
        )
        recipe = Recipe(
            Mining(method, classes, pair_threshold, seed), mapping, pretraining, self.loss
        )
        note_strings(nlp)
        records = read_annotations(base, nlp).records if base else []
        corpus = [read_target(make_example(nlp, record), seed) for record in records]
        support = [read_target(example, seed) for example in get_examples()]
        encoder = self.pipe.model.pretrained(self.pipe.model.source)
        training = prepare_miner(encoder, corpus, support, recipe)
        self.pipe.model = encoder
        self.pipe.adopt([training.finder])
        self.pipe.training = training

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        """A miner that `refine` or `mine` has fitted takes no steps."""
        pipe, encoder = self.pipe, self.pipe.encoder
        if not pipe.is_trained:
            return 0.0
        pipe.training = pipe.training or MinerTraining(pipe.finders[0], encoder, self.loss, {})
        return pipe.training.backward([read_target(example, 0) for example in examples], dropout)
