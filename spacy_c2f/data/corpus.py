"""Annotation files as a corpus for `spacy train`."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator

from spacy.language import Language
from spacy.training import Example

from ..errors import C2FError
from .annotations import Annotations, ReadOptions, read_annotations
from .docs import make_example

logger = logging.getLogger("spacy_c2f")


def read_corpus(
    path: str | os.PathLike[str] | None,
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
) -> Callable[[Language], Iterable[Example]]:
    """A corpus that reads its file on first use, and gives fresh Examples on every call."""
    if path is None:
        raise C2FError(
            "A corpus has no path. Set it under [paths] in the config, or pass "
            "--paths.train FILE and --paths.dev FILE."
        )
    annotations: Annotations | None = None

    def corpus(nlp: Language) -> Iterator[Example]:
        nonlocal annotations
        if annotations is None:
            annotations = read_annotations(path, nlp, options)
            for note in annotations.notes:
                logger.warning(note)
        return (make_example(nlp, record) for record in annotations.records)

    return corpus
