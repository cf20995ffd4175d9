"""Adding c2f_refine and c2f_miner to a pipeline, and undoing that if a fit fails."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from spacy.language import Language

from ..model.encoder import Encoder
from ..model.finder import Finder
from ..pipeline.component import Component, attach, find_all, find_last
from ..pipeline.kept_examples import META_KEY
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from ..pipeline.roles import Follower, Recognizer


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
    """Find or add c2f_miner. It goes before c2f_refine, which can then split its labels."""
    refiner = find_last(nlp, Refiner)
    lender = find_last(nlp, Recognizer, enabled=True) or refiner
    config: dict[str, Any] = {"upstream": lender.name} if lender else {}
    config["keep_labels"] = any(p.cfg.get("keep_labels") for p in (lender, refiner) if p)
    return find_miner(nlp) or _add(nlp, "c2f_miner", config, refiner)


def _add(nlp: Language, factory: str, config: dict[str, Any], before: Any = None) -> Any:
    name = f"{factory}_fast" if factory in nlp.component_names else factory
    return nlp.add_pipe(factory, name, config=config, before=before and before.name)


def update_miner(miner: Miner, finders: Sequence[Finder], encoder: Encoder) -> None:
    """Give the miner its `finders`, and their `encoder` unless it can share an equal one."""
    miner.adopt(finders)
    if miner.recognizer and miner.recognizer.encoder is encoder:
        return
    refiner = find_last(miner.nlp, Refiner)
    if refiner and refiner.model.is_loaded and refiner.model.fingerprint == encoder.fingerprint:
        miner.model = Encoder(None, encoder.settings)
        miner.configure("upstream", refiner.name)
    else:
        miner.model = encoder


def remove_idle(nlp: Language, pipes: Iterable[Component]) -> None:
    """Remove the `pipes` that a correction has left with no label."""
    for pipe in pipes:
        if isinstance(pipe, Miner):
            pipe.adopt_terms([finder for finder in pipe.terms if finder.labels], pipe.head)
        if pipe.is_idle or (isinstance(pipe, Refiner) and not pipe.splits):
            for borrower in (other for other in find_all(nlp, Follower) if other.lender is pipe):
                borrower.model = pipe.model
            nlp.remove_pipe(pipe.name)


@contextmanager
def changing(nlp: Language) -> Iterator[None]:
    """If the block raises, remove the components that it added, and restore the others."""
    attach(nlp)
    names, score_weights = set(nlp.component_names), nlp.config["training"]["score_weights"]
    states = {pipe: (dict(vars(pipe)), dict(pipe.cfg)) for pipe in find_all(nlp, Follower)}
    kept = nlp.meta.get(META_KEY)
    try:
        yield
    except BaseException:
        for name in set(nlp.component_names) - names:
            nlp.remove_pipe(name)
        nlp.config["training"]["score_weights"] = score_weights
        for pipe, (state, settings) in states.items():
            pipe.__dict__ = state
            for key in (key for key in settings if settings[key] != pipe.cfg[key]):
                pipe.configure(key, settings[key])
        nlp.meta.update({META_KEY: kept} if kept else {})
        raise
