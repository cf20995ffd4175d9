"""A made-up corpus, and models small enough to build on the spot."""

import json
import random
import string
from pathlib import Path

import pytest
import torch
from transformers import BertConfig, BertForTokenClassification, BertModel, BertTokenizer

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests" / "releases" / "v1"
NAMES = [a + b for a in ("Al", "Bo", "Cu", "De", "Fi", "Go") for b in ("dan", "rix", "mel", "tus")]
KINDS = {
    "airline": ("ORG", "Air", ["flies to many airports", "bought new jets", "cancelled a flight"]),
    "bank": ("ORG", "Bank", ["lends much money", "raised its rates", "opened an account"]),
    "school": ("ORG", "College", ["teaches law", "admits few students", "awards degrees"]),
    "athlete": ("PER", "Runner", ["won the race", "scored twice", "trains daily"]),
    "singer": ("PER", "Singer", ["released an album", "sang live", "wrote this song"]),
}
OPENINGS = ["", "Today ", "We heard that "]


def sentences(kinds, count, seed=0, coarse=()):
    """(text, {"entities": ...}) pairs. The kinds in `coarse` are marked with their parent."""
    pairs = []
    for kind in kinds:
        parent, suffix, deeds = KINDS[kind]
        options = [(o, f"{n} {suffix}", d) for o in OPENINGS for n in NAMES for d in deeds]
        for opening, name, deed in random.Random(f"{kind}{seed}").sample(options, count):
            label = parent if kind in coarse else kind
            entity = (len(opening), len(opening + name), label)
            pairs.append((f"{opening}{name} {deed}.", {"entities": [entity]}))
    return pairs


def texts(kinds, count, seed=0):
    return [text for text, _ in sentences(kinds, count, seed)]


def write_jsonl(path, pairs):
    lines = (json.dumps({"text": text, "label": marks["entities"]}) for text, marks in pairs)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def answers(nlp, inputs, **options):
    return [
        [(e.start_char, e.end_char, e.label_, e._.c2f_coarse, e._.c2f_score) for e in doc.ents]
        for doc in nlp.pipe(inputs, **options)
    ]


def up_to_rounding(found):
    """Compares equal to `answers` whose scores differ only as batching and threads make them."""
    return [[(*rest, pytest.approx(score, abs=1e-4)) for *rest, score in doc] for doc in found]


def labels(nlp, inputs):
    return [ent.label_ for doc in nlp.pipe(inputs) for ent in doc.ents]


def save_bert(folder, seed=0, tags=None):
    """A random three-layer BERT that knows the corpus's words, and spells out any other."""
    words = {w for text in texts(KINDS, 216) for w in text.rstrip(".").split()}
    letters = string.ascii_letters + string.digits + string.punctuation
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted({*words, *letters})]
    pieces += [f"##{letter}" for letter in letters]
    vocab = {piece: index for index, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocab, do_lower_case=False).save_pretrained(folder)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=64,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
    )
    torch.manual_seed(seed)
    if tags:
        config.id2label = dict(enumerate(tags))
    network = BertForTokenClassification(config) if tags else BertModel(config)
    # Random positions would drown the words, which are all that tells these labels apart.
    network.base_model.embeddings.position_embeddings.weight.data *= 0.2
    network.save_pretrained(folder)
    return str(folder)


def coarse_overrides(bert):
    return {
        "paths.encoder": bert,
        "components.c2f_coarse.model.encoder.trainable_layers": 2,
        "components.c2f_coarse.model.encoder.precision": "float32",
        "components.c2f_coarse.name_model": bert,
        "components.c2f_coarse.clusters": 4,
        "components.c2f_coarse.memory_prototypes": 40,
        "training.optimizer.learn_rate.rate": 0.002,
        "training.batcher.words": 200,
    }


_FINE = {kind: f"{parent}-{kind}" for kind, (parent, _, _) in KINDS.items()}
_MEDIUM = _FINE | dict.fromkeys(["airline", "bank"], "ORG-airline/bank")


def _tagged(names, count, seed):
    for text, marks in sentences(KINDS, count, seed):
        start, _, kind = marks["entities"][0]
        words, first = text.replace(".", " .").split(), len(text[:start].split())
        yield words, [names[kind] if 0 <= i - first < 2 else "O" for i in range(len(words))]


def write_fewnerd(folder):
    """The corpus in the layout that the benchmarks read."""
    for seed, (part, count) in enumerate({"train": 40, "dev": 4, "test": 10}.items()):
        rows = (
            "\n".join(map("\t".join, zip(*s, strict=True))) for s in _tagged(_FINE, count, seed)
        )
        (folder / f"{part}.txt").write_text("\n\n".join(rows))
    (folder / "support").mkdir()
    for scheme, names in (("fine", _FINE), ("medium-fine", _MEDIUM)):
        for shots in (1, 5):
            lines = (json.dumps({"text": w, "label": t}) for w, t in _tagged(names, shots, 9))
            (folder / "support" / f"{scheme}-{shots}shot-1.jsonl").write_text("\n".join(lines))
    return folder


THINGS = {"jets": "plane", "much money": "cash", "album": "record"}


def marked_things(count, seed=0, things=THINGS):
    """Pairs that mark only words outside every coarse entity."""
    pairs = []
    for thing, label in things.items():
        own = [text for text in texts(KINDS, 100, seed) if f" {thing}" in text][:count]
        pairs += [
            (t, {"entities": [(t.index(thing), t.index(thing) + len(thing), label)]}) for t in own
        ]
    return pairs
