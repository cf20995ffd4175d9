import json

import openpyxl
import pytest

from spacy_c2f.data.name_lists import NameList
from spacy_c2f.data.scheme import read_scheme
from spacy_c2f.errors import C2FError

PAIRS = [("Delta, Inc.", "airline"), ("Société Générale", "bank")]
PATTERNS = [
    {"label": "airline", "pattern": "Delta, Inc."},
    {"label": "bank", "pattern": [{"TEXT": "Société"}, {"orth": "Générale"}], "id": "sg"},
    {"label": "bank", "pattern": [{"IS_TITLE": True}, {"LOWER": "bank"}]},
]


def read(source, **options):
    names = NameList(**options)
    names.read(source)
    return [own[:2] for own in names.names], names.notes


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'name,label\n"Delta, Inc.",airline\nSociété Générale,bank\n'),
        ("a.csv", "\ufeffOurs\r\n\r\nLabel;Name\r\nairline;Delta, Inc.\r\nbank ;Société  Générale"),
        ("a.txt", "entity\ttype\tnote\nDelta, Inc.\tairline\nSociété Générale\tbank\told\n"),
        ("a.jsonl", "\n".join(map(json.dumps, PATTERNS))),
        ("a.json", json.dumps(PATTERNS, indent=2)),
    ],
)
def test_sheets_and_patterns(name, content, save):
    assert read(save(name, content))[0] == PAIRS


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Name", "Label"), *PAIRS]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[0] == PAIRS


def test_python_objects():
    assert read(iter(PAIRS)) == read({label: [name] for name, label in PAIRS}) == (PAIRS, [])
    names, (note,) = read(PATTERNS)
    assert names == PAIRS
    assert "left out 1 pattern" in note


def test_a_plain_list_takes_its_label_from_outside(save):
    path = save("airline.txt", "Name\nDelta, Inc.\n\n KLM\n")
    expected = [(name, "airline") for name in ("Delta, Inc.", "KLM")], []
    assert read(f"airline={path}") == read({"airline": path}) == expected
    assert read(path, labels=["airline"]) == expected
    with pytest.raises(C2FError, match=r"which label 'Delta, Inc\.' has.*LABEL="):
        read(path)


def test_the_label_file_lists_names_or_points_beside_itself(save):
    save("banks.txt", "Société Générale\n")
    path = save("a.yml", "labels:\n airline: {names: ['Delta, Inc.']}\n bank: {names: banks.txt}")
    names = NameList()
    names.read_scheme(read_scheme(path), path.parent)
    assert [own[:2] for own in names.names] == PAIRS
    with pytest.raises(C2FError, match=r"names of 'bank'.*neither a file nor a list"):
        names.read_scheme(read_scheme({"labels": {"bank": {"names": "ING"}}}), path.parent)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name,label\nING,bank\nKLM,", "a.csv, row 3 has the name 'KLM' but no label"),
        ("a.csv", "name,label\nING,bank\n,bank", "row 3 has '' for a name"),
        ("a.csv", "name,label\nING,bank\nDelta, Inc.,airline", "row 3 has more cells.*quotes"),
        ("a.jsonl", '{"name": "ING", "label": "bank"}\n{"text": "KLM"}', "record 2.*not a name"),
    ],
)
def test_a_bad_record_is_named_or_skipped(name, content, message, save):
    with pytest.raises(C2FError, match=message):
        read(save(name, content))
    names, notes = read(save(name, content), skip_bad=True)
    assert (names, len(notes)) == ([("ING", "bank")], 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("KLM,airline", "row 1 has several cells.*no headings"),
        ("name,label\n", "has no names"),
        ("name,label\nKLM,airline", "row 2 has the label 'airline', but .* given for 'bank'"),
    ],
)
def test_a_file_that_is_no_list_for_its_label(content, message, save):
    with pytest.raises(C2FError, match=message):
        read({"bank": save("a.csv", content)})
