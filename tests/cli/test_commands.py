import errno
import json

import pytest
import spacy
import typer
from spacy.language import Language

from spacy_c2f import C2FError, refine
from spacy_c2f.cli.app import app
from tests import toy

INPUTS = toy.ROOT / "tests" / "data" / "inputs"


@pytest.fixture
def refining(trained, tmp_path):
    files = [
        toy.write_jsonl(tmp_path / f"{k}.jsonl", toy.sentences([k], 8)) for k in ("airline", "bank")
    ]
    return [
        "refine",
        "--model",
        trained / "model-best",
        "--examples",
        files[0],
        "--examples",
        files[1],
    ]


def test_refine_then_evaluate(run, refining, tmp_path):
    dev = toy.write_jsonl(tmp_path / "dev.jsonl", toy.sentences(["airline", "bank"], 6, seed=9))
    code, printed = run(*refining, "--shots", 4, "--exhaustive", "--dev", dev, "--output", "out")
    assert code == 0
    assert "4 of 4" in printed
    assert "Macro F1" in printed
    assert toy.labels(spacy.load("out"), ["Aldan Air bought new jets."]) == ["airline"]
    assert run("evaluate", "out", dev, "--output", "scores.json")[0] == 0
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert scores["fine"]["per_label"]["bank"] == {
        "precision": 1,
        "recall": 1,
        "f1": 1,
        "support": 6,
    }


def test_a_failure_while_saving_leaves_the_earlier_output_whole(
    run, refining, tmp_path, monkeypatch
):
    run(*refining)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    def full_disk(self, path):
        (path / "meta.json").write_text("{")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Language, "to_disk", full_disk)
    assert run(*refining, "--exhaustive")[0] == (
        "Error: Cannot write refined: No space left on device. Free some space, or name another "
        "output."
    )
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


@pytest.mark.parametrize("file", sorted((INPUTS / "refused").iterdir()), ids=lambda file: file.name)
def test_a_refused_file_stops_with_a_message_and_no_output(run, trained, file, tmp_path):
    for command in (
        ["convert", file, "out.spacy"],
        ["refine", "--model", trained / "model-best", "--examples", file],
    ):
        code, _ = run(*command)
        assert code.startswith("Error: ")
        assert file.name in code
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["refine", "--examples", "gone.csv"], "gone.csv does not exist"),
        (["refine", "--model", "xx_core_news_xl"], "spacy download xx_core_news_xl"),
        (["refine", "--model", "."], "neither a spaCy pipeline nor"),
        (["refine", "--gpu-id", "99"], "Cannot use GPU 99"),
        (["evaluate", "any", "a.json", "--output", "a.json"], "would replace the data"),
        (["init-config", "fine", "x.cfg"], "finetune, miner, refine"),
        (["init-config", "coarse", "x.cfg", "--lang", "english"], "language code"),
    ],
)
def test_slips_are_named(run, arguments, message):
    assert message in run(*arguments)[0]


@pytest.mark.parametrize(
    "name", ["coarse", "coarse-small", "coarse-paper", "refine", "finetune", "miner"]
)
def test_the_configs_folder_comes_from_init_config(run, name, tmp_path):
    assert run("init-config", name, "x.cfg")[0] == 0
    assert (tmp_path / "x.cfg").read_text() == (toy.ROOT / "configs" / f"{name}.cfg").read_text()


def test_init_config_follows_the_language_and_encoder(run):
    for options, expected in (([], "multilingual"), (["--encoder", "my models/a"], "my models/a")):
        run("init-config", "coarse", "x.cfg", "--lang", "de", *options)
        config = spacy.util.load_config("x.cfg", interpolate=True)
        assert config["nlp"]["lang"] == "de"
        assert expected in config["components"]["c2f_coarse"]["model"]["encoder"]["name"]


@pytest.mark.parametrize("content", ['{"text": "KLM", "spans": [', '{"text": "KLM", "spans": []}'])
def test_a_dev_file_that_cannot_be_scored_is_refused_before_the_fit(
    run, refining, tmp_path, monkeypatch, content
):
    (tmp_path / "dev.jsonl").write_text(content)
    monkeypatch.setattr("spacy_c2f.cli.refine.fulfil", None)
    assert run(*refining, "--dev", "dev.jsonl")[0].startswith("Error: dev.jsonl")


@pytest.mark.parametrize(
    ("name", "message"), [("1=ORG", "has already"), ("mined-9=x", "mined-1 to mined-4")]
)
def test_a_wrong_name_is_refused_before_mining(run, trained, monkeypatch, name, message):
    monkeypatch.setattr("spacy_c2f.cli.mine.mine", None)
    options = ["--texts", trained / "dev.jsonl", "--classes", 4, "--name", name, "--output", "out"]
    assert message in run("mine", trained / "model-best", *options)[0]


def test_the_command_names_flags_where_python_names_keywords(run, refining, coarse):
    code, _ = run(*refining, "--epochs", 2)
    assert code.endswith("Drop --epochs, or use --method finetune.")
    with pytest.raises(C2FError, match='Drop `epochs`, or use `method="finetune"`'):
        refine(coarse, epochs=2)


@pytest.mark.parametrize("command", ["refine", "evaluate", "explore", "suggest", "mine"])
def test_every_option_has_help(command):
    options = typer.main.get_command(app).commands[command].params
    assert [option.name for option in options if not option.help] == []


def test_known_names_are_given_listed_and_changed(run, refining, tmp_path):
    (tmp_path / "names.csv").write_text("name,label\nAldan Air,bank\n")
    (tmp_path / "more.txt").write_text("Delta, Inc.\n")
    assert "Known names" in run(*refining, "--names", "names.csv", "--output", "out")[1]
    assert "known name Aldan Air" in run("explain", "out", "Aldan Air bought new jets.")[1]
    changes = ["--add", "airline=more.txt", "--remove", "Aldan Air"]
    assert "--output" in run("names", "out", *changes)[0]
    assert "with 1 known name." in run("names", "out", *changes, "--output", "out")[1]
    assert run("names", "out") == (0, 'name,label\n"Delta, Inc.",airline\n')
