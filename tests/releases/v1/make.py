"""Made the pipelines in this folder, and their answers. Do not run it with newer code.

It ran in this folder, with a checkout of commit 2595f94 as PYTHONPATH. The encoder is random and
the corpus is made up.
"""

import json
import os
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import spacy
from spacy.cli.train import train
from transformers import BertConfig

import spacy_c2f
from tests import toy

assert Path(spacy_c2f.__file__).parents[1] == Path(os.environ["PYTHONPATH"])

# A loaded encoder remembers the temporary folder that it was unpacked in.
tempfile.tempdir = "."

ENCODER = "encoder"
TEXTS = toy.texts(toy.KINDS, 4, 9) + [text for text, _ in toy.marked_things(2, 9)]
UNLABELLED = toy.texts(toy.KINDS, 30, 3)
SPLIT = toy.sentences(["airline", "bank"], 5)
NEW = {"labels": {label: {"parents": []} for label in toy.THINGS.values()}}


def tiny_config(vocab_size, **_):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 128}
    return BertConfig(vocab_size=vocab_size, num_hidden_layers=3, num_attention_heads=2, **sizes)


def trained(config, overrides, **corpora):
    with tempfile.TemporaryDirectory() as folder:
        for name, pairs in corpora.items():
            overrides[f"paths.{name}"] = str(toy.write_jsonl(Path(folder, f"{name}.jsonl"), pairs))
        train(toy.ROOT / "configs" / config, folder, overrides=overrides)
        nlp = spacy.load(Path(folder, "model-last"))
    nlp.config["paths"].update(dict.fromkeys(corpora))
    nlp.config["initialize"]["components"] = {}
    for corpus in nlp.config["corpora"].values():
        corpus["path"] = None
    return nlp


def changed(nlp, change, *arguments, **options):
    change(nlp, *arguments, **options)
    return nlp


def save(name, nlp):
    """In float32, so that the answers hold on any processor."""
    nlp.to_disk(name)
    spacy_c2f.load(name, precision="float32").to_disk(name)
    nlp = spacy.load(name)
    answers = [
        {
            "text": doc.text,
            "entities": [
                [e.start_char, e.end_char, e.label_, e._.c2f_coarse, e._.c2f_fine, e._.c2f_score]
                for e in doc.ents
            ],
            "mined": [[s.start_char, s.end_char, s.label_] for s in doc.spans.get("c2f_mined", [])],
        }
        for doc in nlp.pipe(TEXTS)
    ]
    lines = ",\n".join(map(json.dumps, answers))
    Path(f"{name}.json").write_text(f"[\n{lines}\n]\n")


with patch.object(toy, "BertConfig", tiny_config):
    toy.save_bert(ENCODER)
corpus = toy.sentences(toy.KINDS, 60, coarse=toy.KINDS)
overrides = toy.coarse_overrides(ENCODER) | {
    "components.c2f_coarse.model.encoder.trainable_layers": None,
    "components.c2f_coarse.memory_prototypes": 20,
    "initialize.after_init.min_steps": 200,
    "initialize.after_init.evaluations": 1,
}
save("coarse", trained("coarse.cfg", overrides, train=corpus, dev=corpus[::10]))
coarse = partial(spacy.load, "coarse")

save("fast-shared", changed(coarse(), spacy_c2f.refine, SPLIT))
save(
    "kept-examples", changed(coarse(), spacy_c2f.refine, SPLIT, keep_examples=True, exhaustive=True)
)

ruled = spacy.blank("en")
ruled.add_pipe("entity_ruler").add_patterns(
    [
        {"label": parent, "pattern": [{"IS_TITLE": True}, {"TEXT": suffix}]}
        for parent, suffix, _ in toy.KINDS.values()
    ]
)
own = {"encoder": ENCODER, "name_model": ENCODER, "texts": UNLABELLED}
save("fast-own", changed(ruled, spacy_c2f.refine, SPLIT, **own))

whole = toy.sentences(toy.KINDS, 8, coarse=["school", "athlete", "singer"])
# A random encoder needs a higher rate than a pretrained one.
with patch("spacy_c2f.pipeline.fine_training.RATE", 0.003):
    save("finetune", changed(coarse(), spacy_c2f.refine, whole, method="finetune", epochs=50))

new = {"labels": NEW, "texts": UNLABELLED, "name_model": ENCODER, "mined_classes": 4}
save("new-labels", changed(coarse(), spacy_c2f.refine, SPLIT + toy.marked_things(5), **new))

mined = changed(coarse(), spacy_c2f.mine, UNLABELLED, classes=4)
save("mined-classes", changed(mined, spacy_c2f.name_mined, {"mined-2": "named"}))

overrides = {
    "paths.encoder": ENCODER,
    "initialize.components.c2f_miner.base_rate": 0.001,
    "initialize.components.c2f_miner.classes": 3,
    "initialize.components.c2f_miner.min_steps": 100,
    "training.optimizer.learn_rate": 0.0005,
}
base = toy.sentences(["airline", "bank", "athlete"], 30)
support = toy.sentences(["school", "singer"], 5) + base[::6]
save("miner-cfg", trained("miner.cfg", overrides, base=base, train=support, dev=support))
