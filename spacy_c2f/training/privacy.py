"""Keeps the examples' words and paths out of a pipeline that `spacy train` saves."""

import copy
from dataclasses import replace
from weakref import WeakKeyDictionary

import torch
from spacy.language import Language
from spacy.vocab import Vocab

from ..model.memory import ALONE, Memory, ModelIdentity, Prototypes
from ..model.type_model import is_type_model
from ..pipeline.component import prepare_for_saving

_CALLBACK = "spacy_c2f.forget_text.v1"
_STRINGS_BEFORE: WeakKeyDictionary[Language, list[str]] = WeakKeyDictionary()


def note_strings(nlp: Language) -> None:
    """Call before reading any example. Only the strings in the vocabulary now will be saved."""
    training = nlp.config["training"]
    training["before_to_disk"] = training.get("before_to_disk") or {"@callbacks": _CALLBACK}
    _STRINGS_BEFORE.setdefault(nlp, list(nlp.vocab.strings))


def without_seen_text(nlp: Language) -> Language:
    """A view of the pipeline, for saving, with no paths and no strings added since."""
    view = copy.copy(nlp)
    view._config, view._pipe_configs = copy.deepcopy((nlp.config, nlp._pipe_configs))
    prepare_for_saving(view)
    # A tagger finds its labels' strings in the vocabulary, and may have learned them later.
    labels = [label for pipe_labels in nlp.pipe_labels.values() for label in pipe_labels]
    view.vocab = Vocab(strings=[*_STRINGS_BEFORE.get(nlp, nlp.vocab.strings), *labels])
    view.vocab.lookups = nlp.vocab.lookups
    # A vocabulary takes over all the strings of the vectors that it is given.
    vectors = nlp.vocab.vectors
    vectors.strings = view.vocab.strings
    view.vocab.vectors = vectors
    vectors.strings = nlp.vocab.strings
    return view


def forget_in_memory(memory: Memory) -> Memory:
    read = {
        label: without_lone_names(prototypes, memory.reader)
        for label, prototypes in memory.prototypes.items()
    }
    return replace(memory, prototypes=read)


def without_lone_names(read: Prototypes, reader: ModelIdentity | None) -> Prototypes:
    """Zero the reading ALONE, which gives a name away. A type model's fits do not need it."""
    if not reader or not is_type_model(reader.source):
        return read
    return replace(read, readings=read.readings.index_fill(1, torch.tensor(ALONE), 0))
