"""The one exception that the package raises on purpose, and how its messages name options.

Messages are written with command-line flags, and the commands print them as they are. The public
functions and `spacy train` go through `naming_keywords`, so their users read keywords.
"""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

# Quoted text is the user's own, and a flag with a dot is a config override for `spacy train`.
_QUOTED = r"""(?<!\w)(?:'.*?'|".*?")(?!\w)"""
_FLAG = r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?![.-]?\w)"
_VALUE = r" (fast|finetune|auto|local|cp1252|utf-16)\b"
_OPTION = re.compile(f"{_QUOTED}|{_FLAG}(?:{_VALUE})?")


class C2FError(ValueError):
    """Raised for bad input. The message names the cause and the remedy."""


def with_keywords(message: str) -> str:
    """`--max-tokens` becomes `max_tokens`, and `--method fast` becomes `method="fast"`."""

    def keyword(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        name = match[1].replace("-", "_")
        return f'`{name}="{match[2]}"`' if match[2] else f"`{name}`"

    return _OPTION.sub(keyword, message)


def naming_keywords(function: Callable) -> Callable:
    """Wrap `function` so that its errors, and its result's `notes`, name keywords."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        try:
            result = function(*arguments, **keywords)
        except C2FError as error:
            error.args = (with_keywords(str(error)),)
            raise
        if notes := getattr(result, "notes", None):
            notes[:] = map(with_keywords, notes)
        return result

    return call
