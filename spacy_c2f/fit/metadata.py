"""Writes the name, description and scores in a refined pipeline's meta.json."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from spacy.language import Language

from ..model.folders import is_alias, saved_name
from ..pipeline.component import Component, find_all, prepare_for_saving
from ..training.summary import Summary
from .versions import BASE_KEY, identity, is_named, next_identity, set_identity

DEMO_KEY = "c2f_demo"
_CREDITS = ("description", "author", "email", "url")
_LICENCE_FILES = ("LICENSE", "LICENSES_SOURCES")
_OUR_NOTE = "Refined with spacy_c2f from "


class Measured(NamedTuple):
    """Scores for `performance`, and a sentence that says what they are."""

    scores: Mapping[str, float] = {}
    sentence: str = "No scores have been measured on this version."


def describe_refined(
    nlp: Language, summary: Summary | None = None, name: str | None = None
) -> None:
    """Call once after each change to the pipeline's answers. It raises the version.

    The base pipeline's credits move to `c2f_base`. What the user wrote after a fit stays.
    """
    meta: dict[str, Any] = nlp.meta
    meta.pop(DEMO_KEY, None)
    default_name, version = next_identity(meta)
    if BASE_KEY not in meta:
        _set_base_aside(nlp)
    set_identity(meta, name or default_name, version)
    opening = f"{meta[BASE_KEY]['name']} {meta[BASE_KEY]['version']}, refined with spacy_c2f."
    if not meta["description"] or meta["description"].startswith(opening):
        meta["description"] = opening + _listed_labels(nlp)
    state_scores(nlp, _cross_validated(summary) if summary else Measured())
    prepare_for_saving(nlp)


def rename_pipeline(nlp: Language, name: str) -> None:
    """Rename it. The version and the scores stay, unless they are still the base pipeline's."""
    if is_named(nlp.meta):
        nlp.meta.pop(DEMO_KEY, None)
        set_identity(nlp.meta, name, nlp.meta["version"])
    else:
        describe_refined(nlp, name=name)


def state_scores(nlp: Language, measured: Measured) -> None:
    """Replace all the scores, and our line in `notes`.

    `spacy info` prints neither `labels` nor `performance`, and the README of `spacy package`
    prints no key of ours. Both print `notes`. The line leaves out the pipeline's name and
    version, which `spacy package` may override.
    """
    meta: dict[str, Any] = nlp.meta
    base = meta[BASE_KEY]
    author = f" by {base['author']}" if base.get("author") else ""
    ours = f"{_OUR_NOTE}{base['name']} {base['version']}{author}.{_listed_labels(nlp)}"
    ours += f"{_listed_models(nlp)} {measured.sentence}"
    lines = str(meta.get("notes") or "").splitlines()
    users = "\n".join(line for line in lines if not line.startswith(_OUR_NOTE)).strip()
    meta["notes"] = "\n\n".join(filter(None, [users, " ".join(ours.split())]))
    meta["performance"] = dict(measured.scores)


def _set_base_aside(nlp: Language) -> None:
    meta: dict[str, Any] = nlp.meta
    meta[BASE_KEY] = identity(meta) | {key: meta.get(key, "") for key in _CREDITS}
    meta.update(dict.fromkeys(_CREDITS, ""))
    if notes := meta.pop("notes", None):
        meta[BASE_KEY]["notes"] = notes
    # These lie beside the base pipeline's files, and `to_disk` would leave them behind.
    files = (nlp.path / name for name in _LICENCE_FILES) if nlp.path else ()
    meta[BASE_KEY] |= {f.name: f.read_text("utf-8", "replace") for f in files if f.is_file()}


def _listed_labels(nlp: Language) -> str:
    pipes = find_all(nlp, Component)
    labels = sorted({label for pipe in pipes for label in (*pipe.tree.parents, *pipe.new_labels)})
    return f" Its fine labels: {', '.join(labels)}." if labels else ""


def _listed_models(nlp: Language) -> str:
    encoders = (pipe.own_encoder for pipe in find_all(nlp, Component))
    names = (
        saved_name(encoder.source) for encoder in encoders if encoder.is_loaded and encoder.source
    )
    shown = list(dict.fromkeys("one from a folder" if is_alias(name) else name for name in names))
    return f" Its encoder{'s' if shown[1:] else ''}: {', '.join(shown)}." if shown else ""


def _cross_validated(summary: Summary) -> Measured:
    counts = {
        label: (about.right_when_left_out, about.examples_used)
        for label, about in sorted(summary.labels.items())
        if about.examples_used and about.right_when_left_out is not None
    }
    if not counts:
        return Measured()
    right, used = map(sum, zip(*counts.values(), strict=True))
    listed = ", ".join(f"{label} {tally[0]} of {tally[1]}" for label, tally in counts.items())
    return Measured(
        {"c2f_cross_validation_accuracy": right / used},
        f"Cross-validation accuracy on the examples of its last fit, which is no test score: "
        f"{100 * right / used:.1f} ({listed}).",
    )
