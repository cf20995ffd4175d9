"""Takes the paths of the user's machine out of the config that a pipeline saves."""

import os
import re
from typing import Any

from spacy.language import Language

from ..model.folders import is_absolute, saved_name

_TRAINING_SECTIONS = ("corpora", "initialize", "training", "pretraining")
_MODEL_KEYS = ("name", "name_model")
_VARIABLE = re.compile(r"\$\{paths[.:](\w+)\}")


def hide_model_folders(settings: dict[str, Any]) -> None:
    """In the settings of one of our components, replace each folder by its alias."""
    for key, value in settings.items():
        if isinstance(value, dict):
            hide_model_folders(value)
        elif key in _MODEL_KEYS and isinstance(value, str) and "${" not in value:
            settings[key] = saved_name(value)


def hide_paths(nlp: Language) -> None:
    """Remove the config's paths, except those that another package's component needs to load."""
    config = nlp.config
    # The keys of [paths] that our components use, and those that others or the tokenizer use.
    ours, theirs = set[str](), set(_VARIABLE.findall(str(config["nlp"])))
    for name in nlp.component_names:
        settings = nlp.get_pipe_config(name)
        is_ours = nlp.get_pipe_meta(name).factory.startswith("c2f_")
        (ours if is_ours else theirs).update(_VARIABLE.findall(str(settings)))
        if is_ours:
            hide_model_folders(settings)
    paths = config.get("paths", {})
    for key in paths.keys() - theirs:
        is_model = key in ours and isinstance(paths[key], str)
        paths[key] = saved_name(paths[key]) if is_model else None
    for section in _TRAINING_SECTIONS:
        _blank_paths(config.get(section, {}))


def _blank_paths(section: dict[str, Any]) -> None:
    for key, value in section.items():
        if isinstance(value, dict):
            _blank_paths(value)
        elif any(map(_is_path, value if isinstance(value, list) else [value])):
            section[key] = None


def _is_path(value: object) -> bool:
    """A lone word that is also a folder's name, such as `muco`, is more likely a setting."""
    if not isinstance(value, str):
        return isinstance(value, os.PathLike)
    is_here = os.path.isfile(value) or (os.path.isdir(value) and not value.isidentifier())
    return is_here or is_absolute(value)
