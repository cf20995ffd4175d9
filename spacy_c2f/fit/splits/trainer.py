"""c2f_refine with the fast method, under `spacy train`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from spacy.language import Language
from spacy.training import Example

from ...data.corpus import logger
from ...pipeline.component import attach
from ...pipeline.refine import Refiner
from ...training.privacy import note_strings
from ...training.request import Request
from ..name_keys import forget_names
from .fitting import SplitsFit


@dataclass
class SplitTrainer:
    pipe: Refiner

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        label_file: str | None = None,
        names: str | None = None,
        parent: str | None = None,
        texts: str | None = None,
        shots: int | None = None,
        exhaustive: bool = False,
        use_names: bool = True,
        encoder: str | None = None,
        name_model: str | None = None,
        seed: int = 0,
    ) -> None:
        """The whole fit, since the fast method takes no gradient steps."""
        nlp = nlp or self.pipe.nlp
        attach(nlp)
        note_strings(nlp)
        request = Request(
            get_examples(),
            labels=label_file,
            names=names,
            parent=parent,
            texts=texts,
            shots=shots,
            exhaustive=exhaustive,
            use_names=use_names,
            encoder=encoder,
            name_model=name_model,
            seed=seed,
        )
        data = request.read(nlp)
        learned, summary = SplitsFit(self.pipe, data).run()
        self.pipe.adopt(*learned)
        forget_names(nlp, data.examples)
        for note in summary.notes:
            logger.warning(note)

    def backward(self, examples: Sequence[Example], dropout: float) -> float:
        return 0.0
