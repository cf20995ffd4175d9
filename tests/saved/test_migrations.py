"""The files of an older format become today's. tests/releases checks the pipelines' answers."""

import json

import pytest
import safetensors.torch
import spacy

from spacy_c2f.saved.migrations import migrate
from spacy_c2f.saved.schema import FORMAT_VERSION
from tests import toy


def files_of(component):
    return {file.name: file.read_bytes() for file in (toy.RELEASED / component).iterdir()}


def test_todays_files_are_not_touched():
    migrate(files := dict.fromkeys(files_of("../v4/coarse/c2f_coarse"), b"unread"), FORMAT_VERSION)
    assert set(files.values()) == {b"unread"}


def test_version_1_takes_every_step():
    migrate(files := files_of("fast-shared/c2f_coarse"), 1)
    migrate(refiner := files_of("fast-shared/c2f_refine"), 1)
    vectors = safetensors.torch.load(files["memory.safetensors"])["0.vectors"]
    assert vectors.any(dim=2).all(dim=0).tolist() == [True, True, True, False]
    assert not vectors[:, 3].any()
    assert "embeddings.word_embeddings.weight" in safetensors.torch.load(
        files["encoder.safetensors"]
    )
    split = json.loads(refiner["splits.json"])[0]
    assert json.loads(files["encoder.json"])["fingerprint"] == split["fingerprint"]
    assert split["marked"] == []
    assert json.loads(files["head.json"])["touching"] == [0, 0]


@pytest.mark.parametrize("part", ["model", "memory"])
def test_an_excluded_part_of_todays_format_is_not_migrated(part):
    nlp = spacy.load(toy.RELEASED / "coarse")
    pipe = nlp.get_pipe("c2f_coarse")
    before = pipe.dump()
    pipe.from_disk(toy.RELEASED / "coarse/c2f_coarse", exclude=[part])
    assert pipe.dump() == before
