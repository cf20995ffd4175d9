"""Opens our pipelines and the peers. Each imports only what a program that uses it would."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .workers import Tagger


def ours(pipeline: str, precision: str | None) -> Tagger:
    from spacy_c2f import load

    return _piped(load(pipeline, precision=precision))


def spacy_ner(pipeline: str) -> Tagger:
    """Only `ner`, and any transformer. In spaCy's small models, `ner` has its own tok2vec."""
    import spacy

    unused = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]
    return _piped(spacy.load(pipeline, exclude=unused))


def hugging_face(model: str) -> Tagger:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    pipeline = transformers.pipeline(
        "token-classification", model, aggregation_strategy="simple", stride=32, device="cpu"
    )

    def tag(texts: Sequence[str], batch_size: int) -> None:
        # It pads each batch as it comes, so sorting gives it its best speed.
        pipeline(sorted(texts, key=len), batch_size=batch_size)

    return tag


def save_stock(encoder: str, labels: Sequence[str], folder: Path) -> None:
    """What `spacy init config -p ner --gpu` sets up. It is not trained, as only its time counts."""
    from spacy.cli.init_config import init_config
    from spacy.util import load_model_from_config

    config = init_config(lang="en", pipeline=["ner"], gpu=True)
    config["components"]["transformer"]["model"]["name"] = encoder
    nlp = load_model_from_config(config, auto_fill=True)
    recognizer: Any = nlp.get_pipe("ner")
    for label in labels:
        recognizer.add_label(label)
    nlp.initialize()
    nlp.to_disk(folder)


def _piped(nlp: Any) -> Tagger:
    def tag(texts: Sequence[str], batch_size: int) -> None:
        for doc in nlp.pipe(texts, batch_size=batch_size):
            doc.ents  # noqa: B018 - building the spans is part of the work

    return tag
