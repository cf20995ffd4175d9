"""The speed benchmark's bookkeeping. Nothing here asserts a time."""

from types import SimpleNamespace

import pytest
import spacy

from benchmarks.speed import peers, scaling, taggers
from benchmarks.speed.command import speed
from benchmarks.speed.peak import needed_operations
from benchmarks.speed.setting import Setting, count_words, ratios
from spacy_c2f import load


@pytest.fixture
def setting(fewnerd, refined_folder, checkpoint):
    return Setting(fewnerd, str(refined_folder), None, checkpoint, rounds=1, scale=0.1)


def test_ratios_pair_the_rounds():
    assert ratios([2, 9, 8], [1, 3, 1]) == "3.00 (2.00–8.00)"


def test_a_tagger_gets_its_best_batch_size():
    worker = SimpleNamespace(seconds=lambda _, size: {1: 5, 4: 5.1, 16: 3, 64: 4}[size])
    assert peers._best_batch_size(worker, []) == 16


def test_operations_count_the_texts_own_wordpieces(refined_folder):
    # Three layers of six matrices, each 64 by 64, and three wordpieces.
    assert needed_operations(load(refined_folder), ["Aldan Air."]) == 2 * 18 * 64 * 64 * 3


def test_the_texts_have_the_sizes_that_the_tables_state(setting):
    assert len(setting.sentences(700)) == 70
    assert count_words(setting.documents(2, 10_000)) == 2000
    records = scaling._made_up_labels(setting.read("dev.txt"), ["ORG"], 5)
    assert sorted(e.label for r in records for e in r.entities) == sorted(
        f"ORG-{n}" for n in [*range(5)] * 2
    )


def test_the_stock_peer_runs_our_encoder_under_ner(bert, tmp_path):
    taggers.save_stock(bert, ["ORG"], tmp_path)
    nlp = spacy.load(tmp_path)
    assert nlp.pipe_names == ["transformer", "ner"]
    assert nlp("Aldan Air")._.trf_data.tensors[0].shape == (1, 4, 64)


def test_the_accuracy_table_has_each_precision(fewnerd, refined_folder, capsys):
    speed("accuracy", fewnerd, str(refined_folder))
    output = capsys.readouterr().out
    assert "| spacy_c2f, float32 | " in output
    assert "| spacy_c2f, int8 | " in output


def test_the_runtimes_table_leaves_out_int8(fewnerd, refined_folder, capsys):
    speed("runtimes", fewnerd, str(refined_folder), rounds=1, scale=0.1)
    output = capsys.readouterr().out
    assert "| float32 | " in output
    assert "int8" not in output
