"""A saved pipeline names a model's folder by a random alias, which only this machine can follow."""

import os
import secrets
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

_PREFIX = "folder:"


def is_alias(source: str) -> bool:
    return source.startswith(_PREFIX)


def is_absolute(path: str) -> bool:
    """Whether `path` is absolute on POSIX or on Windows, since a pipeline may come from either."""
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
        entries = (file for file in register.iterdir() if file.read_bytes() == os.fsencode(source))
        key = min((file.name for file in entries), default=key)
        if not (register / key).exists():
            (register / key).write_bytes(os.fsencode(source))
    return _PREFIX + key


def _register() -> Path:
    """The directory with a file for each alias, which holds the path of the model's folder."""
    from huggingface_hub import constants  # only models from a folder need this import

    return Path(constants.HF_ASSETS_CACHE) / "spacy_c2f" / "folders"
