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
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from ..pipeline.roles import Follower, Recognizer
from .request import ModelName

_SHARED: ContextVar[tuple[dict[str, NameReader], list[Encoder]]] = ContextVar("name readers")


def default_sentence_model(lang: str) -> str:
    return ENGLISH_SENTENCES if lang == "en" else MULTILINGUAL_SENTENCES


def default_type_model(lang: str) -> str:
    return type_model.ENGLISH if lang == "en" else type_model.MULTILINGUAL


def encoder_to_fit(pipe: Follower, asked: ModelName | None) -> Encoder:
    """The encoder for scoring tokens. After a recogniser, it is always that one's encoder."""
    if not (recognizer := pipe.recognizer):
        return choose_encoder(pipe.nlp, [pipe, pipe.lender or pipe], asked)
    if asked:
        raise C2FError(
            f"'{pipe.name}' shares the encoder of '{recognizer.name}'. Leave out "
            f"{option('encoder')}."
        )
    return recognizer.encoder


def named_recognizer(nlp: Language, asked: ModelName | None) -> Recognizer | None:
    """The component that `asked` names, whose encoder is then shared."""
    return next((pipe for pipe in find_all(nlp, Recognizer) if pipe.name == asked), None)


def encoder_for_splits(
    refiner: Refiner, asked: ModelName | None, name_model: ModelName | None
) -> Encoder:
    """The encoder for a fit's splits: by default the type model, or that of earlier splits."""
    nlp, recognizer = refiner.nlp, refiner.recognizer
    if named := named_recognizer(nlp, asked):
        return named.encoder
    if recognizer and not asked and not refiner.own_encoder.source:
        asked = _name_source(nlp, name_model, _memories(nlp))
        # A plain sentence model would cost a second pass, and gain nothing.
        if refiner.splits or not type_model.is_type_model(located(asked)):
            return recognizer.encoder
    lender = None if recognizer else refiner.lender
    miners = find_all(nlp, Miner) if asked else []
    return choose_encoder(nlp, [refiner, lender or refiner, *miners], asked)


def choose_encoder(nlp: Language, pipes: Sequence[Component], asked: ModelName | None) -> Encoder:
    """The one `asked` for, else one that the `pipes` have loaded or configured, else the default.

    An encoder that has to be loaded takes the settings of the first pipe.
    """
    encoders = [pipe.own_encoder for pipe in pipes] or [Encoder(None, EncoderSettings())]
    source = located(os.fspath(asked)) if asked else None
    if loaded := [e for e in encoders if e.is_loaded and source in (None, e.source)]:
        return loaded[0]
    configured = next((encoder.source for encoder in encoders if encoder.source), None)
    return encoders[0].pretrained(
        source or configured or default_type_model(nlp.meta["lang"]), True
    )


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
    source = _name_source(nlp, asked, _memories(nlp) if memories is None else memories, encoder)
    return load_name_reader(source, encoder if encoder and _is_frozen(nlp, encoder) else None)


def _memories(nlp: Language) -> list[Memory]:
    return [pipe.memory for pipe in find_all(nlp, Component)[::-1] if pipe.memory]


def _name_source(
    nlp: Language,
    asked: ModelName | None,
    memories: Sequence[Memory],
    encoder: Encoder | None = None,
) -> str:
    remembered = memories[0].reader if memories else None
    source = asked or (remembered and remembered.source)
    if not source and encoder and encoder.source and type_model.is_type_model(encoder.source):
        source = encoder.source
    return os.fspath(source or default_type_model(nlp.meta["lang"]))


def _is_frozen(nlp: Language, encoder: Encoder) -> bool:
    """Whether it still has the weights that its source names."""
    trained = [*find_all(nlp, Recognizer), *(m for m in find_all(nlp, Miner) if m.is_trained)]
    return encoder.is_loaded and all(pipe.own_encoder is not encoder for pipe in trained)


def load_name_reader(source: str, frozen: Encoder | None = None) -> NameReader:
    """It takes its weights from a `frozen` encoder of that source, if there is one."""
    readers, encoders = _SHARED.get(({}, []))
    source = located(source)
    if source not in readers:
        loaded = (
            encoder for encoder in (frozen, *encoders) if encoder and encoder.source == source
        )
        readers[source] = NameReader(source, next(loaded, None))
    return readers[source]


@contextmanager
def sharing_name_readers(nlp: Language) -> Iterator[None]:
    """In this block each name model is loaded once, from the pipeline if that has it."""
    encoders = (pipe.own_encoder for pipe in find_all(nlp, Follower))
    token = _SHARED.set(({}, [encoder for encoder in encoders if _is_frozen(nlp, encoder)]))
    try:
        yield
    finally:
        _SHARED.reset(token)
