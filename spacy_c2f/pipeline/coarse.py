"""c2f_coarse: finds entities, and keeps a memory of the ones that it was trained on."""

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..model.memory import Memory
from ..model.tagger import Found
from ..saved import schema
from .roles import Recognizer


class CoarseRecognizer(Recognizer):
    REMEDY = (
        "Train it with `python -m spacy train`, or start from a Hugging Face checkpoint with "
        "spacy_c2f.load(NAME)."
    )
    remembered: Memory | None = None

    @property
    def memory(self) -> Memory | None:
        """It is rebuilt here if training has changed the weights."""
        memory = self.remembered
        if self.training and (memory is None or memory.fingerprint != self.encoder.fingerprint):
            self.remembered = self.training.build_memory()
        return self.remembered

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[list[Found]]) -> None:
        for doc, entities in zip(docs, found, strict=True):
            self._set_entities(doc, entities)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return self.hooks.scorer(examples)

    def dump(self) -> schema.Files:
        return schema.dump_tagger(self.model) | schema.dump_memory(self.memory)

    def restore(self, files: schema.Files) -> None:
        self.training, self.remembered = None, schema.restore_memory(files)
        schema.restore_tagger(self.model, files)
