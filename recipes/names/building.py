"""Builds a name table from subjects, or from a user's list of names with types."""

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

# A user knows the names that they list, so these get the fame of Wikipedia's top thousand.
_LISTED_FAME = 10


def build_table(subjects: Sequence[Subject], encoder: Encoder, types: Types) -> NameTable:
    read = read_names(encoder, [reading for subject in subjects for reading in subject.readings])
    renown = torch.tensor([subject.renown for subject in subjects])
    kinds, assigned = share_kinds(subject_vectors(subjects, read, types), renown)
    kind_of = assigned.tolist()
    senses = (
        (key, sense._replace(kind=kind_of[sense.kind])) for key, sense in senses_by_key(subjects)
    )
    return NameTable.build(senses, kinds)


def table_of_list(
    names: Sequence[tuple[str, str]], encoder: Encoder, reader: NameReader
) -> NameTable:
    """From names with their types, such as "airline" or "bank/insurer". A name may come twice."""
    labels = sorted({label for _, label in names})
    named = torch.stack(
        [reader.read_names(type_list.replace("_", " ").split("/")).sum(0) for type_list in labels]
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
