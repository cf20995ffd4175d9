"""CoNLL-U: multiword tokens, empty nodes, CoNLL-U Plus, and the brackets of CorefUD and GUM."""

import pytest

from spacy_c2f.data.annotations import read_annotations

IVO = [("Ivo left", [("Ivo", "PER")])]


def conllu(rows):
    """Rows of ID, FORM and MISC, with a semicolon between them."""
    lines = (
        row if row[:1] in "#" else "\t".join([*row.split()[:2], *"_" * 7, row.split()[2]])
        for row in rows.split("; ")
    )
    return "\n".join(lines) + "\n\n"


@pytest.mark.parametrize(
    ("rows", "text", "mention"),
    [
        ("1-2 Ivo's NE=B-A; 1 Ivo _; 2 's _; 3 hat NE=O", "Ivo's hat", "Ivo's"),
        ("1-2 Ivo's NE=B-A; 1 Ivo NE=B-A; 2 's NE=O; 3 hat NE=O", "Ivo's hat", "Ivo"),
        ("1 Val NE=B-A; 2-3 du NE=I-A; 2 de _; 3 le _; 4 Roc NE=I-A", "Val du Roc", "Val du Roc"),
        ("1-2 Ivo's Entity=(e1-A-1); 1 Ivo _; 2 's _; 3 hat _", "Ivo's hat", "Ivo's"),
        ("1 Ivo B-A; 2-3 isn't O; 2 is _; 3 n't _", "Ivo isn't", "Ivo"),
    ],
)
def test_a_multiword_token_can_hold_the_mark(rows, text, mention, save, marks, notes):
    path = save("a.conllu", conllu(rows))
    assert marks(path) == [(text, [(mention, "A")])]
    assert notes(path) == ""


@pytest.mark.parametrize(
    "content",
    [
        conllu("0.1 he _; 1 Ivo NE=B-PER; 1.1 has _; 2 left _"),
        conllu("1 Ivo NER=PER; 2 left Gloss=I-go"),
        conllu("1 Ivo NE=B-PER|Chunk=B-NP; 2 left Chunk=B-VP"),
        conllu("1 Ivo NE=B-PER; 2 left _").replace("\t", "  "),
        conllu("1 Ivo B-PER; 2 left @").replace("@", ""),
        "1\tIvo\t_\tX\tB-PER\t_\t0\troot\t_\t_\n2\tleft\t_\tX\tO\t_\t1\tdep\t_\t_\n",
        "# global.columns = FORM ID MY:NE\nIvo\t1\tB-PER\nleft\t2\t*\n",
        conllu("1 Ivo Entity=(e1-PER-1-new); 2 left _"),
        conllu("1 Ivo Entity=(PER-1); 2 left _"),
        conllu("1 Ivo Entity=(PER); 2 left _"),
        conllu("# global.Entity = GRP-infstat-etype; 1 Ivo Entity=(1-new-PER); 2 left _"),
    ],
    ids=range(11),
)
def test_other_forms_of_one_sentence(content, save, marks, english):
    path = save("a.conllu", content)
    assert marks(path) == IVO
    assert read_annotations(path, english).records[0].complete


def test_a_lemma_or_part_of_speech_is_no_tag(save, marks, refusal):
    rows = "1\tB-sides\tB-side\tNOUN\tO\t_\t0\troot\t_\t_\n2\tby\tby\tADP\tE\t_\t1\tcase\t_\t_\n"
    rows += "3\tIvo\tIvo\tPROPN\tS\t_\t1\tnmod\t_\t{}\n"
    assert marks(save("a.conllu", rows.format("NE=B-A"))) == [("B-sides by Ivo", [("Ivo", "A")])]
    assert "no column of the file marks any entity" in refusal(save("a.conllu", rows.format("_")))


def test_the_text_comment_gives_the_spacing_if_the_words_spell_it(save, marks):
    rows = "# text = Ivo, go; 1 Ivo NE=B-A; 2 , _; 3 go _; # text = Other; 1 Eva NE=B-A; 2 ! _"
    assert [text for text, _ in marks(save("a.conllu", conllu(rows)))] == ["Ivo, go", "Eva !"]


def test_brackets_give_the_outermost_typed_mentions(save, marks, notes, english):
    rows = "1 Bank Entity=(e1-big%2Dorg-1; 2 of _; 3 Halden Entity=(e2-LOC-1)e1)|SpaceAfter=No"
    rows += "; 4 : _; 4.1 it Entity=(e1-big%2Dorg-1); 5 that Entity=(e3--1)"
    path = save("a.conllu", conllu(rows))
    assert marks(path) == [("Bank of Halden: that", [("Bank of Halden", "big-org")])]
    assert "1 empty-node mention, 1 nested span, 1 untyped mention" in notes(path)
    assert not read_annotations(path, english).records[0].complete


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("1 Ivo NE=B-PER; 1.1 he NE=B-PER; 2 left _", "left out 1 empty-node tag"),
        ("1 Ivo NE=B-PER; 2 left Entity=(e1-event-1)", "left out the Entity= brackets"),
    ],
)
def test_marks_that_are_not_read_are_noted(rows, note, save, marks, notes):
    path = save("a.conllu", conllu(rows))
    assert marks(path) == IVO
    assert note in notes(path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1-2 Ivo's NE=B-A; 1 Ivo NE=B-B; 2 's _", "line 1: the token \"Ivo's\" is tagged ['A']"),
        ("1 Ivo Entity=(e1-A-1; 2 left _", "line 1: the mention 'e1' is not closed"),
        ("1 Ivo Entity=e1); 2 left _", "which is not open"),
        ("1 Ivo Entity=(e1[1/2]-A-1); 2 left _", "cannot have a gap"),
        ("1 Ivo Entity=(e1-big-org-1); 2 left _", "as %2D"),
        ("1 Ivo Entity=(big-org-1); 2 left _", "as %2D"),
        ("1 a Entity=(e1-A-1; 2 b Entity=(e2-A-1; 3 c Entity=e1); 4 d Entity=e2)", "overlaps"),
        ("1 Ivo Entity=(1); 2 left _", "no Entity= mention has a type"),
        ("1 Ivo NE=PER_1; 2 left _", "numbered marks such as PER_1"),
        ("# global.columns = ID MY:NE; 1 B-A _", "Add the column FORM"),
    ],
    ids=range(10),
)
def test_faults_are_named(rows, message, save, refusal):
    said = refusal(save("a.conllu", conllu(rows)))
    assert "a.conllu" in said and message in said
