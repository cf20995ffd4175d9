"""Listing the undefined classes in a pipeline's O tokens, and naming them."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import torch
from spacy.language import Language

from ..data.labels import check_spellings, clean_label
from ..data.texts import TextSource, sample_texts
from ..errors import C2FError
from ..fit.components import changing, ensure_miner, update_miner
from ..fit.metadata import describe_refined
from ..model.finder import Finder
from ..model.tagger import claimed_tokens
from ..papers.muco.fitting import fit_mined_classes
from ..papers.muco.mining import Mining
from ..papers.muco.tagged_text import TaggedText, first_tokens
from ..pipeline.component import find_all
from ..pipeline.miner import Miner
from ..training.request import Request
from .groups import Group, describe_group

_MAX_TEXTS = 10_000


def mine(
    nlp: Language,
    texts: TextSource,
    *,
    classes: int | None = 20,
    pair_threshold: float = Mining.pair_threshold,
    method: str = "muco",
    max_tokens: int = Request.max_tokens,
    encoder: str | os.PathLike[str] | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
) -> list[Group]:
    """Find classes among the words outside every entity, and return a description of each.

    From then on `nlp` puts them in `doc.spans["c2f_mined"]`. If this raises, `nlp` is as it was.

    Args:
        nlp: A pipeline that sets doc.ents.
        texts: Unlabelled text, in any form that `refine` takes.
        classes: The most classes to find. With None, `pair_threshold` decides how many.
        pair_threshold: The probability that a word needs to join a class.
        method: "muco" or "kmeans".
        max_tokens: Read this many tokens of the texts.
        encoder, seed, encoding: As for `refine`.
    """
    if classes == 0:
        raise C2FError("Cannot mine 0 classes. Ask for at least 1.")
    mining = Mining(method, classes, pair_threshold, seed)
    with changing(nlp):
        miner = ensure_miner(nlp)
        with nlp.memory_zone():
            sample = sample_texts(texts, max(_MAX_TEXTS, max_tokens // 6), seed, encoding)
            records = first_tokens(nlp, sample, max_tokens)
            finders, used, text = fit_mined_classes(miner, records, mining, encoder)
            groups = _describe(finders[-1], text)
        update_miner(miner, finders, used)
    describe_refined(nlp)
    return groups


def name_mined(nlp: Language, names: Mapping[str, str]) -> None:
    """Turn mined classes into entity labels.

    Args:
        nlp: A pipeline that `mine` has run on.
        names: Each class's label, as in `{"mined-3": "job_title"}`. Classes may share a label.
    """
    miners = [miner for miner in find_all(nlp, Miner) if miner.mining_finder]
    if not miners or (finder := miners[-1].mining_finder) is None:
        raise C2FError("The pipeline has no mined classes to name. Run mine on some text first.")
    check_names(nlp, names, finder.mined, {finder.gives.get(class_id) for class_id in finder.mined})
    named = replace(finder, gives=finder.gives | {k: clean_label(v) for k, v in names.items()})
    miners[-1].adopt([named if other is finder else other for other in miners[-1].finders])
    describe_refined(nlp)


def check_names(
    nlp: Language, names: Mapping[str, str], classes: Sequence[str], reusable: Collection = ()
) -> None:
    """Refuse a class that is not among the `classes`, and a label that is taken or blank."""
    taken = {label for labels in nlp.pipe_labels.values() for label in labels} - set(reusable)
    for class_id, label in names.items():
        if class_id not in classes:
            raise C2FError(
                f"There is no mined class '{class_id}'. Use {classes[0]} to {classes[-1]}."
            )
        if clean_label(label) in {"", *taken}:
            raise C2FError(
                f"{class_id} cannot be called '{label}', which is blank or a label that the "
                "pipeline has already. Choose another name."
            )
    check_spellings(((clean_label(label), class_id) for class_id, label in names.items()), taken)


@torch.no_grad()
def _describe(finder: Finder, text: TaggedText) -> list[Group]:
    """The spans that the finder gives in the text, which are what the pipeline will give."""
    found: dict[str, list] = {class_id: [] for class_id in finder.mined}
    for doc, start in zip(text.table.docs, text.table.starts, strict=False):
        rows = slice(start, start + len(doc))
        odds = finder.network.probabilities(text.features.vectors[rows])
        claimed = claimed_tokens(doc)
        for span in finder.mined_spans((odds * text.features.visible[rows, None]).numpy(), claimed):
            found[span.label].append((span.score, doc[span.start : span.end]))
    return [
        describe_group(class_id, [span for _, span in sorted(scored, key=lambda pair: -pair[0])])
        for class_id, scored in found.items()
        if scored
    ]
