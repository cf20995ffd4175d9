"""Runs a tagger in a separate process, to measure its memory and start-up alone."""

import multiprocessing
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Tagger = Callable[[Sequence[str], int], object]
"""Takes texts and a batch size."""

_tagger: list[Tagger] = []


def new_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


class Worker:
    def __init__(self, opener: Callable[..., Tagger], *arguments: Any) -> None:
        start = time.perf_counter()
        self._process = new_process()
        self._process.submit(_open, opener, arguments).result()
        self.seconds(["Lufthansa borrowed from Barclays."], 1)
        self.start_seconds = time.perf_counter() - start
        """From starting Python to the first answer."""

    def seconds(self, texts: Sequence[str], batch_size: int) -> float:
        return self._process.submit(_time, texts, batch_size).result()

    def close(self) -> float:
        """Return the peak memory in gigabytes."""
        with self._process:
            return self._process.submit(peak_gigabytes).result()


def peak_gigabytes() -> float:
    """This process's peak memory, from /proc. `getrusage` would count the parent's peak too."""
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e9


def _open(opener: Callable[..., Tagger], arguments: Sequence[Any]) -> None:
    _tagger.append(opener(*arguments))


def _time(texts: Sequence[str], batch_size: int) -> float:
    start = time.perf_counter()
    _tagger[0](texts, batch_size)
    return time.perf_counter() - start
