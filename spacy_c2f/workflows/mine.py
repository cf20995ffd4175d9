"""Listing the undefined classes in a pipeline's O tokens, and naming them."""

import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch
from spacy.language import Language

from ..data.labels import clean_label
from ..data.texts import TextSource, sample_texts
from ..errors import C2FError
from ..evaluation.groups import Group, describe_group
from ..models.finder import Finder
from ..models.tagger import is_claimed
from ..pipeline.miner import Miner
from ..training.muco.fitting import fit_mined_classes
from ..training.muco.mining import Mining
from ..training.muco.tagged_text import MAX_TOKENS, TaggedText, first_tokens
from .components import changing, ensure_miner, settle

_MAX_TEXTS = 10_000


def mine(
    nlp: Language,
    texts: TextSource,
    *,
    classes: int | None = 20,
    pair_threshold: float = Mining.pair_threshold,
    method: str = "muco",
    max_tokens: int = MAX_TOKENS,
    encoder: str | os.PathLike[str] | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
) -> list[Group]:
    """Teach `nlp` to put undefined classes in `doc.spans["c2f_mined"]`, and describe them.

    If this raises, `nlp` is as it was.
    """
    if classes == 0:
        raise C2FError("Cannot mine 0 classes. Ask for at least 1.")
    mining = Mining(method, classes, pair_threshold, seed)
    source = None if encoder is None else os.fspath(encoder)
    with changing(nlp):
        miner = ensure_miner(nlp)
        with nlp.memory_zone():
            sample = sample_texts(texts, max(_MAX_TEXTS, max_tokens // 6), seed, encoding)
            records = first_tokens(nlp, sample, max_tokens)
            finders, used, text = fit_mined_classes(miner, records, mining, source)
            groups = _describe(finders[-1], text)
        miner.adopt(finders)
        settle(miner, used)
    return groups


def name_mined(nlp: Language, names: Mapping[str, str]) -> None:
    """Make mined classes real labels, as in `{"mined-3": "job_title"}`. Several may share one."""
    miners = [p for _, p in nlp.components if isinstance(p, Miner) and p.mining_finder]
    if not miners or (finder := miners[-1].mining_finder) is None:
        raise C2FError("The pipeline has no mined classes to name. Run mine with --texts first.")
    own = {finder.gives.get(name) for name in finder.mined}
    taken = {label for labels in nlp.pipe_labels.values() for label in labels} - own
    gives = dict(finder.gives)
    for name, label in names.items():
        gives[name] = clean_label(label)
        if name not in finder.mined:
            raise C2FError(
                f"There is no mined class '{name}'. Use {finder.mined[0]} to {finder.mined[-1]}."
            )
        if not gives[name] or gives[name] in taken:
            raise C2FError(
                f"{name} cannot be called '{label}', which is blank or a label that the pipeline "
                "has already. Choose another name."
            )
    named = replace(finder, gives=gives)
    miners[-1].adopt([named if other is finder else other for other in miners[-1].finders])


@torch.no_grad()
def _describe(finder: Finder, text: TaggedText) -> list[Group]:
    """The spans that the finder gives in the text, which are what the pipeline will give."""
    found: dict[str, list] = {name: [] for name in finder.mined}
    for doc, start in zip(text.table.docs, text.table.starts, strict=False):
        rows = slice(start, start + len(doc))
        odds = finder.network.probabilities(text.features.vectors[rows])
        claimed = np.array([is_claimed(token) for token in doc], dtype=bool)
        for span in finder.mined_spans((odds * text.features.visible[rows, None]).numpy(), claimed):
            found[span.label].append((span.score, doc[span.start : span.end]))
    return [
        describe_group(name, [span for _, span in sorted(own, key=lambda pair: -pair[0])])
        for name, own in found.items()
        if own
    ]
