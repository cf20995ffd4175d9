"""A worker on Ray, which gives up a text that has killed it several times.

Ray restarts a dead worker and hands it the same chunk again, without telling it so. The workers
therefore note each attempt in an actor that outlives them.
"""

import json
import os
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import ray
from spacy.language import Language

from ...errors import C2FError, as_command, option
from .tagging import PLAIN_TEXT, Answer, Chunk, PipelineSource, tag_chunk

TRIES = 3


@ray.remote(num_cpus=0)
class Attempts:
    """For each piece of work, counts the attempts that began and never ended."""

    def __init__(self) -> None:
        self._unfinished: Counter[Hashable] = Counter()

    def begin(self, work: Hashable) -> int:
        self._unfinished[work] += 1
        return self._unfinished[work] - 1

    def end(self, work: Hashable) -> None:
        self._unfinished[work] -= 1
        if not self._unfinished[work]:
            del self._unfinished[work]


class Worker:
    def __init__(self, source: PipelineSource, attempts: Any) -> None:
        self._source, self._attempts = source, attempts

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        number = int(row["number"])
        try:
            with as_command(self._source.in_command):
                result = json.dumps(self._tag(number, json.loads(row["json"])))
        except C2FError as error:
            # Raised here, the message would reach the user under pages of Ray's traceback.
            result = json.dumps(str(error))
        except SystemExit:
            # Ray does not restart a worker that ends in good order.
            os._exit(1)
        return {"number": number, "json": result}

    @cached_property
    def _nlp(self) -> Language:
        with self._vital_attempt("load the pipeline"):
            return self._source.open()

    def _tag(self, number: int, chunk: Chunk) -> list[Answer]:
        nlp = self._nlp
        with self._attempt(number) as deaths:
            if not deaths:
                return tag_chunk(nlp, chunk)
            # If this kills the worker too, the fault is the pipeline's, and no text is to blame.
            with self._vital_attempt("tag a plain sentence"):
                tag_chunk(nlp, [PLAIN_TEXT])
            return [self._tag_alone((number, index), text) for index, text in enumerate(chunk)]

    def _tag_alone(self, place: tuple[int, int], text: str | None) -> Answer:
        with self._attempt(place) as deaths:
            if deaths < TRIES:
                return tag_chunk(self._nlp, [text])[0]
        return (
            f"killed its worker {deaths} times, perhaps for lack of memory. Check its text, or "
            "split it."
        )

    @contextmanager
    def _vital_attempt(self, work: str) -> Iterator[None]:
        """Attempt work that the run cannot do without. A restarted worker keeps its id."""
        with self._attempt((ray.get_runtime_context().get_actor_id(), work)) as deaths:
            if deaths >= TRIES:
                raise C2FError(
                    f"A worker on Ray died {deaths} times as it tried to {work}, perhaps for lack "
                    f"of memory. Run again, with fewer {option('processes')}, to go on."
                )
            yield

    @contextmanager
    def _attempt(self, work: Hashable) -> Iterator[int]:
        """Yields how many workers have died at this work."""
        deaths = ray.get(self._attempts.begin.remote(work))
        try:
            yield deaths
        except Exception:
            # Not `finally`, since SystemExit must count as the worker's death.
            ray.get(self._attempts.end.remote(work))
            raise
        ray.get(self._attempts.end.remote(work))
