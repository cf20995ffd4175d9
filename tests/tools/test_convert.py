from pathlib import Path

import pytest
import spacy
import typer
from typer.testing import CliRunner

from spacy_c2f.cli.convert import convert_command
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.records import Entity, Record
from spacy_c2f.errors import C2FError
from spacy_c2f.tools.convert import convert

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
SHEET = INPUTS / "same" / "sheet.csv"
BLANK = spacy.blank("en")


def read(path):
    return read_annotations(path, BLANK).records


def labels(path):
    return {entity.label for record in read(path) for entity in record.entities}


@pytest.mark.parametrize("suffix", [".jsonl", ".spacy"])
def test_output_reads_back_with_tokens_gaps_and_conflicts(suffix, tmp_path):
    records = [
        Record(
            "🙂 New Yorker\u2028left",
            (Entity(2, 10, "LOC"),),
            ((0, 1), (2, 10), (10, 12), (12, 17)),
        ),
        Record("Ivo left", (Entity(0, 3, "A"),), ((0, 3), (4, 8)), complete=False),
        Record("Ivo left", (Entity(0, 3, "B"),), ((0, 3), (4, 8))),
    ]
    convert(records, tmp_path / f"out{suffix}")
    assert read(tmp_path / f"out{suffix}") == records


@pytest.mark.parametrize("path", sorted((INPUTS / "same").iterdir()), ids=lambda path: path.name)
def test_every_export_converts_without_loss(path, tmp_path, monkeypatch):
    monkeypatch.setattr(spacy, "blank", lambda lang: BLANK)
    convert(path, tmp_path / "out.jsonl")
    assert read(tmp_path / "out.jsonl") == read(path)


def test_the_dev_share_has_no_text_in_common_and_ignores_order(tmp_path):
    records = [
        Record(f"a {number:02}", (Entity(0, 1, label),), ((0, 1), (2, 4)))
        for number in range(20)
        for label in "AB"
    ]
    train, dev = tmp_path / "train.spacy", tmp_path / "dev.jsonl"

    def split(records, seed):
        convert(records, train, lang="xx", dev_output=dev, dev_share=0.25, seed=seed)
        return {record.text for record in read(train)}, {record.text for record in read(dev)}

    train_texts, dev_texts = split(records, 0)
    assert (len(train_texts), len(dev_texts), train_texts & dev_texts) == (15, 5, set())
    assert split(records[::-1], 0)[1] == dev_texts != split(records, 1)[1]


def test_labels_can_be_cut_or_mapped(tmp_path):
    out, label_map = tmp_path / "out.jsonl", tmp_path / "map.json"
    convert(SHEET, out, coarse=True)
    assert labels(out) == {"person", "organization"}
    label_map.write_text('{"Person": "PER"}')
    result = convert(out, tmp_path / "mapped.jsonl", label_map=label_map)
    assert labels(tmp_path / "mapped.jsonl") == {"PER", "organization"}
    assert result.notes == ["Kept the labels that the map does not list: organization."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"input": INPUTS / "refused" / "overlap.jsonl"}, "overlaps"),
        ({"input": "out.jsonl"}, "named twice"),
        ({"output": "out.csv"}, r"\.spacy or \.jsonl"),
        ({"dev_output": "./out.jsonl"}, "named twice"),
        ({"dev_output": "out.jsonl/dev.jsonl"}, "Cannot write"),
        ({"dev_share": 0.1}, "Add --dev-output"),
        ({"dev_output": "dev.jsonl", "dev_share": 20}, "between 0 and 1"),
        ({"input": [Record("one")], "dev_output": "dev.jsonl"}, "2 different texts"),
        ({"coarse": True, "label_map": {}}, "Use one"),
        ({"label_map": {"a": 1}}, "maps 'a' to 1"),
        ({"lang": "klingon"}, "`lang` klingon"),
    ],
)
def test_a_refusal_leaves_earlier_output_alone(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out.jsonl").write_text("earlier")
    with pytest.raises(C2FError, match=message):
        convert(**{"input": SHEET, "output": "out.jsonl", "lang": "xx", **arguments})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("out.jsonl", "earlier")
    ]


def test_an_output_never_replaces_a_file_of_the_input_folder(tmp_path):
    convert(SHEET, tmp_path / "part.spacy")
    with pytest.raises(C2FError, match="in the input folder"):
        convert(tmp_path, tmp_path / "part.spacy")


def test_the_command_passes_its_options_and_prints_what_it_did(tmp_path):
    source, out = tmp_path / "in.data", tmp_path / "out.spacy"
    source.write_bytes("Zoë 1\nleft 0\n\nbad 9\n".encode("cp1252"))
    app = typer.Typer()
    app.command()(convert_command)
    options = "--format columns --encoding cp1252 --tag-names O,B-person-other --skip-bad --coarse"
    result = CliRunner().invoke(app, [str(source), str(out), *options.split()])
    assert result.exit_code == 0
    assert "'bad' is tagged '9'" in result.output
    assert "1 record, 1 entity, 1 label." in result.output
    assert labels(out) == {"person"}
