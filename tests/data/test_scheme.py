import pytest
import yaml

from spacy_c2f.data.scheme import LabelScheme, LabelSpec, read_scheme
from spacy_c2f.errors import C2FError

FULL = """\
labels:
  airline: {parents: [ORG], description: a company that flies passengers}
  bank: {parents: [ORG], share: 0.3}    # a comment
  disease: {parents: []}
exhaustive: [PERSON]
"""


def test_a_file_and_a_mapping_give_the_same_scheme(save):
    expected = LabelScheme(
        {
            "airline": LabelSpec(("ORG",), "a company that flies passengers"),
            "bank": LabelSpec(("ORG",), share=0.3),
            "disease": LabelSpec(()),
        },
        ("PERSON",),
    )
    assert read_scheme(save("a.yml", "\ufeff" + FULL.replace("\n", "\r\n"))) == expected
    assert read_scheme(yaml.safe_load(FULL)) == expected


def test_the_file_and_all_its_keys_are_optional(save):
    for source in (None, {}, save("a.yml", "# nothing yet\n"), save("b.yml", "labels:\n")):
        assert read_scheme(source) == LabelScheme()


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("labels:\n  a:\n  b: ~", {"a": LabelSpec(), "b": LabelSpec()}),
        ("labels: [NO, ON, 2024, 1.10]", dict.fromkeys(["NO", "ON", "2024", "1.10"], LabelSpec())),
        ("labels:\n- a: {parents: NO, share: 30%}", {"a": LabelSpec(("NO",), share=0.3)}),
        ("labels:\n a: &p {parents: X}\n b: {<<: *p}", dict.fromkeys("ab", LabelSpec(("X",)))),
        ('{"labels": {"a": {"share": null}}}', {"a": LabelSpec()}),
    ],
)
def test_short_forms(text, labels, save):
    assert read_scheme(save("a.yml", text)).labels == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("labels:\n  a:\n  a:", "line 3.*'a' is given twice"),
        ("labels: [a, a]", "'a' is listed twice"),
        ("labels: [bank, Bank]", "only in case, spacing"),
        ("labels:\n  a: {parent: X}", "label 'a': unknown key 'parent'.*mean 'parents'"),
        ("labels:\n  a: {description: big, old}", "quotes around a description"),
        ("airline: {parents: X}", "under 'labels:'"),
        ("labels:\n  a: a company", "needs a key"),
        ("labels:\n  a: {share: 1}", "label 'a': the share '1'"),
        ("labels:\n  a: {share: nan}", "between 0 and 1"),
        ("labels:\n a: {parents: X, share: .7}\n b: {parents: X, share: .6}", "add up to 1.30"),
        ("labels:\n  a:\n    parents: X, Y", r"Write \[X, Y\]"),
        ("labels: a, b", "Write a list"),
        ("exhaustive: true", "`exhaustive`"),
        ("- a\n- b", "Start with a line 'labels:'"),
        ("labels:\n\ta:", "line 2 is not valid YAML"),
        ("labels: " + "[" * 200, "limit of 100 levels"),
    ],
    ids=lambda value: value[:24],
)
def test_faults_are_named(text, message, save):
    with pytest.raises(C2FError, match=rf"a\.yml.*{message}"):
        read_scheme(save("a.yml", text))
