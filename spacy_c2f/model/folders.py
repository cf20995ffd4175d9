"""A saved pipeline names a model's folder by a random alias, which only this machine can follow."""

import os
import secrets
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

_PREFIX = "folder:"


def is_alias(source: str) -> bool:
    return source.startswith(_PREFIX)


def is_absolute(path: str) -> bool:
    """On any system, since the pipeline may come from another."""
    return PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute()


def located(source: str) -> str:
    """A model's name, or its folder in a form that holds in any working directory."""
    if is_alias(source):
        with suppress(OSError):
            return os.fsdecode((_register() / Path(source.removeprefix(_PREFIX)).name).read_bytes())
    return os.path.abspath(source) if os.path.isdir(source) else source


def saved_name(source: str) -> str:
    """A model's name, or its folder's alias. A folder has the same alias at every save."""
    if is_alias(source) or not is_absolute(source := located(source)):
        return source
    key = secrets.token_hex(8)
    # Without a register, the pipeline still tags, and a later fit asks for the folder.
    with suppress(OSError):
        (register := _register()).mkdir(parents=True, exist_ok=True)
        entries = (own for own in register.iterdir() if own.read_bytes() == os.fsencode(source))
        key = min((own.name for own in entries), default=key)
        if not (register / key).exists():
            (register / key).write_bytes(os.fsencode(source))
    return _PREFIX + key


def _register() -> Path:
    """It has a file for each alias, which holds the folder's path."""
    from huggingface_hub import constants  # tagging with a model that has a name does without

    return Path(constants.HF_ASSETS_CACHE) / "spacy_c2f" / "folders"
