"""Sources in memory, word edges, merging, and the corpus for training."""

from itertools import permutations

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_c2f import evaluate
from spacy_c2f.data.annotations import ReadOptions, read_annotations
from spacy_c2f.data.corpus import read_corpus
from spacy_c2f.data.docs import doc_to_record, make_doc, make_example
from spacy_c2f.data.records import Entity, Record
from spacy_c2f.errors import C2FError
from spacy_c2f.training.request import Request


def pair(text, *entities):
    return text, {"entities": list(entities)}


def test_kinds_of_source_can_be_mixed(english, save, marks):
    doc = english("Eva sang")
    doc.ents = [doc.char_span(0, 3, "PER")]
    source = [
        str(save("a.md", "[Ivo](PER) left")),
        doc,
        Example.from_dict(english("Ada won"), {"entities": [(0, 3, "PER")]}),
        Record("Max ran", (Entity(0, 3, "PER"),)),
        pair("Lou hid", (0, 3, "PER")),
    ]
    names = ["Ivo", "Eva", "Ada", "Max", "Lou"]
    assert [entities for _, entities in marks(iter(source))] == [[(n, "PER")] for n in names]
    assert marks(doc) == marks([doc])
    assert marks([]) == []


def test_unusable_objects_are_refused(english, refusal):
    doc = english("Ivo left")
    doc.spans["sc"] = [doc[:1]]
    assert "doc.spans['sc']" in refusal([doc])
    assert "example 2: cannot read 7" in refusal([pair("Ivo"), 7])
    assert "Cannot read examples from None" in refusal(None)


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("Lufthansa/swiss2 flew", "swiss2"),
        ("see www.halden.example now", "halden"),
        ("a 10km run", "km"),
        ("彭小军认为国内银行", "彭小军"),
        ("私はANAで東京へ", "ANA"),
        ("ไปกรุงเทพวันนี้", "กรุงเทพ"),
        ("서울에서 왔다", "서울"),
        ("  two  spaces\n\tand Ivo ", "Ivo"),
    ],
)
def test_a_word_edge_inside_a_token_splits_the_token(text, mention, english):
    start = text.index(mention)
    [record] = read_annotations([pair(text, (start, start + len(mention), "X"))], english).records
    example = make_example(english, record)
    assert [ent.text for ent in example.reference.ents] == [mention]
    assert example.predicted.text == text
    assert not example.predicted.has_annotation("ENT_IOB")


@pytest.mark.parametrize(
    ("text", "span", "nearest"),
    [
        ("from Arequipa", (3, 13), "'Arequipa' (5, 13)"),
        ("from Arequipa", (6, 7), "'Arequipa' (5, 13)"),
        ("Zoe\u0308y left", (0, 3), "(0, 5)"),
    ],
)
def test_an_offset_inside_a_word_gets_the_nearest_whole_span(text, span, nearest, refusal):
    assert nearest in refusal([pair(text, (*span, "X"))])


def test_a_doc_comes_back_with_its_own_tokens_and_gaps(english):
    words, spaces = [" ", "New York", "er", " ", "left"], [False, False, False, True, True]
    doc = Doc(english.vocab, words=words, spaces=spaces)
    doc.set_ents([doc.char_span(1, 9, "LOC")], default="missing")
    [record] = read_annotations([doc], english).records
    reference = make_example(english, record).reference
    assert [(t.text, t.ent_iob_) for t in reference] == [(t.text, t.ent_iob_) for t in doc]
    assert doc_to_record(reference) == record
    assert not record.complete


def test_the_text_survives_a_tokenizer_that_changes_spaces():
    nlp = spacy.blank("xx")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, words=text.split())
    assert make_doc(nlp, Record("a  b\nc")).text == "a  b\nc"


@pytest.mark.parametrize("other", ["Sports team", "sportsteam", "sports_team", "sports–team"])
def test_two_spellings_of_a_label_are_refused(other, refusal):
    message = refusal([pair("a", (0, 1, "sports team")), pair("b", (0, 1, other))], skip_bad=True)
    assert f"example 2: the label {other!r} differs only in case, spacing, hyphens" in message


def test_invisible_characters_make_no_other_label(marks):
    read = marks([pair("a", (0, 1, "bank")), pair("b", (0, 1, "\u200bba\xadnk\xa0"))])
    assert [entities[0][1] for _, entities in read] == ["bank", "bank"]


def test_merging_does_not_depend_on_order(english):
    text = "Ivo met Eva"
    records = [
        Record(text, (Entity(0, 3, "A"),), complete=False),
        Record(text, (Entity(8, 11, "B"),), ((0, 7), (8, 11)), complete=False),
        Record(text, (), ((0, 3), (4, 7), (8, 11))),
    ]
    merged = Record(text, (Entity(0, 3, "A"), Entity(8, 11, "B")), records[2].tokens)
    for order in permutations(records):
        assert read_annotations(order, english).records == [merged]


def test_conflicting_marks_are_refused_or_skipped_together(refusal, marks):
    source = [pair("Ivo", (0, 3, "A")), pair("Eva", (0, 3, "A")), pair("Ivo", (0, 3, "B"))]
    assert "example 1 and example 3: the same text is marked" in refusal(source)
    assert marks(source, skip_bad=True) == [("Eva", [("Eva", "A")])]


def test_a_corpus_keeps_each_version_of_a_sentence_tagged_in_two_ways(save, english):
    result = read_annotations(save("a.conll", "Ivo B-B\n\nIvo B-A\n\nIvo B-B\n"), english)
    assert [record.entities[0].label for record in result.records] == ["A", "B"]
    assert "1 text repeated with conflicting tags" in result.notes[1]


def test_the_corpus_reads_once_and_gives_fresh_examples(save, english):
    path = save("a.conll", "Ivo B-PER\ncan't O\n")
    corpus = read_corpus(path, ReadOptions())
    [first] = corpus(english)
    path.unlink()
    [second] = corpus(english)
    assert first.predicted is not second.predicted
    assert second.get_aligned_ner() == ["U-PER", "O"]


def test_a_corpus_with_no_path_says_how_to_set_it():
    with pytest.raises(C2FError, match=r"--paths\.train"):
        read_corpus(None)


def test_a_training_config_and_evaluate_can_move_spans_to_whole_words(save, ruled):
    path = save("a.jsonl", [pair("Aldan Air flew", (0, 8, "ORG"))])
    [example] = spacy.registry.readers.get("spacy_c2f.Corpus.v1")(path, whole_words=True)(ruled)
    assert example.reference.ents[0].text == "Aldan Air"
    assert evaluate(ruled, path, whole_words=True).fine.micro_f1 == pytest.approx(1)
    assert Request(path, whole_words=True).read(ruled).examples[0].entities == ((0, 9, "ORG"),)
