"""Keeps torch from hanging in a forked process, such as a worker of `nlp.pipe(n_process=2)`."""

import os

import torch

_process = os.getpid()


def limit_threads_after_fork() -> None:
    """A fork has none of its parent's OpenMP threads, and torch would wait for them for ever."""
    global _process
    if _process != os.getpid():
        _process = os.getpid()
        torch.set_num_threads(1)
