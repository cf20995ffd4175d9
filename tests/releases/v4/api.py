"""What docs/api.md listed at commit cc0f8a3, beyond what it listed in the first release."""

from tests.releases.v1.api import NEEDED

WORDS = {"whole_words": False}
NAME_FILES = {"encoding": "utf-8", "skip_bad": False}
REFINE = dict.fromkeys(["names", "overwrite_ents", "one_label_per_name", "spans_key"])
REFINE |= {"add": False, **WORDS}

FUNCTIONS = {
    "refine": ("nlp examples", {"examples": (), **REFINE}),
    "evaluate": ("nlp examples", WORDS),
    "add_names": ("nlp names", NAME_FILES),
    "remove_names": ("nlp names", {}),
    "load": ("model", {"runtime": None}),
}
COMMANDS = {
    "refine": ("", REFINE),
    "evaluate": ("pipeline file", WORDS),
    "convert": ("input output", WORDS),
    "names": ("pipeline", dict.fromkeys(["add", "remove", "output"]) | NAME_FILES),
    "train-types": (
        "mentions output",
        {"encoder": None, "lang": "en", "rank": 32, "epochs": 1, "max_texts": None}
        | {"seed": 0, "encoding": "utf-8", "gpu_id": -1},
    ),
}
RESULTS = {
    "refine": "dropped",
    "refine.labels": "known_names",
    "evaluate.errors": "missed_upstream wrong_span wrong_coarse_label wrong_fine_label right "
    "left_out",
    "evaluate.errors.where_upstream_right": "entities pipeline commonest_label",
    "evaluate.errors.where_upstream_right.pipeline": "accuracy macro_f1",
    "evaluate.errors.missing_parents": "label parent entities total line",
    "explore": "types",
    "explain": "types mentions known_name",
}
FACTORIES = {
    "c2f_refine": {"one_label_per_name": None, "spans_key": None},
    "c2f_miner": {"keep_labels": False, "overwrite_ents": False},
}
INITIALIZE = {
    ("c2f_refine", "fast"): {"names": None},
    ("c2f_refine", "finetune"): {"by_token": True, "join_fragments": True},
}
REGISTERED = {
    "architectures TransformerEncoder": {"precision": "fastest", "runtime": "auto", "overlap": 16},
    "readers Corpus": {"path": NEEDED, **WORDS},
}
