"""The `span._.c2f_*` extensions, which hold only for the label they were set on.

spaCy keys a span's extensions by its offsets alone. They would outlive a ruler that relabels the
span, and two spans with the same offsets would share them. So the span's label is kept beside the
values. Those set last are under spaCy's usual keys, where `Doc.to_json` finds them.
"""

from functools import partial
from typing import Any

from spacy.tokens import Span

NAMES = ("c2f_coarse", "c2f_fine", "c2f_score", "c2f_path", "c2f_labels", "c2f_scores")
_OWNER = "c2f_label"


def register_extensions() -> None:
    for name in NAMES:
        Span.set_extension(name, getter=partial(_get, name), setter=partial(_set, name), force=True)


def relabel(entity: Span, label: str) -> None:
    """Change the label of one of `doc.ents`."""
    entity.label_ = label
    # Token by token, so that boundaries, ids and links cannot move.
    for token in entity:
        token.ent_type_ = label


def _get(name: str, span: Span) -> Any:
    data, label = span.doc.user_data, span.label_
    if label and (owner := data.get(_key(_OWNER, span))) != label:
        if owner is not None:
            return data.get(_key(f"{name}:{label}", span))
        # `Doc.from_json` restores the values without their label.
        coarse, fine = (data.get(_key(extension, span)) for extension in NAMES[:2])
        if coarse and label not in (coarse, fine):
            return None
    return data.get(_key(name, span))


def _set(name: str, span: Span, value: Any) -> None:
    data, label = span.doc.user_data, span.label_
    if label and (owner := data.get(_key(_OWNER, span))) != label:
        data[_key(_OWNER, span)] = label
        for extension in NAMES if owner is not None else ():
            data[_key(f"{extension}:{owner}", span)] = data.get(_key(extension, span))
            data[_key(extension, span)] = data.pop(_key(f"{extension}:{label}", span), None)
    # JSON turns a tuple into a list.
    data[_key(name, span)] = tuple(value) if isinstance(value, list) else value


def _key(name: str, span: Span) -> Any:
    """In spaCy's own form, so that `Span.as_doc` and `Doc.from_docs` move the offsets."""
    return "._.", name, span.start_char, span.end_char
