"""Components that are added to another pipeline with `source=`, under new names."""

import pytest
import spacy

from spacy_c2f import refine
from tests import toy

TEXTS = toy.texts(toy.KINDS, 4, seed=9)


def sourced(source):
    nlp = spacy.blank("en")
    for name in source.pipe_names:
        nlp.add_pipe(name, source=source, name=f"my_{name}")
    return nlp


@pytest.mark.parametrize("kind", ["fast-shared", "new-labels", "mined-classes"])
def test_they_answer_the_same_after_saving(kind, tmp_path):
    source = spacy.load(toy.RELEASED / kind)
    expected, nlp = toy.up_to_rounding(toy.answers(source, TEXTS)), sourced(source)
    nlp.to_disk(tmp_path)
    assert toy.answers(nlp, TEXTS) == expected
    assert toy.answers(spacy.load(tmp_path), TEXTS) == expected


def test_a_fit_uses_their_new_pipeline_and_adds_no_encoder(monkeypatch, tmp_path):
    monkeypatch.chdir(toy.RELEASED)
    nlp = sourced(spacy.load("new-labels"))
    ruler = nlp.add_pipe("entity_ruler", first=True)
    ruler.add_patterns([{"label": "SPORT", "pattern": "race"}])
    examples = toy.marked_things(1, things={"race": "contest", "law": "subject"})
    labels = {"labels": {"subject": {"parents": []}}}
    summary = refine(nlp, examples, labels=labels, exhaustive=True, threshold=0.1)
    assert summary.labels["contest"].parents == ("SPORT",)
    nlp.to_disk(tmp_path)
    assert [file.parent.name for file in tmp_path.rglob("encoder.msgpack")] == ["my_c2f_coarse"]
    saved = spacy.load(tmp_path)
    assert saved.get_pipe("my_c2f_miner").cfg["threshold"] == 0.1
    assert {"contest", "airline"} <= set(toy.labels(saved, [examples[0][0], *TEXTS]))
