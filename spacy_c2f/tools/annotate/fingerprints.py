"""Tells by their content whether an input or a pipeline is still the same, here or elsewhere."""

import hashlib
import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import spacy

from ...data.files import unreadable
from ...model.published import revision_of


def fingerprint_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from None


def fingerprint_pipeline(name: str) -> str:
    """A hash of what `load` opens under this name, and of the spaCy and spacy_c2f versions."""
    if not Path(name, "config.cfg").is_file() and name in spacy.util.get_installed_models():
        content: object = [list(_files(path)) for path in _package_paths(name)]
    else:
        content = list(_files(Path(name))) if Path(name).exists() else _hub_commit(name)
    described = json.dumps([content, *map(spacy.util.get_package_version, ("spacy", "spacy_c2f"))])
    return hashlib.sha256(described.encode()).hexdigest()


def _files(path: Path, name: str = "", above: tuple[Path, ...] = ()) -> Iterator[tuple[str, str]]:
    """Each file's name and fingerprint, through links too, without hidden files and caches."""
    if path.is_file():
        yield name, fingerprint_file(path)
    elif path.is_dir() and path.resolve() not in above:
        for child in sorted(path.glob("[!.]*"), key=lambda child: child.name):
            if child.name != "__pycache__":
                yield from _files(child, f"{name}/{child.name}", (*above, path.resolve()))


def _package_paths(name: str) -> list[Path]:
    spec = find_spec(name)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return [Path(place) for place in places if place]


def _hub_commit(name: str) -> str | None:
    """The model's commit hash. None if there is no such model, which `load` will explain."""
    from transformers.utils import cached_file  # slow, and a saved pipeline does without

    try:
        config = cached_file(name, "config.json", revision=revision_of(name))
    except (OSError, ValueError):
        return None
    # Hugging Face keeps each commit's files in a folder of that name.
    return Path(config).parent.name if config else None
