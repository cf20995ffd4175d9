"""The user's own files in a pipeline's folder, which must outlive the pipeline."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from spacy.util import load_config

from spacy_c2f.errors import C2FError

_OWN_ENTRIES = ("config.cfg", "meta.json", "tokenizer", "vocab")
_MANIFEST = "manifest.json"
# spaCy's components keep no list of their files, but give them these names.
_SPACY_FILES = ("cfg", "model", "moves", "patterns", "trees", "lookups.bin")


def carry_over(old: Path, new: Path) -> None:
    """Give the folder `new` everything in `old` that is no part of the pipeline saved there."""
    own = {*_OWN_ENTRIES, *_components(old)}
    for entry in old.iterdir():
        if entry.name in own:
            for file in _strangers(entry):
                if not os.path.lexists(target := new / file.relative_to(old)):
                    _link(file, target)
        elif os.path.lexists(new / entry.name):
            raise C2FError(
                f"{entry} is no part of the pipeline in {old}, and the new pipeline needs its "
                "name. Move it, or name another output."
            )
        else:
            _link(entry, new / entry.name)


def _components(folder: Path) -> list[str]:
    try:
        return list(load_config(folder / "config.cfg")["nlp"]["pipeline"])
    except Exception:  # whatever is wrong with the config, no folder is known to be a component's
        return []


def _strangers(folder: Path) -> Iterator[Path]:
    """The files in a component's folder that the component did not write."""
    try:
        listed = {_MANIFEST, *json.loads((folder / _MANIFEST).read_bytes())["crc32"]}
    except (OSError, ValueError, LookupError, TypeError):
        listed = set(_SPACY_FILES)
    for file in folder.rglob("*") if not folder.is_symlink() else ():
        if str(file.relative_to(folder)) not in listed and (file.is_symlink() or file.is_file()):
            yield file


def _link(source: Path, target: Path) -> None:
    """A hard link costs no space, and leaves the old folder whole until it is replaced."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        target.symlink_to(source.readlink())
    elif source.is_dir():
        target.mkdir()
        for entry in source.iterdir():
            _link(entry, target / entry.name)
        shutil.copystat(source, target)
    else:
        try:
            target.hardlink_to(source)
        except OSError:
            shutil.copy2(source, target)
