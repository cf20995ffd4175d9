"""What is particular to each annotation tool, and to corpora with several columns of tags."""

import openpyxl
import pytest

from spacy_c2f.data.annotations import read_annotations

TEXT = "Ivo met Eva"
IVO, EVA = {"start": 0, "end": 3, "label": "A"}, {"start": 8, "end": 11, "label": "B"}
WEBANNO = "#FORMAT=WebAnno TSV 3.3\n"
NAMED = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n"
POS = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"


def feedback(span, status):
    return {"user_id": None, "value": {key: [own] for key, own in span.items()}, "status": status}


def tabs(text):
    return text.replace("  ", "\t")


def test_of_two_labels_for_one_span_the_finer_is_read(save, marks, notes):
    path = save("a.tsv", tabs("Ivo  per  athlete\nmet  O  O\nEva  per  actor\n"))
    assert marks(path) == [(TEXT, [("Ivo", "athlete"), ("Eva", "actor")])]
    assert "left out 2 second labels" in notes(path)


def test_tags_stacked_in_one_cell_are_layers(save, marks):
    path = save("a.conll", "Bank B-ORG\nof I-ORG\nHalden L-ORG|U-LOC\nfell O\n")
    assert marks(path) == [("Bank of Halden fell", [("Bank of Halden", "ORG")])]


@pytest.mark.parametrize(
    "content",
    [
        "1,Ivo,B-A\n2,left,O\n3,us,O\n1,It,O\n2,rained,O\n",
        "s1,Ivo,B-A\ns1,left,O\ns1,us,O\ns2,It,O\ns2,rained,O\n",
        "token,tag\nIvo,B-A\nleft,O\nus,O\n,\nIt,O\nrained,O\n",
        "sentence_id,words,labels\n0,Ivo,B-A\n\n0,left,O\n0,us,O\n1,It,O\n1,rained,O\n",
        "Sentence\tWord\tTag\n1\tIvo\tB-A\n\tleft\tO\n\tus\tO\n2\tIt\tO\n\trained\tO\n",
    ],
)
def test_sentences_of_token_rows_end_by_any_of_their_signs(content, save, marks, tmp_path):
    expected = [("Ivo left us", [("Ivo", "A")]), ("It rained", [])]
    assert marks(save("a.csv", content)) == expected
    book = openpyxl.Workbook()
    for line in content.replace("\t", ",").splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "a.xlsx")
    assert marks(tmp_path / "a.xlsx") == expected


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Ivo\tB-A\n" + "go\tO\n" * 40, "all 41 tokens as one text"),
        ("Mot\tSorte\nIvo\tA\n" + "go\tO\n" * 9, "Delete it if it is a header"),
        ("Ivo\tB-A\nleft\t_\n", "took the tag _ for unknown"),
        ("B-A\tIvo\nO\tleft\n", "the tokens from column 2, and the tags from 1"),
    ],
    ids=range(4),
)
def test_a_guess_about_columns_is_noted(content, note, save, notes):
    assert note in notes(save("a.conll", content))


def test_conllu_keeps_its_spacing_and_reads_the_words_of_a_range(save, marks):
    rows = ["1-2 Ivo's _", "1 Ivo NE=B-A", "2 's _", "2.1 x _", "3-4 du SpaceAfter=No", "3 de _"]
    rows += ["4 le _", "5 ! _"]
    lines = ("\t".join([id, form, *"_" * 7, misc]) for id, form, misc in map(str.split, rows))
    assert marks(save("a.conllu", "\n".join(lines))) == [("Ivo's de le!", [("Ivo", "A")])]


def test_webanno_reads_escapes_parts_of_tokens_and_stacked_marks(save, marks, notes):
    body = (
        "\n\n#Text=Halden Press\n#Text=\\[ex-Ivo\n"
        "1-1  5-11  Halden  NN  *[1]|*[2]  big\\_org[1]|LOC[2]\n"
        "1-2  12-17  Press  NN  *[1]  big\\_org[1]\n"
        "1-3  18-19  \\[  X  _  _\n1-4  19-25  ex-Ivo  NN  _  _\n1-4.1  22-25  Ivo  _  *  PER\n"
    )
    path = save("a.tsv", WEBANNO + POS + NAMED + tabs(body))
    assert marks(path) == [("Halden Press\n[ex-Ivo", [("Halden Press", "big_org"), ("Ivo", "PER")])]
    assert "left out 1 nested span" in notes(path)


def test_webanno_counts_an_emoji_twice_before_a_part_of_a_token(save, marks):
    body = "#Text=🙂Ivo!\n1-1  0-6  🙂Ivo!  _  _\n1-1.1  2-5  Ivo  *  PER\n"
    assert marks(save("a.tsv", WEBANNO + NAMED + tabs(body))) == [("🙂Ivo!", [("Ivo", "PER")])]


def test_webanno_says_which_of_several_features_it_read(save, marks, notes):
    layer = "#T_SP=webanno.custom.Name|mood|Type\n"
    path = save("a.tsv", WEBANNO + layer + tabs("#Text=Ivo\n1-1  0-3  Ivo  glad  PER\n"))
    assert marks(path) == [("Ivo", [("Ivo", "PER")])]
    assert "from Name.Type, and left out Name.mood" in notes(path)


@pytest.mark.parametrize("counted", [0, 1])
def test_brat_offsets_may_or_may_not_count_windows_line_endings(counted, save, marks):
    save("a.txt", "It rained\r\nIvo left\r\n")
    path = save("a.ann", f"T1\tPER {10 + counted} {13 + counted}\tIvo\n")
    assert marks(path) == [("It rained", []), ("Ivo left", [("Ivo", "PER")])]


def test_brat_joins_the_lines_of_a_mark_and_leaves_out_events(save, marks, notes):
    save("a.txt", "See Ivo\nBrandt go\n\nEva\n")
    spans = "T1  PER 4 7;8 14  Ivo Brandt\nT2  Move 15 17  go\nE1  Move:T2 Who:T1\nT3  X 4 7  Ivo\n"
    path = save("a.ann", tabs(spans))
    assert marks(path) == [("See Ivo\nBrandt go", [("Ivo\nBrandt", "PER")]), ("Eva", [])]
    assert "left out 1 event trigger, 1 nested span" in notes(path)


@pytest.mark.parametrize("chosen", ["athlete", 7])
@pytest.mark.parametrize(
    "view", [{"_view_id": "choice"}, {"_view_id": "review", "view_id": "choice"}]
)
def test_a_prodigy_choice_is_the_label_of_the_span_shown(chosen, view, save, english):
    task = {"text": TEXT, "spans": [IVO], "options": [{"id": chosen, "text": "athlete"}], **view}
    path = save("a.jsonl", [{**task, "answer": "accept", "accept": own} for own in ([chosen], [])])
    read = read_annotations(path, english)
    assert [(r.entities, r.complete) for r in read.records] == [(((0, 3, "athlete"),), False)]
    assert "left out 1 unanswered record" in read.notes[0]


def test_label_studios_ground_truth_overrules_other_annotations(save, marks):
    annotations = [
        {"result": [{"type": "labels", "value": span}], "ground_truth": span is EVA}
        for span in (IVO, EVA)
    ]
    path = save("a.json", [{"data": {"text": TEXT}, "annotations": annotations}])
    assert marks(path) == [(TEXT, [("Eva", "B")])]


@pytest.mark.parametrize(
    "records",
    [
        [
            {
                "text": TEXT,
                "ner.suggestion": [EVA],
                "ner.responses": [[IVO], [EVA]],
                "ner.responses.status": ["submitted", "discarded"],
                "topic.responses": [["news"]],
            }
        ],
        [
            {"text": TEXT, "annotation": [["A", 0, 3]], "annotation_agent": "a"},
            {"text": TEXT, "annotation": [EVA], "annotation_agent": "a", "status": "Discarded"},
            {"text": "Max", "annotation": None, "annotation_agent": None, "prediction": [IVO]},
        ],
        [
            {
                "body": TEXT,
                "ner": [feedback(IVO, "submitted"), feedback(EVA, "draft")],
                "ner-suggestion": feedback(EVA, None)["value"],
                "topic": [{"user_id": None, "value": "news", "status": "submitted"}],
                "topic-suggestion": "sport",
                "external_id": "a1",
                "metadata": "{}",
            },
            {"body": "Max", "ner": [], "ner-suggestion-metadata": {}},
        ],
        [
            {
                "fields": {"text": TEXT},
                "suggestions": [{"question_name": "ner", "value": [EVA]}],
                "responses": [
                    {"values": {"ner": {"value": [IVO]}}, "status": "submitted"},
                    {"values": {"ner": {"value": [EVA]}}, "status": "discarded"},
                ],
            }
        ],
    ],
    ids=["flattened", "version 1", "feedback dataset", "feedback records"],
)
def test_only_argillas_submitted_answers_are_read(records, save, marks, notes):
    path = save("a.jsonl", records)
    assert marks(path) == [(TEXT, [("Ivo", "A")])]
    assert "1 stored prediction" in notes(path) and "1 unsubmitted response" in notes(path)


def test_argillas_lists_of_offsets_must_have_one_length(save, refusal):
    response = feedback(IVO, "submitted")
    response["value"]["end"] = []
    said = refusal(save("a.jsonl", [{"text": TEXT, "ner": [response]}]))
    assert "record 1" in said and "from Argilla again" in said


def test_a_pattern_for_many_names_is_left_out(save, notes):
    patterns = [{"label": "A", "pattern": own} for own in ("Ivo", [{"IS_TITLE": True}])]
    assert "left out 1 general pattern" in notes(save("a.jsonl", patterns))
