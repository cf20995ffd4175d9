import pytest

from spacy_c2f.data.documents import Documents
from spacy_c2f.data.texts import sample_texts
from spacy_c2f.errors import C2FError

FIRST = (
    "71|t|Velotrin and β-ataxia.\n"
    "71|a|Mice had renal and hepatic failure.\n"
    "71\t0\t8\tVelotrin\tChemical\t-1\n"
    "71\t13\t21\tβ-ataxia\tDisease\n"
    "71\t32\t57\trenal and hepatic failure\tDisease\tD1|D2\trenal failure|hepatic failure\n"
    "71\tCID\tD3\tD1\n"
    "71\tBind\t12\t34\tNovel\n"
)
SECOND = "72|t|Orlaxin binds.\n72|a|\n72\t0\t7\tOrlaxin\tT116,T123\t\t\n"
FILE = f"{FIRST}\n{SECOND}"
FOUND = [
    ("Velotrin", "Chemical"),
    ("β-ataxia", "Disease"),
    ("renal and hepatic failure", "Disease"),
]
READ = [
    ("Velotrin and β-ataxia. Mice had renal and hepatic failure.", FOUND),
    ("Orlaxin binds.", [("Orlaxin", "T116,T123")]),
]
FORMS = {
    "clean": FILE,
    "windows": "\ufeff" + FILE.replace("\n", "\r\n"),
    "trailing blanks": FILE.replace("\n", " \t \n"),
    "no last newline": FILE.rstrip(),
    "no blank line": FIRST + SECOND,
    "many blank lines": "\n" + FILE.replace("\n", "\n\n"),
    "no abstract line": FILE.replace("72|a|\n", ""),
    "fenced": f"```\n{FILE}```\n",
    "bytes": FILE.replace("13\t21", "13\t22").replace("32\t57", "33\t58"),
    "named documents": FILE.replace("71", "note a").replace("72", "PMC_2"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_file_gives_the_same_examples_and_texts_however_it_was_saved(form, save, marks):
    path = save("a.txt", FORMS[form])
    assert marks(path) == READ
    assert {record.text for record in sample_texts(path, 9, 0)} == {text for text, _ in READ}


@pytest.mark.parametrize("name", ["a.pubtator", "a.PubTator.txt", "a.tsv", "a"])
def test_the_name_does_not_matter(name, save, marks, notes):
    assert marks(save(name, FILE)) == READ
    assert "left out 2 relations" in notes(save(name, FILE))


def test_the_format_can_be_named(save, marks):
    assert marks(save("a.json", FILE), format="pubtator") == READ


@pytest.mark.parametrize("blank", ["", " "])
def test_offsets_may_count_a_blank_after_the_title_even_if_it_was_lost(blank, save, marks):
    path = save("a.txt", f"1|t|Pain.{blank}\n1|a|Mild gout.\n1\t12\t16\tgout\tDisease\n")
    assert marks(path) == [("Pain.  Mild gout.", [("gout", "Disease")])]


def test_the_outermost_of_nested_marks_is_kept(save, marks, notes):
    path = save("a.txt", f"{FIRST}71\t42\t49\thepatic\tOrgan\n\n{SECOND}")
    assert marks(path) == READ
    assert "1 nested span" in notes(path)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("0\t8\tVelotrin", "0\t8\tVelotran", "line 3 covers 'Velotrin', but is said to be"),
        ("0\t8", "900\t908", "Correct the offsets"),
        ("0\t8", "O\t8", "is not a mark"),
        ("71\t0\t8\tVelotrin\tChemical\t-1", "71 0 8 Velotrin Chemical", "with a tab between"),
        ("\tChemical\t-1", "", "is not a mark"),
        ("\tChemical", "\t", "has no usable label"),
        ("71\t0\t8", "17\t0\t8", "begin each mark with 71"),
        ("renal and hepatic failure.", "renal\nand hepatic failure.", "the whole abstract"),
        ("71|t|Velotrin and β-ataxia.\n", "", "has no title above it"),
        ("71\tCID\tD3\tD1", "71\t27\t37\t had renal\tX", "overlaps"),
    ],
)
def test_a_fault_is_named_and_spoils_one_document(right, wrong, message, save, refusal, marks):
    path = save("a.txt", FILE.replace(right, wrong, 1))
    error = refusal(path)
    assert error.startswith(f"{path}, document 71, line 1: ") and message in error
    assert marks(path, skip_bad=True) == READ[1:]


def test_a_line_between_documents_spoils_neither(save, refusal, marks, notes):
    path = save("a.txt", f"Our corpus\n{FIRST}\nPart two\n{SECOND}")
    assert "line 1: 'Our corpus' has no title" in refusal(path)
    assert marks(path, skip_bad=True) == READ
    with pytest.raises(C2FError, match="'Our corpus' has no title"):
        sample_texts(path, 9, 0)


def test_skipping_counts_the_good_marks(save, notes):
    path = save("a.txt", FILE.replace("0\t8", "x\t8"))
    assert "Skipped, with 2 good marks" in notes(path, skip_bad=True)


def test_titles_alone_are_unlabelled_text(save):
    path = save("a.txt", "1|t|Gout in mice.\n\n2|t|Pain in rats.\n")
    assert {r.text for r in sample_texts(path, 9, 0)} == {"Gout in mice.", "Pain in rats."}


def test_tokens_with_the_tag_t_are_not_a_title(save, marks):
    path = save("a.txt", "1998|t|B-DATE ended|v|O\n1998|t|B-DATE began|v|O\n" * 3)
    assert marks(path)[0] == ("1998 ended", [("1998", "DATE")])


def test_the_markup_is_not_tagged_as_plain_text(save):
    with pytest.raises(C2FError, match="is PubTator or BioC"):
        list(Documents(save("a.txt", FILE)).read())
