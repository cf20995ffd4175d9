"""No command loses a fit that the user did not ask it to replace."""

import shutil

import pytest
import spacy

from spacy_c2f import C2FError, add_names, refine
from spacy_c2f.tools import demo
from tests import toy

TEXTS = toy.texts(toy.KINDS, 3, seed=7)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture
def refined(refined_folder, tmp_path):
    """A fit at the default output."""
    return shutil.copytree(refined_folder, tmp_path / "refined")


@pytest.fixture
def base(trained):
    return trained / "model-best"


@pytest.fixture
def small_demo(base, monkeypatch):
    monkeypatch.setattr(demo, "DEFAULT_MODEL", str(base))
    examples = demo.read_annotations(toy.sentences(["airline", "bank"], 5), spacy.blank("en"))
    shown = demo.Demo(examples.records, examples.records, demo.LabelScheme({}))
    monkeypatch.setattr(demo, "read_demo", lambda nlp: shown)


@pytest.mark.parametrize(
    ("option", "key", "value"),
    [
        ("--threshold 0.7", "threshold", 0.7),
        ("--keep-labels", "keep_labels", True),
        ("--no-one-label-per-name", "one_label_per_name", False),
        ("--spans-key sc", "spans_key", "sc"),
        ("--together airline --together bank", "together", ["airline", "bank"]),
    ],
)
def test_a_setting_alone_changes_only_that_setting(run, refined, option, key, value):
    before, settings = contents(refined / "c2f_refine"), spacy.load(refined).pipeline[-1][1].cfg
    code, printed = run("refine", "--model", "refined", *option.split())
    assert (code, "demo" in printed, f"{key} is now {value!r}" in printed) == (0, False, True)
    assert spacy.load(refined).get_pipe("c2f_refine").cfg == settings | {key: value}
    assert contents(refined / "c2f_refine") == before


def test_python_changes_a_setting_alone_too(refined):
    nlp = spacy.load(refined)
    assert "airline" in toy.labels(nlp, TEXTS)
    assert refine(nlp, keep_labels=True).labels == {}
    assert set(toy.labels(nlp, TEXTS)) == {"ORG", "PER"}
    with pytest.raises(C2FError, match="takes `overwrite_ents`"):
        refine(nlp, overwrite_ents=True, threshold=0.9)
    assert nlp.get_pipe("c2f_refine").cfg["threshold"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--model refined", "nothing to change"),
        ("--model refined --exhaustive --threshold 0.5", "--exhaustive needs a fit"),
        ("--model refined --texts texts.txt", "--texts needs a fit"),
        ("--model refined --names airline=texts.txt --parent ORG", "Pass --add"),
        ("--model refined --labels labels.yml", "To keep them, pass --add"),
        ("--model BASE --output new", "leave out --model"),
        ("--texts texts.txt --output new", "leave out --texts"),
        ("--parent ORG --dev school.jsonl --output new", "leave out --dev and --parent"),
        ("--shots 5", "would run the demo, and replace the pipeline in refined"),
        ("--model BASE --add --examples school.jsonl", "no earlier fit for --add"),
        ("--add --examples school.jsonl", "no earlier fit for --add"),
    ],
)
def test_a_slip_leaves_everything_as_it_was(
    run, refined, base, small_demo, tmp_path, arguments, message
):
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    (tmp_path / "labels.yml").write_text("labels: {airline: {parents: ORG}, bank: {parents: ORG}}")
    toy.write_jsonl(tmp_path / "school.jsonl", toy.sentences(["school"], 3))
    before = contents(tmp_path)
    assert message in run("refine", *(base if a == "BASE" else a for a in arguments.split()))[0]
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    [
        "refine --model other --add --examples singer.jsonl",
        "refine --model other --threshold 0.5",
        "names other --add athlete=names.txt --output refined",
        "mine other --texts texts.txt --classes 2 --output refined",
    ],
)
def test_building_on_one_pipeline_never_drops_the_labels_of_another(
    run, refined, coarse, tmp_path, command
):
    refine(coarse, toy.sentences(["athlete"], 3))
    coarse.to_disk(tmp_path / "other")
    toy.write_jsonl(tmp_path / "singer.jsonl", toy.sentences(["singer"], 3))
    (tmp_path / "names.txt").write_text("Aldan Runner")
    (tmp_path / "texts.txt").write_text("\n".join(toy.texts(toy.KINDS, 20)))
    before = contents(refined)
    assert "has labels that the new one lacks: airline, bank." in run(*command.split())[0]
    assert contents(refined) == before


def test_a_fresh_fit_says_which_labels_it_replaces(run, refined, base, tmp_path):
    examples = toy.write_jsonl(tmp_path / "singer.jsonl", toy.sentences(["singer"], 3))
    code, printed = run("refine", "--model", base, "--examples", examples)
    assert code == 0
    assert "replaces the pipeline in refined, which had airline, bank." in printed


def test_the_demo_replaces_an_earlier_demo_until_the_user_changes_it(run, small_demo, tmp_path):
    for _ in range(2):
        code, printed = run("refine", "--shots", 5)
        assert (code, "using the demo set" in printed) == (0, True)
    nlp = spacy.load(tmp_path / "refined")
    add_names(nlp, {"bank": ["Aldan College"]})
    nlp.to_disk(tmp_path / "refined")
    assert "would run the demo" in run("refine", "--shots", 5)[0]
