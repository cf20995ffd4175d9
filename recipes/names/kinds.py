"""Gives each subject a vector, and lets similar subjects share one, which is called a kind."""

from collections.abc import Sequence

import torch
from spacy.tokens import Doc
from spacy.vocab import Vocab
from torch.nn.functional import normalize

from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.types import Types
from spacy_c2f.progress import progress_bar

from .subjects import Subject
from .usage import Reading

KINDS = 8192
_BATCH, _ROUNDS = 1024, 6
# The weight of the types that a rule found, against the encoder's reading.
RULE_WEIGHT = 0.25


def read_names(encoder: Encoder, readings: Sequence[Reading]) -> torch.Tensor:
    """Unit vectors (readings, width), in half precision. Equal words are read once."""
    rows_of: dict[tuple[str, ...], list[int]] = {}
    for row, reading in enumerate(readings):
        rows_of.setdefault(reading.words, []).append(row)
    texts, vocab = sorted(rows_of, key=len), Vocab()
    vectors = torch.zeros(len(readings), encoder.width, dtype=torch.half)
    with progress_bar("Reading", len(texts), "text") as bar:
        for first in range(0, len(texts), _BATCH):
            batch = texts[first : first + _BATCH]
            encoded = encoder.encode([Doc(vocab, list(words))[:] for words in batch])
            rows, sums = [], []
            for words, read in zip(batch, encoded, strict=True):
                for row in rows_of[words]:
                    _, start, end = readings[row]
                    rows.append(row)
                    sums.append(read.sizes[start:end].float() @ read.layers[start:end, 1])
            vectors[rows] = normalize(torch.stack(sums), dim=1).half().cpu()
            bar.update(len(batch))
    return vectors


def subject_vectors(subjects: Sequence[Subject], read: torch.Tensor, types: Types) -> torch.Tensor:
    """Unit vectors (subjects, width). `read` has a row for each of their readings, in order."""
    owners = torch.arange(len(subjects)).repeat_interleave(
        torch.tensor([len(owner.readings) for owner in subjects])
    )
    vectors = torch.zeros(len(subjects), read.shape[1]).index_add(0, owners, read.float())
    columns = {type_name: column for column, type_name in enumerate(types.names)}
    members: list[int] = []
    bags, weights = [], []
    for subject in subjects:
        bags.append(len(members))
        for definition in subject.definitions:
            # A thing is best known as what its definition names first.
            for type_names in (definition.narrower, definition.nouns):
                known = [columns[type_name] for type_name in type_names if type_name in columns]
                members += known
                weights += [2.0**-rank for rank in range(len(known))]
    rule_vectors = torch.nn.functional.embedding_bag(
        torch.tensor(members, dtype=torch.long),
        types.vectors,
        torch.tensor(bags),
        mode="sum",
        per_sample_weights=torch.tensor(weights),
    )
    return normalize(
        normalize(vectors, dim=1) + RULE_WEIGHT * normalize(rule_vectors, dim=1), dim=1
    )


def share_kinds(vectors: torch.Tensor, weights: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """K-means by cosine: at most KINDS unit centres, and the centre's index for each vector.

    A vector with a high weight is likelier to get a centre that is very close to it.
    """
    chooser = torch.Generator().manual_seed(0)
    distinct, rows = (vectors @ torch.randn(vectors.shape[1], generator=chooser)).unique(
        return_inverse=True
    )
    points = torch.zeros(len(distinct), vectors.shape[1]).index_copy(0, rows, vectors)
    mass = torch.zeros(len(points)).index_add(0, rows, weights).sqrt()
    kinds = points[mass.multinomial(min(KINDS, len(points)), generator=chooser)]
    for _ in range(_ROUNDS):
        nearest = torch.cat([(batch @ kinds.T).argmax(dim=1) for batch in points.split(_BATCH)])
        kinds = normalize((kinds * 1e-3).index_add(0, nearest, points * mass[:, None]), dim=1)
    return kinds, nearest[rows]
