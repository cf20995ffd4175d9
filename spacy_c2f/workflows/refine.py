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
from ..pipeline.fitting import FitRequest
from ..pipeline.recognizer import Recognizer
from ..pipeline.refine import Refiner, check_method
from ..pipeline.scoring import check_threshold
from ..pipeline.summary import Summary
from .finetune import finetune


def refine(
    nlp: Language,
    examples: Source = (),
    *,
    labels: str | os.PathLike[str] | Mapping[str, Any] | LabelScheme | None = None,
    parent: str | None = None,
    texts: TextSource | None = None,
    max_mentions: int = FitRequest.max_mentions,
    shots: int | None = None,
    exhaustive: bool = False,
    keep_labels: bool | None = None,
    threshold: float | None = None,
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
        shots=shots,
        exhaustive=exhaustive,
        use_names=use_names,
        encoder=None if encoder is None else os.fspath(encoder),
        name_model=None if name_model is None else os.fspath(name_model),
        seed=seed,
    )
    pipe, summary = _fit_fast(nlp, request) if method == "fast" else finetune(nlp, request, epochs)
    for key, value in {"keep_labels": keep_labels, "threshold": threshold}.items():
        if value is not None:
            # The pipeline's config is what gets saved, and what spacy.load can override.
            pipe.cfg[key] = nlp.get_pipe_config(pipe.name)[key] = value
    return replace(summary, notes=read.notes + summary.notes)


def _fit_fast(nlp: Language, request: FitRequest) -> tuple[Refiner, Summary]:
    refiner = find_refiner(nlp)
    is_new, score_weights = refiner is None, nlp.config["training"]["score_weights"]
    refiner = refiner or _add_refiner(nlp)
    try:
        with nlp.memory_zone():
            learned, summary = refiner.learn(nlp, request)
    except BaseException:
        if is_new:
            nlp.remove_pipe(refiner.name)
            nlp.config["training"]["score_weights"] = score_weights
        raise
    refiner.adopt(learned)
    return refiner, summary


def find_refiner(nlp: Language) -> Refiner | None:
    """The pipeline's last c2f_refine with the fast method, under any name."""
    return next((pipe for _, pipe in nlp.components[::-1] if isinstance(pipe, Refiner)), None)


def _add_refiner(nlp: Language) -> Any:
    upstream = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, Recognizer)]
    config: dict[str, Any] = {}
    if upstream:
        keep_labels = upstream[-1].cfg.get("keep_labels", False)
        config = {"upstream": upstream[-1].name, "keep_labels": keep_labels}
    name = "c2f_refine_fast" if "c2f_refine" in nlp.component_names else "c2f_refine"
    return nlp.add_pipe("c2f_refine", name, config=config)
