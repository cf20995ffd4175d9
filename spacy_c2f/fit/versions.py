"""The name and version of a refined pipeline, which keep its package apart from its base's."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from spacy.language import Language

from ..data.wording import quote
from ..errors import C2FError, option

BASE_KEY = "c2f_base"
# Set in the base's entry at the first naming. From then on, any name is the user's choice.
_NAMED = "named_apart"
_FIRST_VERSION, _UNNAMED = "1.0.0", "pipeline"
# `spacy package` needs a name that is valid for both a module and a distribution.
_NAME = re.compile(r"[A-Za-z](\w*[A-Za-z0-9])?", re.ASCII)


def check_name(nlp: Language, name: str | None) -> None:
    """Refuse a name that is unfit for the package. Call first, so that no fit is wasted."""
    if name is None:
        return
    meta = nlp.meta
    if not isinstance(name, str) or not _NAME.fullmatch(_bare(meta, name)):
        raise C2FError(
            f"{option('pipeline_name')} is {quote(name)}, which cannot name a package. Use ASCII "
            "letters, digits and inner underscores, with a letter first, as in travel_news."
        )
    base = meta.get(BASE_KEY, identity(meta))["name"]
    is_kept = _has_own_name(meta) and _bare(meta, name) == meta["name"]
    if _bare(meta, name).lower() == _bare(meta, base).lower() and not is_kept:
        raise C2FError(
            f"{option('pipeline_name')} is {quote(name)}, so this pipeline's package would replace "
            f"that of its base, {base}. Choose another name."
        )


def identity(meta: Mapping[str, Any]) -> dict[str, Any]:
    """The pipeline's name and version, as its package has them."""
    return {"name": f"{meta['lang']}_{meta['name']}", "version": meta["version"]}


def title(nlp: Language) -> str:
    return "{name} {version}".format_map(identity(nlp.meta))


def is_named(meta: Mapping[str, Any]) -> bool:
    return _NAMED in meta.get(BASE_KEY, ())


def next_identity(meta: Mapping[str, Any]) -> tuple[str, str]:
    """The name and version after one more change."""
    if _has_own_name(meta):
        return meta["name"], _raised(meta["version"])
    stem = re.sub(r"[^A-Za-z0-9]+", "_", _bare(meta, meta["name"])).strip("_")
    name = f"{stem}_c2f" if stem[:1].isalpha() else f"c2f_{stem or _UNNAMED}"
    is_bases = meta["version"] == meta.get(BASE_KEY, meta)["version"]
    return name, _FIRST_VERSION if is_bases else _raised(meta["version"])


def set_identity(meta: dict[str, Any], name: str, version: str) -> None:
    """Call once the base's entry is in `meta`."""
    meta.update(name=_bare(meta, name), version=version)
    meta[BASE_KEY] = meta[BASE_KEY] | {_NAMED: True}


@contextmanager
def one_version(nlp: Language) -> Iterator[None]:
    """However many changes the block makes, they raise the version once."""
    before, (_, version) = identity(nlp.meta), next_identity(nlp.meta)
    yield
    if identity(nlp.meta) != before:
        nlp.meta["version"] = version


def _has_own_name(meta: Mapping[str, Any]) -> bool:
    if BASE_KEY in meta:
        return is_named(meta) or identity(meta)["name"] != meta[BASE_KEY]["name"]
    # Our scores show that `spacy train` made it. That copies no name, so the user chose this one.
    is_trained = {"c2f_micro_f", "c2f_miner_micro_f"} & set(meta.get("performance") or ())
    return bool(is_trained) and meta["name"] != _UNNAMED


def _bare(meta: Mapping[str, Any], name: str) -> str:
    """The name without its language prefix.

    `spacy package` adds the prefix, and builds a broken wheel if the name has it already.
    """
    return re.sub(rf"^({re.escape(meta['lang'])}_)+", "", name)


def _raised(version: str) -> str:
    """The last number goes up, which gives a later version in any numbering."""
    raised, found = re.subn(r"\d+(?=\D*$)", lambda last: str(int(last[0]) + 1), str(version))
    return raised if found else f"{version}.1"
