"""The label file: each fine label's parents, description and share."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import C2FError, option
from .files import read_lines
from .labels import check_spellings, clean_label
from .wording import quote, suggest
from .yaml_files import parse_yaml


@dataclass(frozen=True)
class LabelSpec:
    """What the user says of a label. `parents` is None if unsaid."""

    parents: tuple[str, ...] | None = None
    description: str | None = None
    share: float | None = None
    names: str | tuple[object, ...] = ()
    """Its known names as they were written, or the path of a file of them."""
    outside: bool | None = None
    """Whether it is also given where the pipeline finds no entity. None if unsaid."""

    @property
    def is_new(self) -> bool:
        return bool(self.outside) or self.parents == ()


@dataclass(frozen=True)
class LabelScheme:
    """The fine labels, and the parents that their children cover."""

    labels: Mapping[str, LabelSpec] = field(default_factory=dict)
    exhaustive: tuple[str, ...] = ()

    def check_spellings(self, marked: Iterable[str], pipeline: Collection[str]) -> None:
        """Refuse a label that the label file, the examples and the pipeline spell differently."""
        listed = [(label, "the label file") for label in self.labels]
        check_spellings([*listed, *((label, "the examples") for label in sorted(marked))], pipeline)


def read_scheme(
    source: str | os.PathLike[str] | Mapping[str, Any] | LabelScheme | None,
    encoding: str = "utf-8",
) -> LabelScheme:
    """Read a YAML or JSON label file, or a mapping of the same shape."""
    if isinstance(source, LabelScheme):
        return source
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        origin, content = str(source), parse_yaml(path, "".join(read_lines(path, encoding)))
    else:
        origin, content = "The label scheme", source
    if content is None:
        return LabelScheme()
    if not isinstance(content, Mapping):
        raise C2FError(
            f"{origin} holds {quote(content)}. Start with a line 'labels:' and indent the labels "
            "below it."
        )
    _check_keys(content, ("labels", "exhaustive"), origin, "Labels go, indented, under 'labels:'.")
    labels: dict[str, LabelSpec] = {}
    for key, value in _iter_labels(content.get("labels"), origin):
        label = _name(key, f"{origin}, labels")
        if label in labels:
            raise C2FError(f"{origin}: the label {quote(label)} is listed twice. Keep one.")
        labels[label] = _spec(value, f"{origin}, label {quote(label)}")
    check_spellings((label, origin) for label in labels)
    _check_total_shares(labels, origin)
    return LabelScheme(labels, _exhaustive(content.get("exhaustive"), f"{origin}, exhaustive"))


def _iter_labels(labels: object, origin: str) -> Iterator[tuple[object, object]]:
    if isinstance(labels, Mapping):
        yield from labels.items()
    elif isinstance(labels, list | tuple):
        for item in labels:
            yield from item.items() if isinstance(item, Mapping) else [(item, None)]
    elif labels is not None:
        raise C2FError(
            f"{origin}: 'labels' is {quote(labels)}. Write a list, such as [airline, bank], or put "
            "each label on its own line with a colon after it."
        )


def _spec(value: object, place: str) -> LabelSpec:
    if value is None or isinstance(value, LabelSpec):
        return value or LabelSpec()
    if not isinstance(value, Mapping):
        raise C2FError(
            f"{place}: {quote(value)} needs a key. Write {{parents: [ORG]}} or "
            "{description: some words}."
        )
    hint = "Check the indentation, and put quotes around a description that holds a comma."
    _check_keys(value, ("parents", "description", "share", "names", "outside"), place, hint)
    parents, description, share = value.get("parents"), value.get("description"), value.get("share")
    if description is not None and not isinstance(description, str):
        raise C2FError(f"{place}: the description {quote(description)} is not text. Quote it.")
    parents = None if parents is None else _names(parents, f"{place}, parents")
    return LabelSpec(
        parents=parents,
        description=" ".join((description or "").split()) or None,
        share=None if share is None else _share(share, place),
        names=_known_names(value.get("names"), place),
        outside=_outside(value.get("outside"), parents, place),
    )


def _outside(value: object, parents: tuple[str, ...] | None, place: str) -> bool | None:
    if value is None:
        return None
    is_outside = {"true": True, "yes": True, "false": False, "no": False}.get(str(value).lower())
    if is_outside is None:
        raise C2FError(f"{place}: `outside` is {quote(value)}. Write true or false.")
    if parents == () and not is_outside:
        raise C2FError(
            f"{place}: with `parents: []` and `outside: false`, it could be given nowhere. "
            "Remove one of the two."
        )
    return is_outside


def _known_names(value: object, place: str) -> str | tuple[object, ...]:
    if isinstance(value, str | os.PathLike):
        return str(value)
    if value is not None and not isinstance(value, list | tuple | set):
        raise C2FError(f"{place}: the names are {quote(value)}. Give a list, or a file's path.")
    return tuple(value or ())


def _check_keys(mapping: Mapping[Any, Any], known: tuple[str, ...], place: str, hint: str) -> None:
    for key in mapping:
        if key not in known:
            raise C2FError(
                f"{place}: unknown key {quote(key)}. The keys are {', '.join(known)}."
                + (suggest(str(key), known) or f" {hint}")
            )


def _name(value: object, place: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int) or not clean_label(str(value)):
        raise C2FError(f"{place}: {quote(value)} is not a label. Write its name as text.")
    return clean_label(str(value))


def _names(value: object, place: str) -> tuple[str, ...]:
    if isinstance(value, str) and "," in value:
        raise C2FError(f"{place}: {quote(value)} is not a list. Write [{value}].")
    items = value if isinstance(value, list | tuple) else [value]
    return tuple(dict.fromkeys(_name(item, place) for item in items))


def _exhaustive(value: object, place: str) -> tuple[str, ...]:
    if isinstance(value, bool) or value in ("true", "false", "True", "False", "yes", "no"):
        raise C2FError(
            f"{place} is {quote(value)}. List the parents that their children cover, such as "
            f"[PERSON], or pass {option('exhaustive')} for all of them."
        )
    return () if value is None else _names(value, place)


def _share(value: object, place: str) -> float:
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = 0.0
    if not 0 < share < 1:
        raise C2FError(
            f"{place}: the share {quote(value)} is not a number between 0 and 1, both excluded. "
            "Write 0.3 for 30% of the parent's mentions."
        )
    return share


def _check_total_shares(labels: Mapping[str, LabelSpec], origin: str) -> None:
    totals: defaultdict[str, float] = defaultdict(float)
    for spec in labels.values():
        if spec.share and spec.parents and len(spec.parents) == 1:
            totals[spec.parents[0]] += spec.share
    for parent, total in totals.items():
        if total > 1.05:  # shares are rough, and rounded ones may pass 1 a little
            raise C2FError(
                f"{origin}: the shares of the children of {quote(parent)} add up to {total:.2f}. "
                "Lower them to a total of at most 1."
            )
