"""Made every pipeline here but `finetune`, and their answers. Do not run it with newer code.

It ran in ../v1, with a checkout of commit cc0f8a3 as PYTHONPATH. The sentences are made up. The
encoder is the random one there, except in `default`, which has the real default model.
"""

import json
import lzma
import os
import shutil
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import spacy
from spacy.cli.train import train
from transformers import BertConfig

import spacy_c2f
from spacy_c2f.models import name_reader
from tests import toy
from tests.recipes.test_terms import train_toy_head
from tests.releases.test_pipelines import answer

assert Path(spacy_c2f.__file__).parents[1] == Path(os.environ["PYTHONPATH"])

# No absolute path may be saved.
tempfile.tempdir = "."
name_reader.os = type("os", (), {"path": type("path", (), {"isdir": lambda _: False})})

ENCODER, HERE = "encoder", Path("../v4")
SPLIT, UNLABELLED = toy.sentences(["airline", "bank"], 5), toy.texts(toy.KINDS, 30, 3)
TEXTS = [
    *toy.texts(toy.KINDS, 4, 9),
    *toy.texts(["airline"], 2),
    *(text for text, _ in toy.marked_things(2, 9)),
    "Aldan College teaches law.",
    "Borix Bank lends much money. Borix Bank bought new jets.",
]


def ruled(patterns):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": k, "pattern": p} for k, p in patterns])
    return nlp


def trained(config, overrides, **corpora):
    for name, pairs in corpora.items():
        overrides[f"paths.{name}"] = str(toy.write_jsonl(scratch / f"{name}.jsonl", pairs))
    train(toy.ROOT / "configs" / config, scratch / "run", overrides=overrides)
    return spacy.load(scratch / "run" / "model-last")


def save(name, nlp, change=None, *arguments, texts_to_tag=TEXTS, **options):
    """In float32, so that the answers hold on any processor."""
    if change:
        change(nlp, *arguments, **options)
    nlp.to_disk(HERE / name)
    spacy_c2f.load(HERE / name, precision="float32").to_disk(HERE / name)
    docs = spacy.load(HERE / name).pipe(texts_to_tag)
    lines = ",\n".join(json.dumps(answer(doc)) for doc in docs)
    (HERE / f"{name}.json").write_text(f"[\n{lines}\n]\n")


def tiny_config(vocab_size, **_):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "max_position_embeddings": 128}
    return BertConfig(vocab_size=vocab_size, num_hidden_layers=3, num_attention_heads=2, **sizes)


(scratch := Path("scratch")).mkdir()
refine, coarse = spacy_c2f.refine, partial(spacy.load, HERE / "coarse")
corpus = toy.sentences(toy.KINDS, 60, coarse=toy.KINDS)
overrides = toy.coarse_overrides(ENCODER) | {
    "components.c2f_coarse.model.encoder.trainable_layers": None,
    "components.c2f_coarse.memory_prototypes": 20,
    "initialize.after_init.min_steps": 200,
}
save("coarse", trained("coarse.cfg", overrides, train=corpus, dev=corpus[::10]))
save("fast-shared", coarse(), refine, SPLIT, keep_examples=True, threshold=0.4)

labels = {"labels": {label: {"parents": []} for label in toy.THINGS.values()}}
new = {"labels": labels, "texts": UNLABELLED, "name_model": ENCODER, "mined_classes": 4}
save("new-labels", coarse(), refine, SPLIT + toy.marked_things(5), **new)

spacy_c2f.mine(mined := coarse(), UNLABELLED, classes=4)
save("mined-classes", mined, spacy_c2f.name_mined, {"mined-2": "named"})

with patch.object(toy, "BertConfig", tiny_config):
    checkpoint = toy.save_bert(scratch / "ner", tags=["O", "B-ORG", "I-ORG", "B-PER", "I-PER"])
save("checkpoint", spacy_c2f.load(checkpoint), refine, SPLIT, parent="ORG", name_model=ENCODER)

suffixes = [(parent, [{"IS_TITLE": True}, {"TEXT": end}]) for parent, end, _ in toy.KINDS.values()]
own = {"encoder": ENCODER, "name_model": ENCODER, "texts": UNLABELLED}
save("known-names", ruled(suffixes), refine, SPLIT, names={"bank": ["Aldan College"]}, **own)

things, names = toy.marked_things(3, things={"jets": "plane"}), {"plane": ["a flight"]}
own = {"encoder": train_toy_head(scratch, ENCODER), "texts": UNLABELLED}
save("terms", ruled(suffixes), refine, things, names=names, **own)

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

(examples := scratch / "examples.md").write_text("""\
[Qantas](airline) added a route to Perth.
The pilots of [Lufthansa](airline) went on strike.
[Ryanair](airline)
[Barclays](bank) raised its mortgage rates.
She opened an account with [Citibank](bank).
He caught [malaria](disease) on the trip.
The town had no case of [cholera](disease) last year.
Children are vaccinated against [measles](disease).
""")
firms = ["Qantas", "Lufthansa", "Ryanair", "Barclays", "Citibank"]
firms += ["Finnair", "Santander", "Nordea", "Yale", "Norvik"]
texts = [
    "Finnair cancelled its flights to Oslo.",
    "Santander cut the rate on its savings accounts.",
    "Qantas borrowed from Barclays.",
    "He teaches history at Yale.",
    "Norvik moved to a new office.",
    "Nordea lent less this year. Nordea blamed the weather.",
    "Doctors treated her for tuberculosis.",
    "The clinic sees less malaria than before.",
]
# With the usual 400 points, the split's file would be too large to commit.
with patch("spacy_c2f.prototypes.points._REFERENCE_POINTS", 100):
    nlp, names = ruled(("ORG", firm) for firm in firms), {"airline": ["Norvik"]}
    save("default", nlp, refine, examples, names=names, texts_to_tag=texts)
# The test makes these two again, and the manifests prove that they are the same.
(HERE / "default/c2f_refine/encoder.safetensors").unlink()
(HERE / "default/c2f_miner/term_head.safetensors").unlink()
about = HERE / "default/c2f_refine/encoder.msgpack"
about.with_suffix(".xz").write_bytes(lzma.compress(about.read_bytes()))
about.unlink()
shutil.rmtree(scratch)
