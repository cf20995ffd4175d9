"""Label Studio's spans in HTML, which give a node's path and offsets within it."""

import pytest

from spacy_c2f.data.annotations import read_annotations

FIRST = "/p[1]/text()[1]"


def region(path, start, end, **others):
    span = {"start": path, "end": path, "startOffset": start, "endOffset": end}
    return span | {"hypertextlabels": ["A"]} | others


def task(html, value):
    result = {"type": "hypertextlabels", "value": value}
    return {"data": {"page": html}, "annotations": [{"result": [result]}]}


@pytest.mark.parametrize(
    ("html", "value", "text", "start"),
    [
        ("<p>Ivo &amp;\r\n  Ivo</p>", region(FIRST, 8, 11), "Ivo & Ivo", 6),
        ("<p>Ivo<br>Ivo</p>", region("/p[1]/text()[2]", 0, 3), "Ivo\nIvo", 4),
        ("<p>Ivo<p><b>I</b>vo", region("/p[2]", 0, 3), "Ivo\nIvo", 4),
        ("<p><b>I</b>vo</p>", region("/p[1]/b[1]/text()[1]", 0, 2) | {"end": FIRST}, "Ivo", 0),
        ("<html><title>Ivo</title><body><p>Ivo</p>", region(FIRST, 0, 3), "Ivo", 0),
        (
            "<table><tr><td>Ivo<td>Ivo</table>",
            region("/table[1]/tbody[1]/tr[1]/td[2]/text()[1]", 0, 3),
            "Ivo\nIvo",
            4,
        ),
        ("<p>🙂 Ivo Ivo</p>", region(FIRST, 7, 10, text="Ivo"), "🙂 Ivo Ivo", 6),
        ("<p>🙂 Ivo Ivo</p>", region(FIRST, 6, 9, text="Ivo"), "🙂 Ivo Ivo", 6),
        ("<p>a<div>Ivo</div>", region("/div[1]/text()[1]", 0, 3, text="Ivo"), "a\nIvo", 2),
        ("<p><![note]>Ivo</p>", region(FIRST, 0, 3), "Ivo", 0),
    ],
    ids=range(10),
)
def test_a_span_is_found_in_the_text_of_its_page(html, value, text, start, save, english):
    [record] = read_annotations(save("a.json", [task(html, value)]), english).records
    assert (record.text, record.entities) == (text, ((start, start + 3, "A"),))


def test_json_min_has_the_same_spans(save, marks):
    flat = {"html": "<p>Ivo left</p>", "annotator": 1, "annotation_id": 1}
    path = save("a.json", [flat | {"ner": [region(FIRST, 0, 3)]}])
    assert marks(path) == [("Ivo left", [("Ivo", "A")])]


@pytest.mark.parametrize(
    ("html", "message"),
    [
        ("<div>Ivo met Ivo</div>", "'Ivo' is not at '/p[1]/text()[1]'"),
        ("<p>Eva left</p>", "Restore the HTML that was annotated"),
        ("<b>" * 101 + "Ivo", "over the limit of 100 levels"),
    ],
    ids=range(3),
)
def test_a_page_that_does_not_fit_is_refused(html, message, save, refusal):
    said = refusal(save("a.json", [task(html, region(FIRST, 0, 3, text="Ivo"))]))
    assert "a.json, record 1" in said and message in said
