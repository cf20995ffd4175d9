"""Shields our use of torch from the host program: from its forks, and from its settings."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

_process = os.getpid()
_lock = threading.Lock()
# The host's default dtype, once for each of our calls that runs with float32 in its place.
_host_dtypes: list[torch.dtype] = []


def limit_threads_after_fork() -> None:
    """A fork has none of its parent's OpenMP threads, and torch would wait for them for ever."""
    global _process, _lock
    if _process != os.getpid():
        _process, _lock = os.getpid(), threading.Lock()
        torch.set_num_threads(1)


@contextmanager
def torch_defaults() -> Iterator[None]:
    """In this block, torch has the settings that it starts with. Also works as a decorator."""
    limit_threads_after_fork()
    with ExitStack() as stack:
        stack.enter_context(_float32_by_default())
        # This also turns gradients on, which a fit needs.
        stack.enter_context(torch.inference_mode(False))
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        yield


@contextmanager
def _float32_by_default() -> Iterator[None]:
    """All threads share the default dtype, so only the last call to end puts the host's back."""
    with _lock:
        host = _host_dtypes[0] if _host_dtypes else torch.get_default_dtype()
        if is_changed := host != torch.float32:
            _host_dtypes.append(host)
            torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        if is_changed:
            with _lock:
                _host_dtypes.pop()
                if not _host_dtypes:
                    torch.set_default_dtype(host)
