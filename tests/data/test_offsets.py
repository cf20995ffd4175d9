"""Offsets that were counted with other line ends, in UTF-16 units or in bytes."""

import pytest

LINES = "Zoë 🙂\nwrote\nthat Ivo Brandt left"
NAME = "Ivo Brandt"
ENCODINGS = {"utf-32-le": 4, "utf-16-le": 2, "utf-8": 1}


def offsets(line_end, encoding):
    before = LINES.partition(NAME)[0].replace("\n", line_end)
    start = len(before.encode(encoding)) // ENCODINGS[encoding]
    return start, start + len(NAME)


def label_studio(text, start, end):
    value = {"start": start, "end": end, "text": NAME, "labels": ["A"]}
    return {"data": {"text": text}, "annotations": [{"result": [{"value": value}]}]}


def doccano(text, start, end):
    return {"text": text, "label": [[start, end, "A"]]}


def spans(text, start, end):
    return {"text": text, "spans": [{"start": start, "end": end, "label": "A"}]}


every_count = pytest.mark.parametrize(
    ("line_end", "encoding"), [(end, name) for end in ("\n", "\r\n") for name in ENCODINGS]
)


@every_count
@pytest.mark.parametrize("stored", ["\n", "\r\n"])
def test_stored_words_show_how_offsets_were_counted(line_end, encoding, stored, save, marks):
    text = LINES.replace("\n", stored)
    path = save("a.json", [label_studio(text, *offsets(line_end, encoding))])
    assert marks(path) == [(text, [(NAME, "A")])]


@every_count
def test_brat_and_sheets_store_the_words_too(line_end, encoding, save, marks):
    start, end = offsets(line_end, encoding)
    sheet = save("a.csv", f'text,entity,label,start\n"{LINES}",{NAME},A,{start}\n')
    assert marks(sheet) == [(LINES, [(NAME, "A")])]
    save("a.txt", LINES)
    assert marks(save("a.ann", f"T1\tA {start} {end}\t{NAME}\n"))[2][1] == [(NAME, "A")]


@pytest.mark.parametrize(
    ("record", "count"),
    [
        (doccano("a\r\nb\r\nIvo Brandt left", 4, 14), "with each line end as 1 character"),
        (doccano("🙂\r\nb\r\nIvo Brandt left", 5, 15), "in UTF-16 units and with each line end"),
        (spans("a\nb\nIvo Brandt left", 6, 16), "with each line end as 2 characters"),
        (spans("🙂 Ivo Brandt left", 3, 13), "in UTF-16 units"),
        (spans("Zoë à Ivo Brandt left", 8, 18), "in UTF-8 bytes"),
        (spans("Zoe\u0308 a\u0300 Ivo Brandt left", 6, 16), "in letters with their accents"),
    ],
)
def test_a_count_that_only_whole_words_show_is_noted(record, count, save, marks, notes):
    path = save("a.jsonl", [record])
    assert marks(path) == [(record["text"], [(NAME, "A")])]
    assert f"record 1: counted the offsets {count}" in notes(path)


def test_a_recounted_span_ends_before_a_line_end_and_after_an_accent(save, marks):
    text = "a\r\nb\r\nIvo Zoe\u0308\r\nleft"
    assert marks(save("a.jsonl", [doccano(text, 4, 11)])) == [(text, [("Ivo Zoe\u0308", "A")])]


def test_a_sheets_offsets_may_count_the_crlf_in_a_cell(save, marks):
    path = save("a.csv", 'text,start,end,label\r\n"a\r\nb\r\nIvo Brandt left",6,16,A\r\n')
    assert marks(path) == [("a\nb\nIvo Brandt left", [(NAME, "A")])]


def test_a_span_that_two_counts_explain_is_refused(save, refusal, marks):
    text = "a\r\nb\r\nc\r\nto Ivo"
    said = refusal(save("a.jsonl", [doccano(text, 9, 12)]))
    assert "covers 'to ', or 'Ivo' if its offsets were counted with each line end as 1" in said
    assert marks(save("a.jsonl", [doccano(text, 12, 15)])) == [(text, [("Ivo", "A")])]


def test_a_slip_of_the_mouse_is_not_taken_for_another_count(save, refusal, marks):
    text = "a\nb\nc\nto Ivo"
    path = save("a.jsonl", [spans(text, 9, 11)])
    assert "cuts a word" in refusal(path)
    assert marks(path, whole_words=True) == [(text, [("Ivo", "A")])]
