"""What is particular to each format: the forms that it accepts and the faults that it names."""

import json

import openpyxl
import pytest
from spacy.tokens import DocBin

from spacy_c2f.cli.reading import FormatOption, parse_tag_names
from spacy_c2f.data import limits
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.data.formats.detection import FORMATS
from spacy_c2f.errors import C2FError

IVO = [("Ivo left", [("Ivo", "PER")])]
HEADER = "text,entity,label\n"
SPAN = {"start": 0, "end": 3, "label": "PER"}


def task(value, kind="labels", **data):
    result = {"type": kind, "to_name": "text", "value": value}
    return {"data": data or {"text": "Ivo left"}, "annotations": [{"result": [result]}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("header.tsv", "Token\tTag\nIvo\tPER\nleft\tO\n"),
        ("numbered.conll", "# text = Ivo left\n1\tIvo\tB-PER\n2\tleft\tO\n"),
        ("aligned.txt", "# note\nIvo    B-PER  \nleft   O\n"),
        ("quoted.tsv", '"Ivo"\t"B-PER"\n"left"\t"O"\n'),
        ("lower.txt", "Ivo b-PER\nleft O\n"),
        ("remarks.conll", "Ivo B-PER ok\nleft O ok\n"),
        ("tag-first.txt", "B-PER\tIvo\nO\tleft\n"),
        ("offsets.tsv", "w1\t0-3\tIvo\tivo\tB-PER\t-\nw2\t4-8\tleft\tleave\tO\t-\n"),
        ("gaps.tsv", "Ivo\tx\tB-PER\t0\nleft\t\tO\t4\n"),
        ("underscore.conll", "Ivo B_PER\nleft O\n"),
        ("suffixed.conll", "Ivo PER-B\nleft O\n"),
        ("keys.conll", "Ivo a=b|NE=B-PER\nleft _\n"),
        ("slashes.txt", "Ivo/NNP/PER left/VBD/O\n"),
        ("bare-keys.conll", "Ivo NE=PER\nleft NE=O\n"),
        ("wikiann.txt", "en:Ivo\tB-PER\nen:left\tO\n"),
        ("name.tsv", "Name\tLabel\nIvo\tB-PER\nleft\tO\n"),
        ("no-header.csv", "Ivo,B-PER\nleft,O\n"),
        ("blanks.csv", "word;tag\nIvo;B-PER\nleft;\n"),
        ("fenced.csv", "```csv\n" + HEADER + "Ivo left,Ivo,PER\n```\n"),
        ("table.md", "| text | entity | label |\n|---|:---|---|\n| Ivo left | Ivo | PER |\n"),
        ("offsets.csv", 'text,start,end,label\n" Ivo left",1,4,PER\n'),
        ("pandas.csv", ",text,entities\n0,Ivo left,\"[(0, 3, 'PER')]\"\n"),
        ("tag-lines.csv", "text,labels\nIvo left,B-PER O\n"),
        ("wrapped.json", json.dumps({"examples": [{"text": "Ivo left", "spans": [SPAN]}]})),
        ("other-key.jsonl", [{"words": ["Ivo", "left"], "bio": ["B-PER", "O"]}]),
        ("rasa.md", "## intent:go\n- [Ivo](PER:Ivo B) left\n## synonym:Ivo\n- Ivy\n"),
        ("rasa.yml", 'nlu:\n- intent: go\n  examples: |\n    - [Ivo]{"entity": "PER"} left\n'),
        ("title.csv", "My examples\n,,\n LABEL ,Notes,Sentence,Mention\nPER,ok, Ivo left ,Ivo\n\n"),
        ("excel.csv", "sep=;\ntext;entity;label;\nIvo left;Ivo;PER ;\ntext;entity;label;\n"),
        ("list.md", "## People\n\n- [Ivo](PER) left\n"),
        ("one.json", json.dumps({"text": "Ivo left", "ents": [SPAN]}, indent=2)),
        ("pair.jsonl", [["Ivo left", {"entities": [["0", 3.0, "PER"]]}]]),
        (
            "min.json",
            [[{"text": "Ivo left", "label": [{"start": 0, "end": 3, "labels": ["PER"]}]}]],
        ),
        ("topic.jsonl", [{"text": "Ivo left", "label": "news", "spans": [SPAN, SPAN]}]),
        ("padded.jsonl", [{"tokens": [" Ivo ", "left"], "tags": ["B-PER ", "O"]}]),
        (
            "both.jsonl",
            [{"tokens": ["Ivo", "left"], "ner_tags": [1, 0], "fine_ner_tags": ["PER", "O"]}],
        ),
        ("field.json", [task({**SPAN, "text": "Ivo"}, url="https://example.com/a", b="Ivo left")]),
    ],
)
def test_other_forms_of_one_example(name, content, save, marks):
    assert marks(save(name, content)) == IVO


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", "Ivo B-PER\nleft\nus O\n", "line 2: 'left' has 1 column, not 2"),
        ("a.txt", "My report\t\n\nIvo\tPER\nleft\tO\nus\tO\n", "line 1: 'My report' has 1 column"),
        ("a.conll", "Ivo B-PER\nBrandt PER\n", "'Brandt' is tagged 'PER'"),
        ("a.conll", "Ivo NNP B-NP O\nleft VBD B-VP O\n", "no column of the file marks any"),
        ("a.conll", "Ivo NNP\nleft VBD\n", "no column of the file marks any entity"),
        ("a.conll", "a 1 Ivo NNP (PER)\na 2 left VBD *\n", "no column of the file marks any"),
        ("a.conll", "1-1 B-PER\n1-2 O\n", "no token in the file is a word"),
        ("a.conll", "Ivo PER[1]\nleft O\n", "more than a tag"),
        ("a.jsonl", [{"tokens": [*"abc"], "tags": ["DT", "NN", "VB"]}], "no tag is O"),
        ("a.jsonl", [{"text": "Ivo left", "spans": [[4, 8, "O"]]}], "a token's tag"),
        ("a.jsonl", [{"text": "Ivo left", "spans": [[0, 3, "A\0"]]}], "no usable label"),
        ("a.csv", HEADER + "Ivo left,Ivo,PER\n```\n", "row 3 has only '```'"),
        ("a.csv", "tokens,tags\n['a' 'b'],\"['O', 'B-X']\"\n", "is not a whole list"),
        ("a.csv", "word,tag\nIvo,B-PER\n,,O\n", "row 3: '  O' has 3 columns, not 2"),
        ("a.conll", "Ivo PER\nleft 0\n", "capital letter O"),
        ("a.conll", "Ivo B-PER\nBrandt L-ORG\n", "No ORG entity has begun"),
        ("a.txt", "Ivo\t1\nleft\t0\n", "`tag_names`"),
        ("a.tsv", "Ivo\tPER\nBarclays\tORG\n", "has no header"),
        ("a.txt", "Just some prose.\nAnd more of it, unmarked.\n", "cannot tell the format"),
        ("a.md", "[Ivo] (PER) left", "is not a whole mark"),
        ("a.md", "[Ivo](PER left", "is not a whole mark"),
        ("a.md", "[Ivo(PER) left", "is not a whole mark"),
        ("a.md", "[Bank of [Halden](LOC)](ORG)", "no mark inside another"),
        ("a.md", "[Ivo]() left", "no usable label"),
        ("a.md", "See [this](https://example.com)", "is a link"),
        ("a.csv", "Ivo left,Ivo,PER\n", "has no header"),
        ("a.csv", HEADER + "Ivo met Ivo,Ivo,PER\n", "row 2: 'Ivo' occurs 2 times"),
        ("a.csv", HEADER + "Well, Ivo left,Ivo,PER\n", "row 2 has 4 cells under 3 headings"),
        ("a.csv", HEADER + '"Ivo left,Ivo,PER\nIt rained,,\n', "row 2 has a stray or unclosed"),
        ("a.csv", HEADER + "Ivo left,Ivo,\n", "but no label"),
        ("a.csv", HEADER + "Ivo left,,PER\n", "but no entity"),
        ("a.csv", HEADER + ",Ivo,PER\n", "row 2 has no text"),
        ("a.csv", HEADER + "Ivory sold,Ivo,PER\n", "nearest whole span is 'Ivory'"),
        ("a.csv", "text,entity,label,entity,label\n", "two columns are named"),
        ("a.csv", "text,entity,label,start\nIvo left,Ivo,PER,1\n", "starts at [0]"),
        ("a.csv", (HEADER + "Zoë left,Zoë,PER\n").encode("cp1252"), 'encoding="cp1252"'),
        ("a.jsonl", [{"text": "Ivo left", "marks": [SPAN]}], "unknown key 'marks'"),
        ("a.jsonl", [{"text": "Ivo left", "label": ["PER"]}], "marks no span"),
        ("a.jsonl", [{"text": "Ivo left", "spans": [{**SPAN, "label": 7}]}], "has the label 7"),
        ("a.jsonl", [{"text": "Ivo left", "spans": [{**SPAN, "text": "Eva"}]}], "said to be 'Eva'"),
        ("a.jsonl", [{"text": "Ivo left", "spans": [[3, 0, "PER"]]}], "covers no text"),
        ("a.jsonl", [{"text": "Ivo \ud83d", "spans": [SPAN]}], "half of a character"),
        ("a.jsonl", [{"text": "Ivo left", "answer": "reject"}], "left out 1 rejected record"),
        ("a.jsonl", '\n{"text": "Ivo", "spans": [[0, 3, "A"]], "spans": []}', "line 2 has two"),
        ("a.json", '[\n{"text": "Ivo"},\n]', "line 3, column 1"),
        ("a.json", [task({"start": "/p[1]"}, "hypertextlabels")], "'hypertextlabels'"),
        ("a.jsonl", '{"text": "a", "meta": ' + "[" * 101 + "]" * 101 + "}", "limit of 100 levels"),
        ("a.json", "[" * 100_000, "limit of 100 levels"),
        ("a.jsonl", [{"text": "a" * 1_000_001}], "over the limit of 1,000,000"),
        ("a.spacy", b"not a DocBin", "is damaged"),
        ("a.xlsx", b"not a workbook", "is damaged"),
        ("a.xls", b"\xd0\xcf", "Save it as .xlsx"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_faults_are_named(name, content, message, save, refusal):
    said = refusal(save(name, content))
    assert name in said and message in said


def test_an_endless_line_is_refused(save, refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 20)
    assert "line 2 is over the limit of 20" in refusal(save("a.md", "[Ivo](PER)\n" + "a" * 99))


def test_paths_and_options_that_cannot_work(tmp_path, save, refusal):
    path = save("a.md", "[Ivo](PER) left")
    assert "Cannot read" in refusal(tmp_path / "absent.csv")
    assert "no .spacy files" in refusal(tmp_path)
    assert "Unknown encoding 'utf-9'" in refusal(path, encoding="utf-9")
    assert "Did you mean 'label-studio'" in refusal(path, format="labelstudio")


def test_the_format_option_overrides_recognition(save, marks):
    assert marks(save("a.json", "[Ivo](PER) left"), format="inline") == IVO
    assert all(name in FormatOption.__metadata__[0].help for name in FORMATS)


def test_integer_tags_take_their_names(save, marks, refusal):
    path = save("a.conll", "Ivo 2\nleft 0\n")
    assert marks(path, tag_names=["O", "B-ORG", "B-PER"]) == IVO
    assert "'2'. `tag_names` gives only 0 to 1" in refusal(path, tag_names=["O", "B-ORG"])


@pytest.mark.parametrize("text", ["O, B-PER", "\ufeffO\r\nB-PER\r\n", '[\n "O",\n "B-PER"\n]\n'])
def test_tag_names_come_from_a_file_or_a_list(text, save):
    assert parse_tag_names(str(save("names.txt", text))) == parse_tag_names("O,B-PER")
    assert parse_tag_names("O,B-PER") == ["O", "B-PER"]


@pytest.mark.parametrize("value", ["absent.txt", "O,,B-PER", '{"0": "O", "1": "B-PER"}'])
def test_bad_tag_names_are_refused(value):
    with pytest.raises(C2FError, match="--tag-names"):
        parse_tag_names(value)


def test_tokens_of_a_script_without_spaces_are_joined_without_them(save, marks):
    path = save("a.conll", "彭 B-name\n军 I-name\n来 O\n\ncalled O\n北京 B-city\n")
    assert marks(path) == [("彭军来", [("彭军", "name")]), ("called 北京", [("北京", "city")])]


def test_a_start_column_tells_repeated_mentions_apart(save, english):
    path = save("a.csv", "text,entity,label,start\nIvo met Ivo,Ivo,A,8\nIvo met Ivo,Ivo,B,0\n")
    assert read_annotations(path, english).records[0].entities == ((0, 3, "B"), (8, 11, "A"))


def test_a_mention_is_found_as_a_whole_word_however_it_is_spaced(save, english):
    path = save("a.csv", HEADER + "Ivory and Ivo,Ivo,PER\nZoe\u0308\xa0Li won,Zoë Li,PER\n")
    records = read_annotations(path, english).records
    assert [record.entities for record in records] == [((10, 13, "PER"),), ((0, 7, "PER"),)]


def test_quotes_typed_in_a_tab_separated_sheet_are_text(save, marks):
    path = save("a.tsv", 'text\tentity\tlabel\n"Bye", said Ivo\tIvo\tPER\n')
    assert marks(path) == [('"Bye", said Ivo', [("Ivo", "PER")])]


def test_every_sheet_of_a_workbook_is_read_or_noted(tmp_path, english, marks):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for title, row in {"people": ["Ivo left", "Ivo", "PER"], "jets": ["A 747", 747, "JET"]}.items():
        sheet = book.create_sheet(title)
        for cells in (["Examples"], [], [None, "Text", "Entity", "Label"], [None, *row]):
            sheet.append(cells)
    path = tmp_path / "a.xlsx"
    book.save(path)
    assert marks(path) == [*IVO, ("A 747", [("747", "JET")])]
    assert "left out the sheet 'Sheet'" in read_annotations(path, english).notes[0]


@pytest.mark.parametrize(
    "record",
    [
        {"text": "🙂🙂 Ivo left", "label": [[5, 8, "PER"]]},
        {"text": "🙂🙂 Ivo left", "label": [[3, 6, "PER"]]},
        task({"start": 5, "end": 8, "text": "Ivo", "labels": ["PER"]}, text="🙂🙂 Ivo left"),
    ],
)
def test_browser_offsets_are_read_in_the_unit_that_fits(record, save, marks):
    assert marks(save("a.jsonl", [record])) == [("🙂🙂 Ivo left", [("Ivo", "PER")])]


@pytest.mark.parametrize(
    ("extra", "complete"),
    [
        ({"_view_id": "ner_manual"}, True),
        ({"_view_id": "ner"}, False),
        ({"spans": [{**SPAN, "answer": "accept"}, {**SPAN, "end": 8, "answer": "reject"}]}, False),
    ],
)
def test_a_yes_or_no_answer_says_nothing_of_other_tokens(extra, complete, save, english):
    path = save("a.jsonl", [{"text": "Ivo left", "spans": [SPAN], "answer": "accept", **extra}])
    [record] = read_annotations(path, english).records
    assert (record.entities, record.complete) == (((0, 3, "PER"),), complete)


def test_a_folder_of_docbins_is_read_in_order(tmp_path, english, marks):
    for name in ("b", "a", ".hidden"):
        doc = english(f"Ivo {name}")
        doc.ents = [doc.char_span(0, 3, "PER")]
        DocBin(docs=[doc]).to_disk(tmp_path / f"{name}.spacy")
    assert [text for text, _ in marks(tmp_path)] == ["Ivo a", "Ivo b"]
