"""Everything that a spaCy config can name.

spaCy imports this module for every pipeline in the environment, so the functions import what they
need when they are called.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from spacy.language import Language
from spacy.scorer import get_ner_prf
from spacy.util import registry
from thinc.api import Model

from .pipeline.extensions import NAMES, register_extensions

register_extensions()

_ENCODER = "spacy_c2f.TransformerEncoder.v1"
_EXTENSIONS = [f"span._.{name}" for name in NAMES]
_ENTITY_SCORES = {"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None}


@Language.factory(
    "c2f_coarse",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": {
            "@architectures": "spacy_c2f.EntityTagger.v1",
            "encoder": {"@architectures": _ENCODER, "name": "google-bert/bert-base-cased"},
        },
        "loss": {"@losses": "spacy_c2f.PrototypeMargin.v1"},
        "clusters": 50,
        "warmup_epochs": 0,
        "memory_mentions": 3000,
        "memory_prototypes": 400,
        "name_model": "auto",
        "seed": 0,
    },
    default_score_weights=_ENTITY_SCORES,
)
def make_coarse(
    nlp: Language,
    name: str,
    model: Any,
    loss: Callable | None,
    clusters: int,
    warmup_epochs: int,
    memory_mentions: int,
    memory_prototypes: int | None,
    name_model: str | None,
    seed: int,
) -> Any:
    from .pipeline.coarse import CoarseRecognizer

    settings = loss, clusters, warmup_epochs, memory_mentions, memory_prototypes, name_model, seed
    hooks = _hooks("papers.c2fner.coarse_stage:CoarseTrainer", *settings)
    return CoarseRecognizer(nlp, model, name, hooks._replace(scorer=get_ner_prf))


@Language.factory(
    "c2f_refine",
    requires=["doc.ents"],
    assigns=["doc.ents", "token.ent_type", *_EXTENSIONS],
    default_config={
        "model": {"@architectures": _ENCODER},
        "method": "fast",
        "upstream": "c2f_coarse",
        "keep_labels": False,
        "threshold": 0.0,
        "one_label_per_name": None,
        "spans_key": None,
        "together": None,
    },
    default_score_weights={"c2f_micro_f": 0.5, "c2f_macro_f": 0.5},
)
def make_refine(
    nlp: Language,
    name: str,
    model: Any,
    method: str,
    upstream: str,
    keep_labels: bool,
    threshold: float,
    one_label_per_name: bool | None,
    spans_key: str | None,
    together: list[str] | None,
) -> Any:
    from .model.tagger import EntityTagger
    from .pipeline.component import check_method, refuse_fast_settings
    from .pipeline.fine import FineRecognizer
    from .pipeline.refine import Refiner

    check_method(method)
    cfg = {"keep_labels": keep_labels, "threshold": threshold}
    fast = {"one_label_per_name": one_label_per_name, "spans_key": spans_key, "together": together}
    if method == "finetune":
        refuse_fast_settings(fast)
        hooks = _hooks("papers.c2fner.finetuning:FineTrainer")
        return FineRecognizer(nlp, EntityTagger(model), name, hooks, **cfg)
    hooks = _hooks("fit.splits.trainer:SplitTrainer")
    return Refiner(nlp, model, name, hooks, upstream=upstream, **cfg, **fast)


@Language.factory(
    "c2f_miner",
    assigns=["doc.ents", "doc.spans", "token.ent_iob", "token.ent_type", *_EXTENSIONS],
    default_config={
        "model": {"@architectures": _ENCODER},
        "loss": {"@losses": "spacy_c2f.CosinePrototype.v1"},
        "upstream": "c2f_coarse",
        "threshold": 0.0,
        "keep_labels": False,
        "overwrite_ents": False,
    },
    default_score_weights={"c2f_miner_micro_f": 0.0, "c2f_miner_macro_f": 1.0},
)
def make_miner(
    nlp: Language,
    name: str,
    model: Any,
    loss: Callable,
    upstream: str,
    threshold: float,
    keep_labels: bool,
    overwrite_ents: bool,
) -> Any:
    from .pipeline.miner import Miner

    hooks = _hooks("papers.muco.recipe:MinerTrainer", loss)
    cfg = {"threshold": threshold, "keep_labels": keep_labels, "overwrite_ents": overwrite_ents}
    return Miner(nlp, model, name, hooks, upstream=upstream, **cfg)


def _hooks(trainer: str, *settings: Any) -> Any:
    """A component's trainer and scorer, which are imported when they are first called."""
    from .pipeline.component import Hooks

    return Hooks(partial(_make_trainer, trainer, settings), _score)


def _make_trainer(trainer: str, settings: tuple, pipe: Any) -> Any:
    return resolve_name(f"{__package__}.{trainer}")(pipe, *settings)


def _score(*arguments: Any) -> dict[str, float]:
    from .tools.evaluate.scoring import score_examples

    return score_examples(*arguments)


@registry.architectures(_ENCODER)
def build_transformer_encoder(
    name: str | None = None,
    window: int = 128,
    overlap: int = 16,
    batch_pieces: int = 2048,
    precision: str = "fastest",
    trainable_layers: int | None = None,
    cache_megabytes: int = 2000,
    runtime: str = "auto",
) -> Model:
    from .model.encoder import Encoder, EncoderSettings

    settings = EncoderSettings(
        window, overlap, batch_pieces, precision, trainable_layers, cache_megabytes, runtime
    )
    return Encoder(name, settings)


@registry.architectures("spacy_c2f.EntityTagger.v1")
def build_entity_tagger(encoder: Any) -> Model:
    from .model.tagger import EntityTagger

    return EntityTagger(encoder)


@registry.losses("spacy_c2f.PrototypeMargin.v1")
def make_margin_loss(margin: float = 2.0, weight: float = 0.2) -> Callable:
    from .papers.c2fner.losses import prototype_margin_loss

    return partial(prototype_margin_loss, margin=margin, weight=weight)


@registry.losses("spacy_c2f.PrototypeMixture.v1")
def make_mixture_loss(mixture_weight: float = 1.0, distance_weight: float = 1.0) -> Callable:
    from .papers.c2fner.losses import fine_prototype_loss

    return partial(
        fine_prototype_loss, mixture_weight=mixture_weight, distance_weight=distance_weight
    )


@registry.losses("spacy_c2f.CosinePrototype.v1")
def make_prototype_loss() -> Callable:
    from .model.cosine import prototype_loss

    return prototype_loss


@registry.readers("spacy_c2f.Corpus.v1")
def make_corpus(
    path: Path | None,
    format: str | None = None,
    encoding: str = "utf-8",
    tag_names: list[str] | None = None,
    skip_bad: bool = False,
    whole_words: bool = False,
) -> Callable:
    from .data.annotations import ReadOptions
    from .data.corpus import read_corpus

    options = ReadOptions(format, encoding, tag_names, skip_bad, whole_words)
    return read_corpus(path, options)


@registry.batchers("spacy_c2f.batch_by_length.v1")
def make_batcher(words: int, tokenizer: str | None = None) -> Callable:
    from .training.schedule import batch_by_length

    return partial(batch_by_length, words=words, tokenizer=tokenizer)


@registry.schedules("spacy_c2f.warmup_then_decay.v1")
def make_schedule(rate: float, steps: int) -> Iterable[float]:
    from .training.schedule import warmup_then_decay

    return warmup_then_decay(rate, steps)


@registry.callbacks("spacy_c2f.plan_steps.v1")
def make_step_planner(epochs: float, min_steps: int, evaluations: int) -> Callable:
    from .training.schedule import plan_steps

    return partial(plan_steps, epochs=epochs, min_steps=min_steps, evaluations=evaluations)


@registry.callbacks("spacy_c2f.forget_text.v1")
def make_text_remover() -> Callable:
    from .training.privacy import without_seen_text

    return without_seen_text
