"""Keeps the examples' words out of a pipeline that `spacy train` saves."""

import copy
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.vocab import Vocab

_STRINGS_BEFORE: WeakKeyDictionary[Language, list[str]] = WeakKeyDictionary()


def note_strings(nlp: Language) -> None:
    """Call before reading any example. Only the strings in the vocabulary now will be saved."""
    _STRINGS_BEFORE.setdefault(nlp, list(nlp.vocab.strings))


def without_seen_text(nlp: Language) -> Language:
    """A view of the pipeline, for saving, whose vocabulary has no strings added since."""
    view = copy.copy(nlp)
    view.vocab = Vocab(strings=_STRINGS_BEFORE.get(nlp, list(nlp.vocab.strings)))
    view.vocab.lookups = nlp.vocab.lookups
    # A vocabulary takes over all the strings of the vectors that it is given.
    vectors = nlp.vocab.vectors
    vectors.strings = view.vocab.strings
    view.vocab.vectors = vectors
    vectors.strings = nlp.vocab.strings
    return view
