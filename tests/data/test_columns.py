"""A token a line, with empty cells, remarks, and tokens that look like comments."""

import pytest

IVO = [("Ivo left us", [("Ivo", "PER")])]


@pytest.mark.parametrize(
    "content",
    [
        "Ivo\tB-PER\tchecked\nleft\tO\t\nus\tO\t\n",
        "Ivo\tB-PER\tchecked\nleft\tO\nus\tO\n",
        "Ivo\tB-PER\tok\nleft\tO\tok\nus\tO\n",
        "Ivo\tB-PER\t\nleft\tO\tE-mail her\nus\tO\t\n",
        "Ivo\tB-PER\t1st\nleft\tO\t\nus\tO\t\n",
        "token\ttag\nIvo\tB-PER\nleft\t\nus\t\n",
        "token\ttag\tnote\nIvo\tPER\tcheck this\nleft\tO\t\nus\tO\t\n",
        "My report\t\n\ntoken\ttag\nIvo\tB-PER\nleft\t\nus\t\n",
        "Ivo\tPER\nleft\t\nus\t\n",
        "1\tIvo\tNNP\tB-PER\n2\tleft\tVBD\t\n3\tus\tPRP\t\n",
        "Ivo\tB-PER\n \tO\nleft\tO\nus\tO\n",
        "Ivo B-PER\n  O\nleft O\nus O\n",
        "Ivo B\u2013PER\nleft O\nus O\n",
    ],
)
@pytest.mark.parametrize("name", ["a.conll", "a.tsv"])
def test_empty_cells_and_remarks_change_nothing(name, content, save, marks):
    assert marks(save(name, content)) == IVO


def test_a_first_remark_may_come_late(save, marks):
    path = save("a.conll", "Ivo\tB-PER\t\nleft\tO\t\nus\tO\t\n\n" * 600 + "Eva\tB-PER\tchecked\n")
    assert marks(path) == [*IVO, ("Eva", [("Eva", "PER")])]


@pytest.mark.parametrize(("name", "delimiter"), [("a.conll", "\t"), ("a.csv", ",")])
def test_a_tagged_token_is_no_comment(name, delimiter, save, marks):
    content = "token,tag\n# id = 7\n#Ivo,B-A\nis,O\n# 1,O\n#,O\n".replace(",", delimiter)
    assert marks(save(name, content)) == [("#Ivo is # 1 #", [("#Ivo", "A")])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Ivo\tB-A\tB-B\nleft\tO\nus\tO\n", "line 1: 'Ivo B-A B-B' has 3 columns, not 2"),
        ("Ivo\tB-A\nleft\t\nus\tO\n", "'left' is tagged ''"),
        ("Ivo\t1\nleft\t\nus\t\n", "Give each token a tag"),
        ("a 0 Ivo (PERSON)\na 1 left *\n", "CoNLL-2012"),
    ],
    ids=range(4),
)
def test_faults_are_named(content, message, save, refusal):
    assert message in refusal(save("a.conll", content))
