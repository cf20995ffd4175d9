"""The `labels` command, and which labels a command may take out of its output folder."""

import pytest
import spacy

from spacy_c2f import refine
from tests import toy

EXAMPLES = toy.sentences(["airline", "bank", "school", "singer", "athlete"], 3)


@pytest.fixture
def saved(ruled, own_models, tmp_path):
    refine(ruled, EXAMPLES, **own_models)
    ruled.to_disk(tmp_path / "refined")
    return "refined"


def labels(folder):
    return spacy.load(folder).get_pipe("c2f_refine").labels


def test_it_lists_and_changes_the_labels_in_place(run, saved, tmp_path):
    code, printed = run("labels", saved)
    assert not code and ["bank", "ORG", "3", "0"] in map(str.split, printed.splitlines())
    toy.write_jsonl(tmp_path / "wrong.jsonl", EXAMPLES[-3:])
    changes = ["--withdraw", "wrong.jsonl", "--remove", "singer", "--merge", "school=bank"]
    code, printed = run("labels", saved, *changes, "--rename", "airline=carrier", "--output", saved)
    assert not code and "No example is left of athlete" in printed
    assert ["bank", "ORG", "6", "0"] in map(str.split, printed.splitlines())
    assert labels(saved) == ("bank", "carrier")


def test_only_corrected_labels_may_leave_the_output_folder(run, saved, tmp_path):
    assert not run("labels", saved, "--remove", "singer", "--output", "fewer")[0]
    code, _ = run("labels", "fewer", "--remove", "bank", "--output", saved)
    assert "lacks: singer." in code
    as_banks = [(text, {"entities": [(*m["entities"][0][:2], "bank")]}) for text, m in EXAMPLES]
    toy.write_jsonl(tmp_path / "fix.jsonl", as_banks[6:9])
    fix = ["--add", "--examples", "fix.jsonl", "--output", saved]
    assert "lacks: singer." in run("refine", "--model", "fewer", *fix)[0]
    assert not run("refine", "--model", saved, *fix)[0]
    assert labels(saved) == ("airline", "athlete", "bank", "singer")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--remove", "bank"], "and --output"),
        (["--rename", "bank", "--output", "out"], "Write OLD=NEW"),
        (["--withdraw", "missing.csv", "--output", "out"], "missing.csv does not exist"),
    ],
)
def test_a_faulty_option_is_refused_before_the_pipeline_loads(run, arguments, message):
    assert message in run("labels", "absent", *arguments)[0]
