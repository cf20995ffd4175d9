"""Opening a model by name or folder."""

import os
import re
from pathlib import Path
from traceback import walk_tb
from typing import Any

import spacy
from spacy.language import Language

from ..errors import C2FError, option
from ..model.runtimes.choice import check_choice
from .component import Component, find_all, prepare_for_saving

_SPACY_MODEL_NAME = re.compile(r"[a-z]{2,3}_(core|ent)_[a-z]+_[a-z]+")


def load(
    model: str | os.PathLike[str],
    *,
    lang: str = "en",
    precision: str | None = None,
    runtime: str | None = None,
) -> Language:
    """Open a spaCy pipeline, or wrap a Hugging Face token-classification checkpoint as one.

    Args:
        model: Its name or folder.
        lang: The tokenizer's language, for a checkpoint. A spaCy pipeline has its own.
        precision: "fastest", "auto", "float32", "bfloat16" or "int8". By default, the pipeline's.
        runtime: "auto", or "transformers" to run the encoder as Hugging Face wrote it.
    """
    changes = {
        k: v for k, v in {"precision": precision, "runtime": runtime}.items() if v is not None
    }
    check_choice(changes.get("precision", "auto"), changes.get("runtime", "auto"))
    nlp = _open(os.fspath(model), lang, runtime or "auto")
    if changes and not find_all(nlp, Component):
        raise C2FError(
            f"{os.fspath(model)} has no component of spacy_c2f, so the {' and '.join(changes)} "
            "cannot be set. Leave it out."
        )
    for pipe in find_all(nlp, Component):
        pipe.own_encoder.configure(**changes)
        config = nlp.get_pipe_config(pipe.name)["model"]
        config.get("encoder", config).update(changes)
    return nlp


def _open(name: str, lang: str, runtime: str) -> Language:
    if (Path(name) / "config.cfg").is_file():
        return _load_pipeline(Path(name))
    if name in spacy.util.get_installed_models():
        return _load_pipeline(name)
    if _SPACY_MODEL_NAME.fullmatch(name):
        raise C2FError(f"{name} is not installed. Run: python -m spacy download {name}")
    if (Path(name) / "model-best").is_dir():
        raise C2FError(f"{name} is the output of a training run. Give {Path(name, 'model-best')}.")
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise C2FError(
            f"{name} is neither a spaCy pipeline nor a Hugging Face checkpoint. "
            "Give the folder that holds config.cfg or config.json."
        )
    nlp = blank(lang)
    encoder = {"model": {"encoder": {"name": name, "runtime": runtime}}}
    coarse: Any = nlp.add_pipe("c2f_coarse", config=encoder)
    coarse.model.start_from_checkpoint(name)
    prepare_for_saving(nlp)
    return nlp


def _load_pipeline(name: str | Path) -> Language:
    try:
        return spacy.load(name)
    except (C2FError, ImportError, MemoryError):
        raise
    except Exception as error:  # each of spaCy's files fails in its own way, and names no path
        frames = (frame.f_locals for frame, _ in walk_tb(error.__traceback__))
        paths = [
            value for variables in frames for value in variables.values() if isinstance(value, Path)
        ]
        inside = [path for path in paths if path.is_relative_to(name) and path.exists()]
        place = inside[-1] if inside else name  # the last path that spaCy used
        raise C2FError(
            f"Cannot load {place}. If it is damaged, copy or install the pipeline again. spaCy "
            f"says: {type(error).__name__}: {error}"
        ) from error


def blank(lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError as error:
        raise C2FError(
            f"Cannot make a tokenizer for {option('lang')} {lang}. Give a spaCy language code, "
            f"such as en, or xx for any language. spaCy says: {error}"
        ) from None


def use_gpu(gpu_id: int) -> None:
    """Call before loading. -1 keeps the CPU."""
    if gpu_id >= 0:
        try:
            spacy.require_gpu(gpu_id)
        except ValueError as error:
            raise C2FError(
                f"Cannot use GPU {gpu_id}: {error}. Leave out {option('gpu_id')}."
            ) from None
