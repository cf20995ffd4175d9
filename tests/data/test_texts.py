import random
import tracemalloc

import pytest
from spacy.tokens import DocBin

from spacy_c2f.data.records import Entity, Record
from spacy_c2f.data.texts import sample_texts
from spacy_c2f.errors import C2FError

TEXTS = [f"Text number {number}" for number in range(200)]
UD = "\t_" * 8 + "\n"


def test_the_sample_depends_on_the_seed_and_not_on_order_or_repeats():
    sample = sample_texts(TEXTS, 20, seed=1)
    assert len({record.text for record in sample}) == 20
    assert sample == sample_texts(random.Random(0).sample(TEXTS * 2, 400), 20, seed=1)
    assert sample == sample_texts(TEXTS, 500, seed=1)[:20]
    assert sample != sample_texts(TEXTS, 20, seed=2)


def test_of_two_forms_of_a_text_the_tokenised_one_is_kept():
    forms = ["a b", Record("a b", (Entity(0, 1, "X"),), ((0, 3),))]
    expected = [Record("a b", (), ((0, 3),), complete=False)]
    assert sample_texts(forms, 1, 0) == sample_texts(forms[::-1], 1, 0) == expected


def test_memory_is_bounded_by_the_limit(save):
    path = save("big.txt", "".join(f"{number} {'word ' * 20}\n" for number in range(30_000)))
    tracemalloc.start()
    sample_texts(path, 5, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("name", "content", "tokenised"),
    [
        ("a.txt", "\ufeffIvo left\r\n \r\nIt rained\r\n", False),
        ("a.jsonl", [{"text": "Ivo left"}, {"text": None}, "It rained"], False),
        ("a.json", '[\n"Ivo left",\n"It rained"\n]', False),
        ("a.txt", [{"text": ["Ivo", "left"]}, {"tokens": ["It", "rained"]}], True),
        ("a.txt", "Ivo\tperson\nleft\tO\n\nIt\tO\nrained\tO\n", True),
        ("a.txt", "Ivo\t1\nleft\t0\n\nIt\t0\nrained\t0\n", True),
        ("a.txt", "-DOCSTART- X O\n\nIvo N B-PER\nleft V O\n\nIt P O\nrained V O\n", True),
        ("a.txt", "O\tIvo\nO\tleft\n\nO\tIt\nO\trained\n", True),
        ("a.txt", f"1\tIvo{UD}2\tleft{UD}\n1\tIt{UD}2\trained{UD}", True),
        ("a.txt", f"Ivo left\n{'=' * 1001}\nIt rained", False),
        ("a.conll", "Ivo\nleft\n\nIt\nrained\n", True),
    ],
)
def test_every_kind_of_file_gives_its_texts(name, content, tokenised, save):
    sample = sample_texts(str(save(name, content)), 10, 0)
    assert sorted(record.text for record in sample) == ["It rained", "Ivo left"]
    assert {(r.tokens is not None, r.entities) for r in sample} == {(tokenised, ())}


@pytest.mark.parametrize(
    "lines",
    [
        ["play jazz", "call mum", "", "Jackie O"],
        ["Boeing 747", "Airbus 320", "", "Apollo 0"],
        ["his type is O", "her type is O", "we sank a U-boat"],
        ["[1] A note", "{braces} too"],
        ["# A heading", "7\tand a tab"],
    ],
)
def test_prose_is_not_mistaken_for_another_format(lines, save):
    sample = sample_texts(save("a.txt", "\n".join(lines)), 10, 0)
    assert {record.text for record in sample} == set(lines) - {""}


def test_paths_docs_and_strings_can_be_mixed(save, english):
    path = save("a.spacy", DocBin(docs=[english("From a file")]).to_bytes())
    sample = sample_texts([path, english("A doc"), "notes.txt"], 10, 0)
    assert {record.text for record in sample} == {"From a file", "A doc", "notes.txt"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", " \n\n", "a.txt has no texts"),
        ("a.jsonl", [{"body": "Ivo left"}], "record 1.*has no text"),
        ("a.jsonl", '{"text": "a"}\n{"text', "line 2 is not JSON"),
        ("a.csv", "id,text\n1,Ivo left\n", "one text a line"),
        ("a.txt", "Zoë".encode("utf-16"), "`encoding="),
        ("a.txt", "a" * 1_000_001, "line 1: the text has 1,000,001 characters"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_faults_are_named(name, content, message, save):
    with pytest.raises(C2FError, match=message):
        sample_texts(save(name, content), 10, 0)
