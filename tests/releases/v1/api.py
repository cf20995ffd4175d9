"""What docs/api.md listed at commit 2595f94."""

import inspect

NEEDED = inspect.Parameter.empty
READING = {"format": None, "encoding": "utf-8", "tag_names": None, "skip_bad": False}
TEXTS = {"seed": 0, "encoding": "utf-8"}
DEVICE = {"lang": "en", "gpu_id": -1}
MODELS = {"encoder": None, "name_model": None}
REFINE = {
    "labels": None,
    "parent": None,
    "texts": None,
    "max_mentions": 10000,
    "max_tokens": 60000,
    "mined_classes": 25,
    "shots": None,
    "exhaustive": False,
    "keep_labels": None,
    "threshold": None,
    "keep_examples": False,
    "use_names": True,
    "method": "fast",
    "epochs": None,
    "seed": 0,
    **MODELS,
    **READING,
}
EXPLORE = {"clusters": 12, "max_mentions": 3000, "report": None, **MODELS, **TEXTS}
SUGGEST = {"count": 100, "audit": False, "max_mentions": 3000, **TEXTS}
MINE = {"pair_threshold": 0.68, "method": "muco", "max_tokens": 60000, "encoder": None, **TEXTS}
ANNOTATE = {
    "text_field": "text",
    "entities_field": "entities",
    "processes": 1,
    "ray": None,
    "encoding": "utf-8",
    "precision": None,
    **DEVICE,
}

# The positional arguments in order, then the defaults.
FUNCTIONS = {
    "refine": ("nlp examples", {"examples": (), **REFINE}),
    "evaluate": ("nlp examples", {"report": None, **READING}),
    "explore": ("nlp texts", {"parents": (), **EXPLORE}),
    "suggest": ("nlp texts output", {"output": None, "examples": (), **SUGGEST}),
    "compare": ("nlp old texts", {"max_texts": 5000, **TEXTS}),
    "explain": ("nlp entity", {"count": 3}),
    "mine": ("nlp texts", {"classes": 20, **MINE}),
    "name_mined": ("nlp names", {}),
    "annotate": ("pipeline input output", ANNOTATE),
    "load": ("model", {"lang": "en", "precision": None}),
}
COMMANDS = {
    "refine": (
        "",
        REFINE | DEVICE | {"model": None, "examples": None, "dev": None, "output": "refined"},
    ),
    "evaluate": (
        "pipeline file",
        dict.fromkeys(["output", "report", "against", "precision"])
        | {"max_texts": 5000, **DEVICE, **READING},
    ),
    "explore": ("pipeline", {"texts": None, "parent": None, **EXPLORE, **DEVICE}),
    "suggest": (
        "pipeline",
        {"texts": None, "examples": None, "output": "suggestions.xlsx", **SUGGEST, **DEVICE},
    ),
    "explain": ("pipeline text", {"count": 3, **DEVICE}),
    "mine": (
        "pipeline",
        {"texts": None, "name": None, "output": None, "classes": 20, **MINE, **DEVICE},
    ),
    "annotate": ("pipeline input output", ANNOTATE),
    "convert": (
        "input output",
        dict.fromkeys(["dev_output", "dev_share", "label_map"])
        | {"lang": "en", "seed": 0, "coarse": False, **READING},
    ),
    "init-config": ("name output", {"lang": "en", "encoder": None}),
}
# From a function, through attributes, to an object and its attributes.
RESULTS = {
    "refine": "notes labels",
    "refine.labels": "parents found_by examples_used examples_lost name_only shares "
    "right_when_left_out",
    "evaluate": "fine coarse unscored notes calibration_error audit",
    "evaluate.fine": "precision recall micro_f1 macro_f1 per_label",
    "evaluate.coarse.per_label": "precision recall f1 support",
    "evaluate.audit": "accuracy precision recall",
    "evaluate.audit.accuracy": "value low high rows",
    "explore": "name size common typical",
    "mine.typical": "before text after",
    "suggest": "entity text guess score parent start drawn",
    "compare": "texts unchanged changes",
    "compare.changes": "old new size typical",
    "explain": "label score runners_up nearest",
    "explain.nearest": "label quote similarity",
    "annotate": "records resumed rejected rejected_file",
}
ENCODER = "spacy_c2f.TransformerEncoder.v1"
FACTORIES = {
    "c2f_coarse": {
        "model.@architectures": "spacy_c2f.EntityTagger.v1",
        "model.encoder.name": "google-bert/bert-base-cased",
        "loss.@losses": "spacy_c2f.PrototypeMargin.v1",
        "clusters": 50,
        "warmup_epochs": 0,
        "memory_mentions": 3000,
        "memory_prototypes": 400,
        "name_model": "auto",
        "seed": 0,
    },
    "c2f_refine": {
        "model.@architectures": ENCODER,
        "method": "fast",
        "upstream": "c2f_coarse",
        "keep_labels": False,
        "threshold": 0.0,
    },
    "c2f_miner": {
        "model.@architectures": ENCODER,
        "loss.@losses": "spacy_c2f.CosinePrototype.v1",
        "upstream": "c2f_coarse",
        "threshold": 0.0,
    },
}
EITHER_METHOD = {"label_file": None, "parent": None, "texts": None, "seed": 0}
INITIALIZE = {
    ("c2f_coarse", None): {"checkpoint": None},
    ("c2f_refine", "fast"): EITHER_METHOD
    | {"shots": None, "exhaustive": False, "use_names": True, "name_model": None},
    ("c2f_refine", "finetune"): EITHER_METHOD
    | {"coarse": None, "clusters": 50, "neighbours": 6, "votes": 3, "bootstrap_every": 10}
    | {"loss": ...},
    ("c2f_miner", None): {
        "base": None,
        "method": "muco",
        "classes": 5,
        "pair_threshold": None,
        "mapping_epochs": 3,
        "base_epochs": 10,
        "base_rate": 2e-5,
        "batch_tokens": 2000,
        "min_steps": 40,
        "seed": 0,
    },
}
REGISTERED = {
    "architectures EntityTagger": {"encoder": NEEDED},
    "architectures TransformerEncoder": {
        "name": None,
        "window": 128,
        "overlap": ...,
        "batch_pieces": 2048,
        "precision": ...,
        "trainable_layers": None,
        "cache_megabytes": 2000,
    },
    "losses PrototypeMargin": {"margin": 2.0, "weight": 0.2},
    "losses PrototypeMixture": {"mixture_weight": 1.0, "distance_weight": 1.0},
    "losses CosinePrototype": {},
    "readers Corpus": {"path": NEEDED, **READING},
    "batchers batch_by_length": {"words": NEEDED, "tokenizer": None},
    "schedules warmup_then_decay": dict.fromkeys(["rate", "steps"], NEEDED),
    "callbacks plan_steps": dict.fromkeys(["epochs", "min_steps", "evaluations"], NEEDED),
    "callbacks forget_text": {},
}
