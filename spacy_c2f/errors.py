"""The one exception that the package raises on purpose, and how its messages name options."""

from collections.abc import Iterator
from contextlib import contextmanager

_in_command = False


class C2FError(ValueError):
    """Raised for bad input. The message names the cause and the remedy."""


def option(name: str, value: str | None = None) -> str:
    """The option as typed: `--max-tokens` in a command, `max_tokens` in Python or a config.

    Call it when the message is made, never in a module's constant.
    """
    if _in_command:
        flag = "--" + name.replace("_", "-")
        return f"{flag} {value}" if value else flag
    return f'`{name}="{value}"`' if value else f"`{name}`"


def in_command() -> bool:
    return _in_command


@contextmanager
def as_command(active: bool = True) -> Iterator[None]:
    """Spell options as flags in this block. A worker passes its parent's `in_command()`."""
    global _in_command
    before, _in_command = _in_command, active
    try:
        yield
    finally:
        _in_command = before
