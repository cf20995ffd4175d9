import json

import pytest

from spacy_c2f.data.documents import Documents
from spacy_c2f.data.texts import sample_texts
from spacy_c2f.errors import C2FError


def mark(words, *locations, label="Disease", **infons):
    located = [{"offset": offset, "length": length} for offset, length in locations]
    return {"id": "m", "infons": {"type": label, **infons}, "text": words, "locations": located}


def piece(offset, text, *annotations, **more):
    return {"offset": offset, "text": text, "annotations": list(annotations), **more}


def document(*passages, **more):
    return {"id": "71", "infons": {}, "passages": list(passages), **more}


READ = [("β-Velotrin & gout", [("gout", "Disease")]), ("Mice had pain.", [("pain", "Disease")])]
GOUT, PAIN = mark("gout", (13, 4)), mark("pain", (27, 4))
TITLE, ABSTRACT = piece(0, READ[0][0], GOUT), piece(18, READ[1][0], PAIN)
BARE = [piece(0, READ[0][0]), piece(18, READ[1][0])]
DOCUMENT = document(TITLE, ABSTRACT, annotations=[], relations=[{"id": "R1"}])
COLLECTION = {"source": "x", "infons": {}, "documents": [DOCUMENT]}
DOCTYPE = '<!DOCTYPE collection SYSTEM "BioC.dtd">'
XML = f"""<?xml version="1.0" encoding="UTF-8"?>
{DOCTYPE}
<collection><source>x</source><date/><key/>
<document><id>71</id>
<passage><infon key="type">title</infon><offset>0</offset><text>β-Velotrin &amp; gout</text>
<annotation id="m"><infon key="type">Disease</infon><location offset="13" length="4"/>
<text>gout</text></annotation></passage>
<passage><offset>18</offset><sentence><offset>18</offset><text>Mice had pain.</text>
<annotation><infon key="type">Disease</infon><location offset="27" length="4"/>
<text>pain</text></annotation></sentence></passage>
<relation id="R1"><node refid="m" role="a"/></relation>
</document></collection>
"""
FILES = {
    "clean.xml": XML,
    "windows.xml": "\ufeff" + XML.replace("\n", " \r\n").rstrip(),
    "one-line.txt": XML.replace("\n", ""),
    "pasted.txt": f"```xml\n\n  {XML}```\n",
    "namespace.xml": XML.replace("<collection>", '<collection xmlns="urn:bioc">'),
    "document.xml": XML[XML.index("<document>") : XML.index("</collection>")],
    "collection.json": json.dumps(COLLECTION, indent=1),
    "collections.json": json.dumps([COLLECTION]),
    "document.biocjson": json.dumps(DOCUMENT),
    "list.json": json.dumps([document(TITLE), document(ABSTRACT)]),
    "lines.json": [document(TITLE), document(ABSTRACT)],
    "pubtator3.json": json.dumps({"PubTator3": [DOCUMENT]}),
    "wrapped.biocjson": '{"PubTator3": [\n' + json.dumps(DOCUMENT) + "\n]}",
    "pasted-json.txt": f"```json\n{json.dumps(COLLECTION)}\n```\n",
}


@pytest.mark.parametrize("name", FILES)
def test_each_form_gives_the_same_examples_and_texts(name, save, marks):
    path = save(name, FILES[name])
    assert marks(path) == marks(path, format="bioc") == READ
    assert {record.text for record in sample_texts(path, 9, 0)} == {text for text, _ in READ}


@pytest.mark.parametrize(
    "value",
    [
        document(*BARE, annotations=[PAIN, GOUT]),
        document(piece(0, "", sentences=[TITLE, ABSTRACT])),
        document(piece(0, None, GOUT, PAIN, sentences=BARE)),
        document(piece(0, "", sentences=BARE), annotations=[GOUT, PAIN]),
        document(BARE[0] | {"sentences": [TITLE]}, ABSTRACT),
        document(TITLE, piece(0, READ[1][0], mark("pain", (9, 4)))),
        document(*BARE[:1], piece(19, READ[1][0]), annotations=[
            mark("gout", (14, 4)), mark("pain", (28, 4))
        ]),
        document(piece(0, READ[0][0], mark(None, (14, 4))), ABSTRACT),
    ],
    ids=["document", "sentence", "passage", "far", "both", "restart", "bytes", "bytes, no words"],
)  # fmt: skip
def test_annotations_are_read_on_any_level_and_in_either_unit(value, save, marks):
    assert marks(save("a.jsonl", [value])) == READ


@pytest.mark.parametrize("extra", [0, 1], ids=["characters", "bytes"])
def test_sentences_stay_together_where_a_mark_runs_across(extra, save, marks):
    sentences = [piece(0, "β in E."), piece(8 + extra, "coli grew."), piece(19 + extra, "Yes.")]
    passage = piece(0, "", mark("E. coli", (5 + extra, 7), label="Species"), sentences=sentences)
    assert marks(save("a.jsonl", [document(passage)])) == [
        ("β in E. coli grew.", [("E. coli", "Species")]),
        ("Yes.", []),
    ]


def test_locations_with_only_spacing_between_them_are_one_span(save, marks):
    passage = piece(0, "Had renal failure", mark("renal failure", (10, 7), (4, 5)))
    assert marks(save("a.jsonl", [document(passage)]))[0][1] == [("renal failure", "Disease")]


def test_what_is_no_entity_is_counted(save, marks, notes):
    text = "renal and hepatic failure"
    annotations = [
        mark(text, (0, 25), CompositeRole="CompositeMention"),
        mark("renal failure", (0, 5), (18, 7), CompositeRole="IndividualMention"),
        mark("hepatic", (10, 7), label="Organ"),
        mark("", label="Topic"),
        mark("", (0, 0), label="Topic"),
    ]
    path = save("a.jsonl", [document(piece(0, text, *annotations))])
    assert marks(path) == [(text, [(text, "Disease")])]
    assert "left out 2 nested spans, 2 unlocated annotations" in notes(path)
    assert "left out 1 relation" in notes(save("a.xml", XML))


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (mark("goat", (13, 4)), "'m' at offset 13 covers 'gout', but is said to be 'goat'"),
        (mark("Velotrin gout", (2, 8), (13, 4)), "one unbroken span"),
        (mark("Velotrin & gout", (2, 8), (13, 4)), "one unbroken span"),
        (mark("gout", (13, 4), label="Pain"), "overlaps"),
        (mark("gout", (13, 4), label=None), 'an infon with the key "type"'),
        (mark("gout", (13, "four")), "Give an offset and a length"),
    ],
)
def test_a_bad_annotation_is_named_and_spoils_one_passage(bad, message, save, refusal, marks):
    path = save("a.jsonl", [document(piece(0, READ[0][0], GOUT, bad), ABSTRACT)])
    error = refusal(path)
    assert error.startswith(f"{path}, record 1 (id '71'), passage 1: ") and message in error
    assert marks(path, skip_bad=True) == READ[1:]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (document({"text": "Gout."}), "Give the place where it starts"),
        (document(piece(0, 7)), "Give a string"),
        (document(annotations=[GOUT]), "Export it with its text"),
    ],
)
def test_a_bad_document_is_named_and_can_be_skipped(bad, message, save, refusal, marks):
    path = save("a.json", json.dumps({"documents": [DOCUMENT, bad]}))
    assert "document 2" in refusal(path) and message in refusal(path)
    assert marks(path, skip_bad=True) == READ


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XML[:-30], "if it was cut off"),
        ("\n" + XML.replace("&amp;", "&"), "at line 6"),
        (f"Our corpus\n{XML}", "at line 1"),
        ("<collection><source/></collection>", "has no <document> element"),
    ],
    ids=["cut off", "ampersand", "heading", "empty"],
)
def test_broken_xml_is_refused_as_examples_and_as_texts(content, message, save, refusal):
    assert message in refusal(save("a.xml", content))
    with pytest.raises(C2FError, match=message):
        sample_texts(save("a.xml", content), 9, 0)


def test_the_encoding_option_decides_how_xml_is_decoded(save, marks, refusal):
    path = save("a.xml", XML.replace("UTF-8", "UTF-16").encode("utf-16"))
    assert "name its encoding" in refusal(path)
    assert marks(path, encoding="utf-16") == READ


def test_no_dtd_and_no_external_entity_is_loaded(save, refusal):
    dtd, words = save("BioC.dtd", '<!ENTITY who "Mice">'), save("who.txt", "Mice")
    for doctype in (
        f'<!DOCTYPE collection SYSTEM "{dtd.as_uri()}">',
        f'<!DOCTYPE collection [<!ENTITY who SYSTEM "{words.as_uri()}">]>',
    ):
        path = save("a.xml", XML.replace(DOCTYPE, doctype).replace("Mice", "&who;"))
        assert "undefined entity" in refusal(path)


def test_another_tools_record_may_have_passages(save, marks):
    record = {"text": "Ivo left", "spans": [[0, 3, "PER"]], "passages": [TITLE], **COLLECTION}
    assert marks(save("a.jsonl", [record])) == [("Ivo left", [("Ivo", "PER")])]


def test_the_markup_is_not_tagged_as_plain_text(save):
    with pytest.raises(C2FError, match="is PubTator or BioC"):
        list(Documents(save("a.xml", XML)).read())
