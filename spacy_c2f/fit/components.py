"""Adding c2f_refine and c2f_miner to a pipeline, and undoing that if a fit fails."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from spacy.language import Language

from ..model.encoder import Encoder
from ..model.finder import Finder
from ..pipeline.component import attach, find_all, find_last
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from ..pipeline.roles import Recognizer


def find_miner(nlp: Language) -> Miner | None:
    """The last c2f_miner that `spacy train` has not trained."""
    return next((miner for miner in find_all(nlp, Miner)[::-1] if not miner.is_trained), None)


def ensure_refiner(nlp: Language) -> Refiner:
    config: dict[str, Any] = {}
    if upstream := find_last(nlp, Recognizer, enabled=True):
        config = {"upstream": upstream.name, "keep_labels": upstream.cfg.get("keep_labels", False)}
    if (miner := find_miner(nlp)) and miner.cfg["keep_labels"]:
        config["keep_labels"] = True
    return find_last(nlp, Refiner) or _add(nlp, "c2f_refine", config)


def ensure_miner(nlp: Language) -> Miner:
    """It goes before c2f_refine, which can then split its labels."""
    refiner = find_last(nlp, Refiner)
    lender = find_last(nlp, Recognizer, enabled=True) or refiner
    config: dict[str, Any] = {"upstream": lender.name} if lender else {}
    config["keep_labels"] = any(p.cfg.get("keep_labels") for p in (lender, refiner) if p)
    return find_miner(nlp) or _add(nlp, "c2f_miner", config, refiner)


def _add(nlp: Language, factory: str, config: dict[str, Any], before: Any = None) -> Any:
    name = f"{factory}_fast" if factory in nlp.component_names else factory
    return nlp.add_pipe(factory, name, config=config, before=before and before.name)


def update_miner(miner: Miner, finders: Sequence[Finder], encoder: Encoder) -> None:
    """The miner keeps the `encoder` of its finders, unless another component has an equal one."""
    miner.adopt(finders)
    if miner.recognizer and miner.recognizer.encoder is encoder:
        return
    refiner = find_last(miner.nlp, Refiner)
    if refiner and refiner.model.is_loaded and refiner.model.fingerprint == encoder.fingerprint:
        miner.model = Encoder(None, encoder.settings)
        miner.configure("upstream", refiner.name)
    else:
        miner.model = encoder


@contextmanager
def changing(nlp: Language) -> Iterator[None]:
    """If the block raises, remove the components that it added, and restore the others."""
    attach(nlp)
    names, score_weights = set(nlp.component_names), nlp.config["training"]["score_weights"]
    miner = find_miner(nlp)
    state = miner and (miner.finders, miner.terms, miner.head, miner.search, miner.model)
    upstream = miner and miner.cfg["upstream"]
    keys = {refiner: refiner.cfg["spans_key"] for refiner in find_all(nlp, Refiner)}
    try:
        yield
    except BaseException:
        for name in set(nlp.component_names) - names:
            nlp.remove_pipe(name)
        nlp.config["training"]["score_weights"] = score_weights
        for refiner, key in keys.items():
            refiner.configure("spans_key", key)
        if miner and state:
            miner.finders, miner.terms, miner.head, miner.search, miner.model = state
            miner.configure("upstream", upstream)
        raise
