"""The label head's recipe, on made-up mentions."""

import gzip
import json
import zlib

import torch
from torch.nn.functional import cross_entropy, normalize

from recipes.head.episodes import Episodes
from recipes.head.mentions import BIOMEDICAL, Typed, gather_mentions
from recipes.head.pool import Pool
from recipes.head.tasks import PARENTS
from recipes.head.training import train_head
from recipes.wiki.exclusion import Excluded
from spacy_c2f.model.label_head.network import LabelHead
from spacy_c2f.model.types import Types


def read_names(phrases):
    choosers = (torch.Generator().manual_seed(zlib.crc32(own.encode())) for own in phrases)
    return normalize(torch.stack([torch.randn(32, generator=own) for own in choosers]))


def made_up_pool():
    torch.manual_seed(0)
    mentions = [
        Typed((("from", "to")[number % 2], f"Name{number}"), 1, 2, [f"{root} {number % 5}", root])
        for root in sorted({root for _, roots, _ in PARENTS for root in roots})
        for number in range(70)
    ]
    inside = sum(read_names([own.types[level] for own in mentions]) for level in (0, 1))
    vectors = inside[:, None] + 0.1 * torch.randn(len(mentions), 3, 32)
    names = sorted({name for own in mentions for name in own.types})
    types = Types(names, read_names(names), torch.ones(len(names)), vectors[::7, 0])
    return Pool.of(mentions, vectors, types)


def test_training_lowers_the_loss_on_new_episodes():
    episodes = Episodes(made_up_pool(), read_names, [0])
    drawn = [episodes.draw() for _ in range(120)]
    assert {own.features.exhaustive for own in drawn} == {True, False}
    assert {bool(len(own.features.members)) for own in drawn} == {True, False}

    def loss(head):
        return sum(cross_entropy(head(own.features).logits, own.answers) for own in drawn[100:])

    assert loss(train_head(drawn[:100], epochs=4, seed=0)) < 0.6 * loss(LabelHead())


def test_mentions_come_from_each_source_but_from_no_measured_sentence(tmp_path):
    def write(name, *rows):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))

    write("wiki/passages.json.gz", {"/wiki/Borix": "Borix is a city on a river . It has ports ."})
    write("open/leads.jsonl.gz", {"title": "Aldan Air", "text": "Aldan Air is an airline."})
    write("open/bodies.jsonl.gz", {"title": "Rain", "text": "Rain fell on Borix. We like Borix."})
    write("open/linked.jsonl.gz", {"text": "So. We flew AA.", "links": [[12, 14, "Aldan Air"]]})
    row = {"tokens": ["A", "fever"], "mentions": [[1, 2, ["symptom"]]]}
    write("open/medmentions.jsonl.gz", row)
    (tmp_path / "measured").mkdir()
    (tmp_path / "measured" / "test.jsonl").write_text('{"text": "We like Borix."}')
    found = gather_mentions(tmp_path, 20, Excluded([tmp_path / "measured"]))
    assert {(" ".join(own.words), *own.name, own.types[-1]) for own in found} == {
        ("Rain fell on Borix .", "Borix", "place"),
        ("Borix has ports .", "Borix", "place"),
        ("We flew AA .", "AA", "organization"),
        ("A fever", "fever", BIOMEDICAL),
    }
