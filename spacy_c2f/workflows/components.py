"""Finding our components in a pipeline, adding them, and undoing that."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from spacy.language import Language

from ..models.encoder import Encoder
from ..pipeline.miner import Miner
from ..pipeline.recognizer import Recognizer
from ..pipeline.refine import Refiner


def find_refiner(nlp: Language) -> Refiner | None:
    """The pipeline's last c2f_refine with the fast method, under any name."""
    return next((pipe for _, pipe in nlp.components[::-1] if isinstance(pipe, Refiner)), None)


def find_miner(nlp: Language) -> Miner | None:
    """The last c2f_miner that `spacy train` has not trained."""
    miners = (pipe for _, pipe in nlp.components[::-1] if isinstance(pipe, Miner))
    return next((miner for miner in miners if not miner.is_trained), None)


def ensure_refiner(nlp: Language) -> Refiner:
    if refiner := find_refiner(nlp):
        return refiner
    config: dict[str, Any] = {}
    if upstream := _last_recognizer(nlp):
        config = {"upstream": upstream.name, "keep_labels": upstream.cfg.get("keep_labels", False)}
    return _add(nlp, "c2f_refine", config)


def ensure_miner(nlp: Language) -> Miner:
    """It goes before c2f_refine, which can then split its labels."""
    if miner := find_miner(nlp):
        return miner
    refiner = find_refiner(nlp)
    lender = _last_recognizer(nlp) or refiner
    return _add(nlp, "c2f_miner", {"upstream": lender.name} if lender else {}, refiner)


def _last_recognizer(nlp: Language) -> Recognizer | None:
    return next((pipe for _, pipe in nlp.pipeline[::-1] if isinstance(pipe, Recognizer)), None)


def _add(nlp: Language, factory: str, config: dict[str, Any], before: Any = None) -> Any:
    name = f"{factory}_fast" if factory in nlp.component_names else factory
    return nlp.add_pipe(factory, name, config=config, before=before and before.name)


def configure(nlp: Language, pipe: Any, key: str, value: object) -> None:
    """The pipeline's config is what gets saved, and what spacy.load can override."""
    pipe.cfg[key] = nlp.get_pipe_config(pipe.name)[key] = value


def settle(miner: Miner, encoder: Encoder) -> None:
    """Let the miner share its `encoder` if another component has an equal one, or else own it."""
    if isinstance(miner.lender, Recognizer):
        return
    refiner = find_refiner(miner.nlp)
    if refiner and refiner.model.is_loaded and refiner.model.fingerprint == encoder.fingerprint:
        miner.model = encoder.emptied()
        configure(miner.nlp, miner, "upstream", refiner.name)
    else:
        miner.model = encoder


@contextmanager
def changing(nlp: Language) -> Iterator[None]:
    """If the block raises, components that it added go, and the miner is as it was."""
    names, score_weights = set(nlp.component_names), nlp.config["training"]["score_weights"]
    miner = find_miner(nlp)
    state = miner and (miner.finders, miner.model, miner.cfg["upstream"])
    try:
        yield
    except BaseException:
        for name in set(nlp.component_names) - names:
            nlp.remove_pipe(name)
        nlp.config["training"]["score_weights"] = score_weights
        if miner and state:
            miner.finders, miner.model, upstream = state
            configure(nlp, miner, "upstream", upstream)
        raise
