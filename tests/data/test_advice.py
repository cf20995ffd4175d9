"""What a message tells the user to do makes the file read, and what is skipped is counted."""

import json

import pytest

from spacy_c2f.data.annotations import ReadOptions, read_annotations
from spacy_c2f.data.formats.marked_text import SHAPE

IVO = [("Ivo left", [("Ivo", "PER")])]
HEADER = "text,entity,label\n"
SPAN = {"start": 0, "end": 3, "label": "PER"}
WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Name|label\n#Text=Ivo left\n"
WEBANNO += "1-1\t0-3\tIvo\tPER\n1-2\t4-8\tleft\t_\n"
CONLLU = "1\tIvo" + "\t_" * 7 + "\tname=B-PER\n2\tleft" + "\t_" * 8 + "\n"
CHOICE = {"text": "Ivo left", "spans": [SPAN], "options": [], "accept": ["PER"], "answer": "accept"}
RESULT = [{"type": "labels", "value": SPAN}]
TOKENS = [{"orth": "Ivo", "ner": "U-PER"}, {"orth": "left", "ner": "O"}]
GOOD = {
    "conll": "Ivo B-PER\nleft O\n",
    "iob": "Ivo|B-PER left|O\nIvo|B-PER left|O\n" * 3,
    "md": "[Ivo](PER) left",
    "csv": HEADER + "Ivo left,Ivo,PER\n",
    "start.csv": "text,entity,label,start\nIvo left,Ivo,PER,0\n",
    "end.csv": "text,label,start,end\nIvo left,PER,0,3\n",
    "lists.csv": 'text,spans\nIvo left,"[[0, 3, ""PER""]]"\nIvo left,"[]"\n',
    "tsv": WEBANNO,
    "conllu": CONLLU,
    "jsonl": json.dumps({"text": "Ivo left", "spans": [SPAN]}),
    "tokens.jsonl": json.dumps({"tokens": ["Ivo", "left"], "tags": ["B-PER", "O"]}),
    "gliner.json": json.dumps({"tokenized_text": ["Ivo", "left"], "ner": [[0, 0, "PER"]]}),
    "choice.jsonl": json.dumps(CHOICE),
    "argilla.json": json.dumps(
        {"fields": {"text": "Ivo left", "b": "x"}, "responses": {"a": [{"value": [SPAN]}]}}
    ),
    "studio.json": json.dumps({"data": {"text": "Ivo left"}, "annotations": [{"result": RESULT}]}),
    "annotator.json": json.dumps(
        {"classes": [], "annotations": [["Ivo left", {"entities": [SPAN]}]]}
    ),
    "v2.json": json.dumps({"paragraphs": [{"sentences": [{"tokens": TOKENS}]}]}),
}


@pytest.mark.parametrize(
    ("kind", "right", "wrong", "advice"),
    [
        ("conll", "B-PER", "O", "Give each token a tag, such as B-person"),
        ("conll", "left O", "left", "Give it the columns of the other rows"),
        ("conll", "left O", "left 0", "the capital letter O"),
        ("conll", "left O", "left PER", "a prefix and a label"),
        ("conll", "B-PER\nleft O", "B-PER[1]\nleft O", "Give the tag alone"),
        ("conll", "B-PER\nleft O", "L-PER\nleft B-A", "Begin it with B-PER"),
        ("conll", "Ivo B-PER\nleft", "1 B-PER\n2", "Give the words themselves"),
        ("conll", "B-PER\nleft O", "B-PER B-PER\nleft B-A O", "Delete the column"),
        ("iob", "left|O", "left", "Write left|O"),
        ("md", "](", "] (", "Write [mention](label)"),
        ("md", "PER", "https://example.com", "Replace it with a label"),
        ("md", "PER", "", "Give it one"),
        ("md", " left", " " + "=" * 1001 + " left", "Remove them"),
        ("md", "left", "le\0ft", "Remove it"),
        ("csv", HEADER, "", "under the headings text, entity and label"),
        ("csv", "text,", "passage,", "Rename it to text"),
        ("csv", "label", "label,label", "Keep one"),
        ("csv", "Ivo left", "", "Repeat the text"),
        ("csv", "Ivo left", '"Ivo left', "Put the whole cell in double quotes"),
        ("csv", ",Ivo,", ",Iva,", "Did you mean 'Ivo'"),
        ("csv", ",Ivo,", ",,", "Fill in the entity"),
        ("csv", "PER", "", "Fill in the label"),
        ("csv", "PER\n", "PER\n***\n", "Delete the row"),
        ("start.csv", "PER,0", "PER,1", "starts at [0]"),
        ("end.csv", "0,3", "0,30", "Correct them"),
        ("lists.csv", '"[]"', '"[1 2]"', "Write it as JSON"),
        ("tsv", "Ivo\tPER", "Ivo\t*", "Give each entity a value"),
        ("tsv", "left\t_", "left\t*", "Give it one"),
        ("tsv", "left\t_", "le", "Export the document again"),
        ("conllu", "left\t_", "left", "with tabs between them"),
        ("jsonl", '"text"', '"body"', SHAPE),
        ("jsonl", '"spans"', '"marks"', SHAPE),
        ("jsonl", json.dumps([SPAN]), '{"PER": "Ivo"}', SHAPE),
        ("jsonl", f'"spans": {json.dumps([SPAN])}', '"names": {"PER": "Ivo"}', SHAPE),
        ("jsonl", '"end": 3', '"end": 2', "'Ivo' (0, 3). Correct the offsets"),
        ("jsonl", '"end": 3', '"end": 30', "Correct its offsets"),
        ("jsonl", '"end": 3', '"end": 0', "the offset just past its last"),
        ("jsonl", '"end": 3', '"end": null', "Give a start and an end"),
        ("jsonl", '"PER"', "7", "Give the label's name"),
        ("jsonl", '"PER"}', '"PER"}, [0, 8, "A"]', "keep one"),
        ("jsonl", '"PER"}', '"PER"}, [4, 8, "O"]', "leave the other words unmarked"),
        ("jsonl", '"PER"}', '"PER", "text": "Eva"}', "restore the text"),
        ("jsonl", "]}", "]", "Correct it"),
        ("tokens.jsonl", ', "O"', "", "Give each token one tag"),
        ("tokens.jsonl", '"left"', "7", "Put it in quotes"),
        ("tokens.jsonl", '"Ivo"', '""', "Fill it in"),
        ("tokens.jsonl", '"O"', "2.5", "Write a name, such as O"),
        ("gliner.json", "0, 0", "0, 2", "the numbers of its first and last token"),
        ("choice.jsonl", '["PER"]', '["PER", "ORG"]', "choose one label"),
        ("argilla.json", '"text"', '"body"', 'Rename that one to "text"'),
        ("studio.json", "Ivo left", "/data/upload/1/a.txt", "'/data/upload/1/a.txt' in place of"),
        ("studio.json", '"labels"', '"taxonomy"', "Mark them with a Labels tag"),
        ("annotator.json", '"Ivo left", ', "", 'Write [text, {"entities"'),
        ("v2.json", '"orth"', '"word"', 'with "orth" and "ner" in each token'),
    ],
    ids=lambda value: value[:16],
)
def test_undoing_the_fault_as_advised_makes_the_file_read(
    kind, right, wrong, advice, save, refusal, marks
):
    assert advice in refusal(save(f"a.{kind}", GOOD[kind].replace(right, wrong, 1)))
    assert marks(save(f"a.{kind}", GOOD[kind])) == IVO


@pytest.mark.parametrize(
    ("name", "content", "advice", "options"),
    [
        (
            "a.jsonl",
            [["Ivo left", {"entities": [[0, 2, "PER"]]}]],
            "`whole_words`",
            {"whole_words": True},
        ),
        ("a.conll", "Ivo 1\nleft 0\n", "`tag_names` O,B-PER,I-PER", {"tag_names": ["O", "B-PER"]}),
        ("a.md", GOOD["md"].encode("utf-16-le"), "utf-16-le", {"encoding": "utf-16-le"}),
        ("a.md", "[Ivo](PER) left\n[Eva] (PER)", "`skip_bad`", {"skip_bad": True}),
        ("a.spacy", GOOD["md"], "with `format`", {"format": "inline"}),
    ],
    ids=lambda value: str(value)[:16],
)
def test_the_option_that_is_advised_reads_the_file(
    name, content, advice, options, save, refusal, marks
):
    assert advice in refusal(save(name, content))
    assert marks(save(name, content), **options) == IVO


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", [{"a": 1}]),
        ("b.jsonl", [{"tokens": []}]),
        ("c.jsonl", [{"tokenized_text": 1, "ner": 1}]),
    ],
)
def test_the_record_that_a_message_shows_can_be_read(name, content, save, refusal, marks):
    shown = refusal(save(name, content)).partition("Write each record as ")[2]
    assert marks(save(name, [json.JSONDecoder().raw_decode(shown)[0]])) == IVO


def test_brats_marks_are_read_once_their_text_lies_beside_them(save, refusal, marks):
    path = save("a.ann", "T1\tPER 0 3\tIvo\n")
    assert "a.txt beside it" in refusal(path)
    save("a.txt", "Ivo left")
    assert marks(path) == IVO
    assert "one unbroken span" in refusal(save("a.ann", "T1\tPER 0 1;4 8\tI left\n"))


@pytest.mark.parametrize(
    ("text", "span", "mention"),
    [
        ("Ivo left", (4, 9), "left"),
        ("Acme Inc., it said", (0, 10), "Acme Inc."),
        ("(Ivo) left", (0, 4), "Ivo"),
        ("Ivo (senior) left", (0, 12), "Ivo (senior)"),
    ],
)
def test_whole_words_trims_only_what_strays(text, span, mention, marks):
    source = [(text, {"entities": [(*span, "X")]})]
    assert marks(source, whole_words=True) == [(text, [(mention, "X")])]


@pytest.mark.parametrize(
    ("name", "bad"),
    [
        ("jsonl", '{"text": "Ab Cd Ef", "spans": [[0, 2, "A"], [3, 4, "A"], [6, 8, "A"]]}'),
        ("jsonl", '{"text": "Ab Cd Ef", "spans": [[0, 2, "A"], [3], [6, 8, "A"]]}'),
        ("jsonl", '{"text": "a b c", "spans": [[0,1,"A"], [2,3,"A"], [2,3,"B"], [4,5,"A"]]}'),
        ("conll", "Ab B-A\nCd A\nEf B-A\n"),
        ("conll", "Ab B-A\nCd\nEf B-A\n"),
        ("md", "[Ab](A) [Cd] (A) [Ef](A)"),
    ],
)
def test_skip_bad_counts_the_good_marks_that_go_with_a_record(name, bad, save, english):
    path = save(f"a.{name}", f"{GOOD[name]}\n{bad}")
    [note] = read_annotations(path, english, ReadOptions(skip_bad=True)).notes
    assert note.startswith("Skipped, with 2 good marks: ")


def test_the_mention_of_a_skipped_row_is_unknown_and_not_outside(save, english):
    path = save("a.csv", HEADER + "Ivo met Eva,Ivo,A\nIvo met Eva,Eve,A\nMax left,Max,A\n")
    records = read_annotations(path, english, ReadOptions(skip_bad=True)).records
    assert [record.complete for record in records] == [False, True]
