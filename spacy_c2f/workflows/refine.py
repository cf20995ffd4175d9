"""Fitting fine labels."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language

from ..data.annotations import ReadOptions, Source, read_annotations
from ..data.scheme import LabelScheme, read_scheme
from ..data.texts import TextSource
from ..errors import C2FError
from ..evaluation.scoring import check_threshold
from ..pipeline.kept_examples import store_examples
from ..pipeline.refine import check_method
from ..training.muco.mining import Mining
from ..training.muco.new_labels import MINED_CLASSES, NewLabelSettings
from ..training.splits.fitting import FitRequest
from ..training.summary import Summary
from .components import configure, find_miner, find_refiner
from .fast import fit_fast
from .finetune import finetune


def refine(
    nlp: Language,
    examples: Source = (),
    *,
    labels: str | os.PathLike[str] | Mapping[str, Any] | LabelScheme | None = None,
    parent: str | None = None,
    texts: TextSource | None = None,
    max_mentions: int = FitRequest.max_mentions,
    max_tokens: int = FitRequest.max_tokens,
    mined_classes: int = MINED_CLASSES,
    shots: int | None = None,
    exhaustive: bool = False,
    keep_labels: bool | None = None,
    threshold: float | None = None,
    keep_examples: bool = False,
    use_names: bool = True,
    encoder: str | os.PathLike[str] | None = None,
    name_model: str | os.PathLike[str] | None = None,
    method: str = "fast",
    epochs: int | None = None,
    seed: int = 0,
    format: str | None = None,
    encoding: str = "utf-8",
    tag_names: Sequence[str] | None = None,
    skip_bad: bool = False,
) -> Summary:
    """Teach `nlp` finer labels, in place. If this raises, `nlp` is as it was.

    The options are those of `python -m spacy_c2f refine`. `keep_labels` and `threshold` stay as
    the component has them unless they are given.
    """
    check_method(method)
    if threshold is not None:
        check_threshold(threshold)
    if epochs is not None and method == "fast":
        raise C2FError("The fast method has no epochs. Drop --epochs, or use --method finetune.")
    settings = NewLabelSettings(Mining(classes=mined_classes, seed=seed))
    scheme = read_scheme(labels, encoding)
    # The zone takes the words of the user's texts out of the vocabulary again.
    with nlp.memory_zone():
        read = read_annotations(examples, nlp, ReadOptions(format, encoding, tag_names, skip_bad))
    request = FitRequest(
        examples=read.records,
        scheme=scheme,
        parent=parent,
        texts=texts,
        encoding=encoding,
        max_mentions=max_mentions,
        max_tokens=max_tokens,
        shots=shots,
        exhaustive=exhaustive,
        use_names=use_names,
        encoder=None if encoder is None else os.fspath(encoder),
        name_model=None if name_model is None else os.fspath(name_model),
        seed=seed,
    )
    if method == "fast":
        summary = fit_fast(nlp, request, settings)
        pipes = [find_refiner(nlp), find_miner(nlp)]
    else:
        tuned, summary = finetune(nlp, request, epochs)
        pipes = [tuned]
    for pipe in filter(None, pipes):
        for key, value in {"keep_labels": keep_labels, "threshold": threshold}.items():
            if value is not None and key in pipe.cfg:
                configure(nlp, pipe, key, value)
    refitted = {name for label, own in summary.labels.items() for name in (label, *own.parents)}
    store_examples(nlp, request.drawn_examples() if keep_examples else [], refitted)
    return replace(summary, notes=read.notes + summary.notes)
