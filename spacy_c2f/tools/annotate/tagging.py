"""Runs a pipeline over chunks of texts, here or in worker processes."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

import torch
from spacy.language import Language
from spacy.tokens import Doc, Span

from ...data.docs import make_doc
from ...data.records import Record
from ...errors import C2FError, as_command, in_command, option
from ...pipeline.loading import load, use_gpu
from .fingerprints import fingerprint_pipeline

Chunk: TypeAlias = list[str | None]
Answer: TypeAlias = list[dict[str, Any]] | str | None
"""A text's entities, or what went wrong, or None where there was no text."""
PLAIN_TEXT = "A plain sentence."


@dataclass(frozen=True)
class PipelineSource:
    name: str
    lang: str
    precision: str | None
    gpu_id: int
    fingerprint: str
    """The pipeline's hash when the run began. A worker may load it later, or on another machine."""
    in_command: bool = field(default_factory=in_command)
    """Whether a command started the run, so that a worker's messages name flags too."""

    def open(self) -> Language:
        use_gpu(self.gpu_id)
        nlp = load(self.name, lang=self.lang, precision=self.precision)
        self.check_unchanged()
        return nlp

    def check_unchanged(self) -> None:
        if fingerprint_pipeline(self.name) != self.fingerprint:
            raise C2FError(
                f"{self.name} changed during the run, or differs between machines. Give every "
                "machine the same pipeline and the same releases of spaCy and spacy_c2f, and run "
                "again."
            )


def tag_chunks(
    source: PipelineSource, chunks: Iterable[Chunk], processes: int
) -> Generator[list[Answer], None, None]:
    """Yield each chunk's answers in order. Only a few chunks are read ahead."""
    if processes == 1:
        nlp = source.open()
        yield from (tag_chunk(nlp, chunk) for chunk in chunks)
        return
    threads = max(torch.get_num_threads() // processes, 1)
    # A forked worker could use neither several threads nor a GPU.
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start, (threads,))
    pending: deque[Future] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_tag_in_worker, source, chunk))
            if len(pending) > 2 * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise C2FError(
            "A worker process died, perhaps for lack of memory. Run again, with fewer "
            f"{option('processes')}, to go on. In a script, call annotate under "
            '`if __name__ == "__main__":`.'
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(threads: int) -> None:
    def follow_parent() -> None:
        parent: Any = multiprocessing.parent_process()
        parent.join()
        os._exit(1)

    torch.set_num_threads(threads)
    # The pool leaves its workers waiting for ever if their parent is killed.
    threading.Thread(target=follow_parent, daemon=True).start()


_open_once = cache(PipelineSource.open)


def _tag_in_worker(source: PipelineSource, chunk: Chunk) -> list[Answer]:
    with as_command(source.in_command):
        return tag_chunk(_open_once(source), chunk)


def tag_chunk(nlp: Language, chunk: Chunk) -> list[Answer]:
    texts = [text for text in chunk if text is not None]
    answers = iter(_tag_what_it_can(nlp, texts))
    return [None if text is None else next(answers) for text in chunk]


def _tag_what_it_can(nlp: Language, texts: list[str]) -> list[Answer]:
    """Halves a batch that fails, until the texts to blame stand alone."""
    try:
        return _tag(nlp, texts)
    except (C2FError, MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:
        # If this fails too, the fault is the pipeline's, and the run must stop.
        _tag(nlp, [PLAIN_TEXT])
        if len(texts) == 1:
            return [f"made the pipeline fail ({type(error).__name__}: {error}). Check its text."]
    half = len(texts) // 2
    return _tag_what_it_can(nlp, texts[:half]) + _tag_what_it_can(nlp, texts[half:])


def _tag(nlp: Language, texts: list[str]) -> list[Answer]:
    # Outside a memory zone, the vocabulary would keep every word of the corpus.
    with nlp.memory_zone():
        docs = nlp.pipe(_tokenised(nlp, text) for text in texts)
        return [[_described(entity) for entity in doc.ents] for doc in docs]


def _tokenised(nlp: Language, text: str) -> Doc:
    """Some tokenizers change spaces, which would shift the offsets."""
    doc = nlp.make_doc(text)
    return doc if doc.text == text else make_doc(nlp, Record(text))


def _described(entity: Span) -> dict[str, Any]:
    fine = entity._.c2f_fine
    return {
        "start": entity.start_char,
        "end": entity.end_char,
        "text": entity.text,
        "label": entity.label_,
        "coarse": entity._.c2f_coarse if fine else entity.label_,
        "fine": fine,
        "score": entity._.c2f_score,
        "kb_id": entity.kb_id_ or None,
    }
