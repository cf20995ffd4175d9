"""The miner's benchmarks and the learning curve, on the toy corpus."""

import json
import re

import pytest

from benchmarks.learning_curve import learning_curve
from benchmarks.muco import cells, sharing, tasks
from benchmarks.muco.baselines import maml, tapnet
from benchmarks.muco.command import muco
from benchmarks.muco.tasks import TASKS
from tests import toy


def columns(pairs, names):
    def lines(text, marks):
        words, at = [], 0
        for word in text.replace(".", " .").split():
            at = text.index(word, at)
            inside = [(s, label) for s, e, label in marks["entities"] if s <= at < e]
            tags = [f"{'B' if s == at else 'I'}-{names.get(label, label)}" for s, label in inside]
            words.append(f"{word}\t{next(iter(tags), 'O')}")
            at += len(word)
        return "\n".join(words)

    return "\n\n".join(lines(*pair) for pair in pairs)


@pytest.fixture
def re3d(tmp_path):
    (tmp_path / "re3d").mkdir()
    for seed, (part, count) in enumerate({"train": 15, "test": 4}.items()):
        text = columns(toy.sentences(toy.KINDS, count, seed), {"singer": "Person"})
        (tmp_path / "re3d" / f"{part}.conll").write_text(text)
    return tmp_path


def test_the_few_shot_label_is_only_in_the_support_sets(re3d, monkeypatch):
    task = TASKS["re3d"](re3d)
    assert "Person" not in {entity.label for record in task.base for entity in record.entities}
    assert [len(task.support(shots, 0)) for shots in (1, 5)] == [1, 5]
    assert not set(task.support(5, 0)) & set(task.scored("dev")["whole"])
    assert [len(own) for own in task.scored("test").values()] == [20]
    monkeypatch.setattr(tasks, "_FEWEST_FILTERED", 4)
    assert [len(own) for own in task.scored("test").values()] == [4, 20]


def test_a_table_is_measured_once_and_then_resumed(re3d, bert, monkeypatch):
    options = f"--paths.encoder {bert} --components.c2f_miner.model.trainable_layers 0"
    arguments = {"sets": "0", "options": options, "runs": re3d / "runs", "page": re3d / "page.md"}
    monkeypatch.setattr(tasks, "_FEWEST_FILTERED", 4)
    monkeypatch.setattr(maml, "_EPISODES", 30)
    monkeypatch.setattr(tapnet, "_EPISODES", 60)
    muco("methods", re3d, "re3d", **arguments)
    table = (re3d / "page.md").read_text()
    scores = json.loads((re3d / "runs" / "results.json").read_text())
    assert len(scores) == 14
    assert all(own["filtered"] > 0.3 for key, own in scores.items() if "5 shots" in key), table
    assert re.search(r"\| MUCO \| [\d.]+ \| 41.6 \|", table)
    monkeypatch.setattr(cells, "train_here", None)
    muco("methods", re3d, "re3d", **arguments)
    assert (re3d / "page.md").read_text() == table


def test_the_support_sets_share_a_pretraining_that_saw_none_of_them(re3d, bert, monkeypatch):
    key, calls, pretrain = "--initialize.components.c2f_miner", [], sharing.pretrain
    options = f"--paths.encoder {bert} {key}.base_rate 0.0005 {key}.batch_tokens 200"
    options += " --training.optimizer.learn_rate 0.0001"
    monkeypatch.setattr(sharing, "pretrain", lambda *own: calls.append(own) or pretrain(*own))
    monkeypatch.setattr(tasks, "_FEWEST_FILTERED", 4)
    muco("recipe", re3d, "re3d", sets="0,1", options=options, runs=re3d / "runs")
    assert [(support, own.mining.classes) for _, _, support, _, own in calls] == [([], 5), ([], 0)]
    scores = json.loads((re3d / "runs" / "results.json").read_text())
    assert len(scores) == 8
    assert all(own["filtered"] > 0.5 for key, own in scores.items() if "5 shots" in key), scores


def test_the_learning_curve_has_a_row_for_each_count(trained, fewnerd, tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.learning_curve.SETS", (1,))
    page = tmp_path / "page.md"
    learning_curve(fewnerd, str(trained / "model-best"), "10", runs=tmp_path / "runs", page=page)
    micro = re.search(r"\| 10 \| ([\d.]+) / [\d.]+ \| [\d.]+ / [\d.]+ \|", page.read_text())[1]
    assert float(micro) > 90
