"""From subjects, or from a user's typed names, to a table."""

from collections.abc import Sequence

import torch
from torch.nn.functional import normalize

from spacy_c2f.data.name_forms import name_keys
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.name_table.consulting import read_labels
from spacy_c2f.model.name_table.table import MOST_SHARE, Form, NameTable, Sense, spelling_of
from spacy_c2f.model.types import Types

from .entries import senses_by_key
from .kinds import RULE_WEIGHT, read_names, share_kinds, subject_vectors
from .subjects import Subject

# A name that a user lists is well known to them: as well as Wikipedia's first thousand.
_LISTED_FAME = 10


def build_table(subjects: Sequence[Subject], encoder: Encoder, types: Types) -> NameTable:
    read = read_names(encoder, [reading for own in subjects for reading in own.readings])
    renown = torch.tensor([own.renown for own in subjects])
    kinds, assigned = share_kinds(subject_vectors(subjects, read, types), renown)
    kind_of = assigned.tolist()
    senses = ((key, own._replace(kind=kind_of[own.kind])) for key, own in senses_by_key(subjects))
    return NameTable.build(senses, kinds)


def table_of_list(
    names: Sequence[tuple[str, str]], encoder: Encoder, reader: NameReader
) -> NameTable:
    """From names with their types, such as "airline" or "bank/insurer". A name may come twice."""
    labels = sorted({label for _, label in names})
    named = torch.stack(
        [reader.read_names(own.replace("_", " ").split("/")).sum(0) for own in labels]
    )
    vectors = read_labels(encoder, labels, {}) + RULE_WEIGHT * normalize(named, dim=1)
    kinds, assigned = share_kinds(normalize(vectors, dim=1), torch.ones(len(labels)))
    kind_of = dict(zip(labels, assigned.tolist(), strict=True))
    senses = (
        (key, Sense(spelling_of(name), Form.TITLE, MOST_SHARE, _LISTED_FAME, kind_of[label]))
        for name, label in names
        for key in name_keys(name)
    )
    return NameTable.build(senses, kinds)
