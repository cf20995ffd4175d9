"""The label head's recipe, on made-up mentions."""

import zlib

import torch
from torch.nn.functional import cross_entropy, normalize

from recipes.head.episodes import Episodes
from recipes.head.mentions import BIOMEDICAL, Typed, gather_mentions
from recipes.head.pool import Pool
from recipes.head.tasks import PARENTS
from recipes.head.training import train_head
from recipes.wiki.corpus import read_corpus
from recipes.wiki.exclusion import Excluded
from spacy_c2f.model.label_head.network import LabelHead
from spacy_c2f.model.types import Types
from tests.recipes.open_data import write_open_data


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
    return Pool.of(mentions, vectors, types, lambda own, *_: own)


def test_training_lowers_the_loss_on_new_episodes():
    episodes = Episodes(made_up_pool(), read_names, [0])
    drawn = [episodes.draw() for _ in range(120)]
    assert {own.features.exhaustive for own in drawn} == {True, False}
    assert {bool(len(own.features.members)) for own in drawn} == {True, False}

    def loss(head):
        return sum(cross_entropy(head(own.features).logits, own.answers) for own in drawn[100:])

    assert loss(train_head(drawn[:100], epochs=4, seed=0)) < 0.6 * loss(LabelHead())


def test_mentions_come_from_each_source_but_from_no_measured_sentence(tmp_path):
    measured = Excluded([write_open_data(tmp_path) / "measured"])
    mentions = gather_mentions(tmp_path, read_corpus(tmp_path, measured), 600, measured)
    found = {(" ".join(own.words), *own.name, own.types[-1]) for own in mentions}
    assert found >= {
        ("Rain fell on Zembla .", "Zembla", "place"),
        ("Zembla has ports .", "Zembla", "place"),
        ("We flew AA .", "AA", "organization"),
        ("A fever", "fever", BIOMEDICAL),
    }
    assert not any("like Zembla" in text for text, *_ in found)
