"""Unlabelled text for the miner: each token's frozen vector and upstream label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from spacy.language import Language
from spacy.tokens import Doc

from ...data.docs import make_doc
from ...data.records import Record
from ...errors import C2FError, option
from ...model.alignment import TokenVectors
from ...model.encoder import Encoder
from ...model.finder import token_features
from ...pipeline.shared_pass import take_rows
from ...progress import progress_bar
from ...training.upstream import Upstream
from .mining import OUTSIDE, UNKNOWN
from .token_table import Features, TokenTable


@dataclass(frozen=True)
class TaggedText:
    table: TokenTable
    features: Features
    base: list[str]
    """The labels that the upstream components gave."""
    classes: torch.Tensor
    """(n,): each token's index in `base`, or OUTSIDE, or UNKNOWN for a blank one."""
    is_content: torch.Tensor
    """(n,): neither a stop word nor punctuation."""

    def minable(self, classes: torch.Tensor) -> torch.Tensor:
        """`classes` with only content words left to mine. The rest would fill most groups."""
        return classes.masked_fill((classes == OUTSIDE) & ~self.is_content, UNKNOWN)


def first_tokens(nlp: Language, records: Iterable[Record], limit: int) -> list[Record]:
    """The first records, with the last one cut where they reach `limit` tokens."""
    if limit < 1:
        raise C2FError(f"{option('max_tokens')} is {limit}. Give at least 1.")
    kept = []
    for record in records:
        doc = make_doc(nlp, record)
        if len(doc) > limit:
            end = doc[:limit].end_char
            tokens = record.tokens and tuple(token for token in record.tokens if token[1] <= end)
            entities = tuple(entity for entity in record.entities if entity.end <= end)
            record = replace(record, text=record.text[:end], entities=entities, tokens=tokens)
        kept.append(record)
        limit -= len(doc)
        if limit <= 0:
            break
    return kept


def read_tagged(upstream: Upstream, encoder: Encoder, records: Sequence[Record]) -> TaggedText:
    """If an upstream recogniser has the same encoder, its one pass serves both."""
    readers = [_FeatureReader(encoder.fingerprint)]
    docs: list[Doc] = []
    rows = [np.zeros((0, encoder.width), dtype=np.float32)]
    with progress_bar("Reading the texts", len(records), "text") as bar:
        for chunk in replace(upstream, readers=readers).tag_in_chunks(records):
            docs += chunk
            rows += [
                doc_vectors
                for (doc_vectors,) in take_rows(encoder, readers, chunk)
                if len(doc_vectors)
            ]
            bar.update(len(chunk))
    vectors = torch.from_numpy(np.concatenate(rows))
    features = Features(vectors, vectors.any(dim=1))
    tokens = [token for doc in docs for token in doc]
    base = sorted({token.ent_type_ for token in tokens} - {""})
    classes = torch.tensor([base.index(t.ent_type_) if t.ent_type else OUTSIDE for t in tokens])
    is_content = torch.tensor([not (t.is_stop or t.is_punct or t.is_quote) for t in tokens])
    classes[~features.visible] = UNKNOWN
    return TaggedText(TokenTable(docs), features, base, classes, is_content)


@dataclass(frozen=True)
class _FeatureReader:
    fingerprint: str

    def read(self, encoded: Sequence[TokenVectors]) -> np.ndarray:
        return torch.cat([token_features(vectors, True) for vectors in encoded]).cpu().numpy()
