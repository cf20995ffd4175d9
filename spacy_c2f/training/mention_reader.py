"""Reads mentions and label names with the encoder and the name reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab
from torch.nn.functional import normalize

from ..data.names import label_phrases
from ..data.scheme import LabelSpec
from ..model.encoder import Encoder
from ..model.memory import CONTEXT, LAST, MIDDLE, Prototypes, single_mentions
from ..model.mentions import encode_mentions
from ..model.name_reader import NameReader
from ..model.name_table.consulting import consult_table
from ..pipeline.shared_pass import mention_vectors

# A plain sentence model puts this phrase closer to mentions than the bare label name.
_FRAME = "the name of a {}"


@dataclass(frozen=True)
class MentionReader:
    encoder: Encoder
    by_sentence: bool = False
    """Encode only the mentions' sentences, which suits an encoder that no recogniser shares."""
    name_reader: NameReader | None = None

    @property
    def type_model(self) -> str | None:
        """The name reader's name or folder, if it is a type model."""
        reader = self.name_reader
        return reader.identity.source if reader and reader.types else None

    @property
    def is_one_type_model(self) -> bool:
        """Whether the encoder and the name reader are the same type model, so one pass will do."""
        reader = self.name_reader
        return bool(
            reader and reader.types and reader.identity.fingerprint == self.encoder.fingerprint
        )

    def read(self, mentions: Sequence[Span], task: str = "") -> Prototypes:
        encoded = mention_vectors(self.encoder, mentions, task, self.by_sentence)
        vectors, _ = consult_table(self.encoder, mentions, encoded)
        if self.is_one_type_model:
            return single_mentions(vectors, normalize(vectors[:, [MIDDLE, LAST, CONTEXT]], dim=2))
        readings = self.name_reader.read_mentions(mentions, task) if self.name_reader else None
        return single_mentions(vectors, readings)

    def read_names(self, parent: str, specs: Mapping[str, LabelSpec]) -> Prototypes:
        """A row for each label, as if its name were a mention."""
        reader = self.name_reader
        assert reader
        texts, mixing = name_texts(parent, specs, reader, framed=False)
        vocab = Vocab()
        spans = [Doc(vocab, words=text.split())[:] for text in texts]
        readings = normalize(mixing @ reader.read_names(texts), dim=1)
        vectors = torch.einsum("ct,tpw->cpw", mixing, encode_mentions(self.encoder, spans))
        return single_mentions(vectors, readings[:, None].repeat(1, 3, 1))


def name_texts(
    parent: str, specs: Mapping[str, LabelSpec], reader: NameReader, framed: bool
) -> tuple[list[str], torch.Tensor]:
    """The phrases in each label's name, and any description, with weights (labels, texts)."""
    texts: list[str] = []
    weights = []
    for column, (label, spec) in enumerate(specs.items()):
        phrases = label_phrases(label, parent, reader.is_word)
        weight_of = {
            _FRAME.format(phrase) if framed else phrase: 1 / len(phrases) for phrase in phrases
        }
        if spec.description:
            weight_of[spec.description] = 1.0
        texts += weight_of
        weights += [
            torch.eye(len(specs))[column] * w / sum(weight_of.values()) for w in weight_of.values()
        ]
    return texts, torch.stack(weights, dim=1)
