"""The user's own files in a pipeline's folder, which must outlive the pipeline."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from spacy.util import load_config, registry

from ..errors import C2FError
from ..saved.storage import listed_files

_OWN_ENTRIES = ("config.cfg", "meta.json", "tokenizer", "vocab")
# spaCy's vocabulary and components keep no list of what they write, but give it these names.
_VOCAB_NAMES = {"strings.json", "key2row", "vectors", "vectors.cfg", "lookups.bin"}
_PIPE_NAMES = {"cfg", "model", "moves", "trees", "kb", "patterns", "patterns.jsonl", "lookups"}
_SPACY_NAMES = _VOCAB_NAMES | _PIPE_NAMES


def carry_over(old: Path, new: Path) -> None:
    """Give the folder `new` everything in `old` that is no part of the pipeline saved there."""
    pipeline_entries = dict.fromkeys(_OWN_ENTRIES, True) | _components(old)
    for entry in old.iterdir():
        if entry.name in pipeline_entries:
            for file in _strangers(entry, pipeline_entries[entry.name]):
                if not os.path.lexists(target := new / file.relative_to(old)):
                    _link(file, target)
        elif os.path.lexists(new / entry.name):
            raise C2FError(
                f"{entry} is no part of the pipeline in {old}, and the new pipeline needs its "
                "name. Move it, or name another output."
            )
        else:
            _link(entry, new / entry.name)


def _components(folder: Path) -> dict[str, bool]:
    """For each component's name, whether the component is built into spaCy."""
    try:
        config = load_config(folder / "config.cfg")
        blocks = config.get("components", {})
        return {k: _is_spacys(blocks.get(k, {}).get("factory")) for k in config["nlp"]["pipeline"]}
    except Exception:  # whatever is wrong with the config, no folder is known to be a component's
        return {}


def _is_spacys(factory: str | None) -> bool:
    if not factory or not registry.has("factories", factory):
        return False
    return registry.get("factories", factory).__module__.startswith("spacy.")


def _strangers(folder: Path, is_spacys: bool) -> Iterator[Path]:
    """The files in a component's folder that the component did not write.

    Another package's component may write any file, so all that is in its folder counts as its own.
    """
    listed = _SPACY_NAMES if is_spacys else listed_files(folder)
    for file in folder.rglob("*") if listed and not folder.is_symlink() else ():
        is_listed = file.relative_to(folder).parts[0] in listed
        if not is_listed and (file.is_symlink() or file.is_file()):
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
