"""Reads mentions and label names with the encoder and the name reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..data.names import label_phrases
from ..data.scheme import LabelSpec
from ..models.encoder import Encoder
from ..models.mentions import encode_mentions
from ..models.name_reader import NameReader
from ..pipeline.shared_pass import mention_vectors
from ..prototypes.evidence import Names
from ..prototypes.memory import Prototypes, single_mentions

# A sentence model puts this phrase closer to mentions than the bare label name.
_FRAME = "the name of a {}"


@dataclass(frozen=True)
class MentionReader:
    encoder: Encoder
    by_sentence: bool = False
    """Encode only the mentions' sentences, which suits an encoder that no recogniser shares."""
    name_reader: NameReader | None = None

    def read(self, mentions: Sequence[Span], task: str = "") -> Prototypes:
        vectors = mention_vectors(self.encoder, mentions, task, self.by_sentence)
        readings = self.name_reader.read_mentions(mentions, task) if self.name_reader else None
        return single_mentions(vectors, readings)

    def read_names(self, parent: str, specs: Mapping[str, LabelSpec]) -> Names | None:
        """A label's vector is the mean of the phrases in its name, and of any description."""
        reader = self.name_reader
        if reader is None:
            return None
        texts: list[str] = []
        weights = []
        for column, (label, spec) in enumerate(specs.items()):
            phrases = label_phrases(label, parent, reader.is_word)
            own = {_FRAME.format(phrase): 1 / len(phrases) for phrase in phrases}
            if spec.description:
                own[spec.description] = 1.0
            texts += own
            weights += [torch.eye(len(specs))[column] * w / sum(own.values()) for w in own.values()]
        mixing = torch.stack(weights, dim=1)
        vocab = Vocab()
        spans = [Doc(vocab, words=text.split())[:] for text in texts]
        return Names(
            torch.nn.functional.normalize(mixing @ reader.read_texts(texts), dim=1),
            torch.einsum("ct,tpw->cpw", mixing, encode_mentions(self.encoder, spans)),
        )
