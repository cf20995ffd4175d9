"""The benchmark of new labels, on a few made-up sentences."""

import json

import pytest
import spacy

from benchmarks.new_labels import command
from benchmarks.new_labels.tasks import Task
from spacy_c2f.data.records import Entity, Record


def record(text, word=None):
    return Record(
        text, (Entity(text.index(word), text.index(word) + len(word), "disease"),) if word else ()
    )


def task(model=""):
    examples = [
        record(f"He was treated for {w} in May.", w) for w in ("measles", "asthma", "cancer")
    ]
    test = [record("She caught malaria.", "malaria"), record("Kenya has no ZZ.", "ZZ")]
    empty = [record("It rained all day."), record("Nobody came.")]
    return Task("toy", model, ["disease"], examples, [record("Gout hurts.")], test, empty)


def test_every_gold_entity_counts_and_only_exact_spans():
    found = {
        "She caught malaria.": [[11, 18, "disease", 0.9]],
        "Kenya has no ZZ.": [[0, 5, "GPE", None], [10, 15, "disease", 0.3]],
        "It rained all day.": [[3, 9, "disease", 0.2]],
        "Nobody came.": [[0, 6, "PERSON", None]],
    }
    scores = command.score(task(), found)
    assert (scores["f1"], scores["alarms"]) == ({"disease": 0.5}, 0.5)


def test_a_row_is_fitted_in_its_own_process_and_published(tmp_path, monkeypatch):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Kenya"}])
    nlp.to_disk(tmp_path / "model")
    monkeypatch.setattr(command, "read_tasks", lambda *_: [task(str(tmp_path / "model"))])
    page = tmp_path / "page.md"
    command.new_labels(tmp_path, only=["No label file"], sets=1, runs=tmp_path, page=page)
    assert "| No label file | toy | 66.7 | 67 | 0.0 |" in page.read_text()
    cell, _ = json.loads((tmp_path / "test" / "results.json").read_text()).values()
    assert cell["f1"]["disease"] == pytest.approx(2 / 3)
