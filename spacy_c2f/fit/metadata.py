"""What a refined pipeline says of itself in meta.json, and so in its package."""

from typing import Any

from spacy.language import Language

from ..pipeline.component import Component, find_all, prepare_for_saving

DEMO_KEY = "c2f_demo"
_KEY = "c2f_base"
_CREDITS = ("description", "author", "email", "url")
_LICENCE_FILES = ("LICENSE", "LICENSES_SOURCES")


def describe_refined(nlp: Language) -> None:
    """The base pipeline's credits move to `c2f_base`. What the user wrote after a fit stays."""
    meta: dict[str, Any] = nlp.meta
    meta.pop(DEMO_KEY, None)
    pipes = find_all(nlp, Component)
    labels = sorted({label for pipe in pipes for label in (*pipe.tree.parents, *pipe.new_labels)})
    if _KEY not in meta:
        base = {"name": f"{meta['lang']}_{meta['name']}", "version": meta["version"]}
        meta[_KEY] = base | {key: meta.get(key, "") for key in _CREDITS}
        meta.update(dict.fromkeys(_CREDITS, ""))
        # These lie beside the base pipeline's files, and `to_disk` would leave them behind.
        files = (nlp.path / name for name in _LICENCE_FILES) if nlp.path else ()
        meta[_KEY] |= {f.name: f.read_text("utf-8", "replace") for f in files if f.is_file()}
    opening = f"{meta[_KEY]['name']} {meta[_KEY]['version']}, refined with spacy_c2f."
    if not meta["description"] or meta["description"].startswith(opening):
        listed = f" Its fine labels: {', '.join(labels)}." if labels else ""
        meta["description"] = opening + listed
    if scores := meta.get("performance"):
        stale = ("ents_", "c2f_", "speed")
        meta["performance"] = {k: v for k, v in scores.items() if not k.startswith(stale)}
    prepare_for_saving(nlp)
