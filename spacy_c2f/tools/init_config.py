"""Writing training configs."""

import json
import os
from pathlib import Path

from spacy.language import DEFAULT_CONFIG_PATH
from spacy.util import load_config
from thinc.api import Config

from ..errors import C2FError
from ..model.published import ENGLISH_BERT, MULTILINGUAL_BERT
from ..pipeline.loading import blank
from ..training.model_choice import default_sentence_model
from .output import staged_file

_TEMPLATES = Path(__file__).parent / "templates"


def init_config(
    name: str, output: str | os.PathLike[str], *, lang: str = "en", encoder: str | None = None
) -> None:
    """Write the config `name`, for a language and an encoder."""
    names = sorted(template.stem for template in _TEMPLATES.glob("*.cfg"))
    if name not in names:
        raise C2FError(f"There is no config '{name}'. Use one of: {', '.join(names)}.")
    blank(lang)
    template = (_TEMPLATES / f"{name}.cfg").read_text(encoding="utf-8")
    if encoder and "@ENCODER@" not in template:
        raise C2FError(f"The {name} config takes its encoder from its model. Leave out --encoder.")
    if name == "coarse-small":
        encoder = encoder or default_sentence_model(lang)
    encoder = encoder or (ENGLISH_BERT if lang == "en" else MULTILINGUAL_BERT)
    # A dollar sign would start a config variable.
    text = template.replace("@LANG@", json.dumps(lang))
    text = text.replace("@ENCODER@", json.dumps(encoder).replace("$", "$$"))
    with staged_file(output) as staged:
        staged.write_text(_with_defaults(text), encoding="utf-8")


def _with_defaults(text: str) -> str:
    """`spacy debug` wants every setting spelt out, where `spacy train` fills them in."""
    config = Config().from_str(text, interpolate=False)
    defaults = load_config(DEFAULT_CONFIG_PATH, interpolate=True)
    for section in ("nlp", "training", "initialize"):
        missing = (pair for pair in defaults[section].items() if pair[0] not in config[section])
        lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in missing)
        start = text.index(f"\n[{section}]\n")
        end = text.index("\n\n", start + 1) + 1
        text = f"{text[:end]}# spaCy's defaults:\n{lines}{text[end:]}"
    return text
