"""Which encoder and which name model a fit uses. Every fit, and `explore`, asks here."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from spacy.language import Language

from ..errors import C2FError, option
from ..model import type_model
from ..model.encoder import Encoder, EncoderSettings
from ..model.folders import located
from ..model.memory import Memory
from ..model.name_reader import NameReader
from ..model.published import ENGLISH_SENTENCES, MULTILINGUAL_SENTENCES
from ..pipeline.component import Component, find_all
from ..pipeline.roles import Follower
from .request import ModelName

_READERS: ContextVar[dict[str, NameReader]] = ContextVar("name readers")


def default_sentence_model(lang: str) -> str:
    return ENGLISH_SENTENCES if lang == "en" else MULTILINGUAL_SENTENCES


def default_type_model(lang: str) -> str:
    return type_model.ENGLISH if lang == "en" else type_model.MULTILINGUAL


def encoder_to_fit(pipe: Follower, asked: ModelName | None) -> Encoder:
    """A component that follows a recogniser must share its encoder."""
    if not (recognizer := pipe.recognizer):
        return choose_encoder(pipe.nlp, [pipe, pipe.lender or pipe], asked)
    if asked:
        raise C2FError(
            f"'{pipe.name}' shares the encoder of '{recognizer.name}'. Leave out "
            f"{option('encoder')}."
        )
    return recognizer.encoder


def choose_encoder(nlp: Language, pipes: Sequence[Component], asked: ModelName | None) -> Encoder:
    """The one `asked` for, else one that the `pipes` have loaded or configured, else the default.

    An encoder that has to be loaded takes the settings of the first pipe.
    """
    own = [pipe.own_encoder for pipe in pipes] or [Encoder(None, EncoderSettings())]
    source = located(os.fspath(asked)) if asked else None
    if loaded := [e for e in own if e.is_loaded and source in (None, e.source)]:
        return loaded[0]
    configured = next((encoder.source for encoder in own if encoder.source), None)
    return own[0].pretrained(source or configured or default_type_model(nlp.meta["lang"]), True)


def choose_name_reader(
    nlp: Language,
    asked: ModelName | None,
    memories: Sequence[Memory] | None = None,
    encoder: Encoder | None = None,
) -> NameReader:
    """The one `asked` for, else the first memory's, else a type model.

    The memories are by default the pipeline's, the last component's first. The type model is the
    `encoder` if that is one, else the default.
    """
    if memories is None:
        memories = [pipe.memory for pipe in find_all(nlp, Component)[::-1] if pipe.memory]
    remembered = memories[0].reader if memories else None
    source = asked or (remembered and remembered.source)
    if not source and encoder and encoder.source and type_model.is_type_model(encoder.source):
        source = encoder.source
    return load_name_reader(os.fspath(source or default_type_model(nlp.meta["lang"])))


def load_name_reader(source: str) -> NameReader:
    readers, source = _READERS.get({}), located(source)
    if source not in readers:
        readers[source] = NameReader(source)
    return readers[source]


@contextmanager
def sharing_name_readers() -> Iterator[None]:
    """In this block, each name model is loaded once."""
    token = _READERS.set({})
    try:
        yield
    finally:
        _READERS.reset(token)
