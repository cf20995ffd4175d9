"""`compare` on marked examples, and how it tells them from unlabelled text."""

from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from benchmarks import sample_files
from spacy_c2f import C2FError, compare, evaluate, refine
from spacy_c2f.tools.reports.terminal import format_comparison
from tests import toy

INPUTS = toy.ROOT / "tests" / "data" / "inputs"
CONLLU = "1\tB-52\tB-52\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\tflew\tfly\tVERB\t_\t_\t0\troot\t_\t_\n"


def ruler(**labels):
    nlp = spacy.blank("xx")
    patterns = [{"label": label, "pattern": name} for name, label in labels.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    return nlp


@pytest.fixture(scope="module")
def old():
    return ruler(KLM="bank", ING="bank", May="bank", Oslo="GPE")


@pytest.fixture(scope="module")
def new():
    return ruler(KLM="airline", ING="airline", SAS="airline", Monday="DATE")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return write


def turns(kind):
    return {k: [(t.quote.text, t.old, t.new) for t in own.typical] for k, own in kind.items()}


def test_what_was_fixed_and_what_broke(old, new, write):
    lines = "[KLM](airline) left Oslo in May .\n[ING](bank) paid [SAS](airline) on Monday ."
    result = compare(new, old, file := write("test.md", lines))
    own = result.judgement
    assert turns(own.fixed) == {
        "airline": [("KLM", "bank", "airline"), ("SAS", None, "airline")],
        "bank": [("May", "bank", None)],
    }
    assert turns(own.broken) == {"bank": [("ING", "bank", "airline")]}
    assert (own.old, own.new) == (evaluate(old, file), evaluate(new, file))
    assert (own.old_score, own.new_score) == pytest.approx((1 / 3, 2 / 3))
    assert (own.old_score, own.new_score) == pytest.approx(
        (own.old.fine.micro_f1, own.new.fine.micro_f1)
    )
    assert (own.verdict, own.is_loss) == ("unclear", False)
    shown = format_comparison(result)
    assert "fixed 3 mentions and broke 1" in shown and "could be chance" in shown
    plain = compare(new, old, ["KLM left Oslo in May .", "ING paid SAS on Monday ."])
    assert {(c.old, c.new, c.size) for c in result.changes} == {
        (c.old, c.new, c.size) for c in plain.changes
    }


def test_the_verdict_counts_texts_and_not_mentions(old, new, write):
    lines = [f"[KLM](airline) has {n} jets ." for n in range(6)]
    apart, together = write("a.md", "\n".join(lines)), write("b.md", " ".join(lines))
    better, worse = compare(new, old, apart, max_texts=2), compare(old, new, apart).judgement
    assert (better.judgement.verdict, better.judgement.p_value) == ("better", 2 / 64)
    assert "is better: its micro F1 rose from 0.0 to 100.0" in format_comparison(better)
    assert (better.texts, better.judgement.fixed["airline"].size) == (6, 6)
    assert (worse.verdict, worse.is_loss) == ("worse", True)
    assert compare(new, old, together).judgement.verdict == "unclear"
    same = compare(new, new, apart).judgement
    assert (same.verdict, same.is_loss, same.fixed, same.broken) == ("same", False, {}, {})


def test_a_sheet_is_judged_on_its_checked_rows_alone(old, new, write):
    sheet = write(
        "sheet.csv",
        "checked,label,entity,text,guess,drawn\n"
        ",airline,KLM,KLM paid ING .,bank,random\n"
        ",not an entity,Oslo,Oslo rules .,GPE,random\n"
        "x,bank,ING,ING lends .,bank,chosen\n"
        ",bank,May,May came .,bank,random\n",
    )
    result = compare(new, old, sheet)
    own = result.judgement
    assert (own.measure, own.old_score, own.new_score) == ("accuracy", 1 / 3, 2 / 3)
    assert turns(own.fixed) == {
        "GPE": [("Oslo", "GPE", None)],
        "airline": [("KLM", "bank", "airline")],
    }
    assert turns(own.broken) == {"bank": [("ING", "bank", "airline")]}
    assert own.new.audit == evaluate(new, sheet).audit
    assert "was unsure of them" in format_comparison(result)


def test_examples_that_a_pipeline_was_fitted_on_are_pointed_out(ruled, own_models, old):
    refine(ruled, examples := toy.sentences(["airline", "bank"], 3), **own_models)
    (note,) = compare(ruled, old, iter(examples)).notes
    assert note.startswith("The new pipeline was fitted on 6 of the 6 texts")


@pytest.mark.parametrize(
    "path", sorted([*INPUTS.glob("same/*"), *INPUTS.glob("more/*")]), ids=lambda path: path.name
)
def test_every_export_is_taken_as_evaluate_takes_it(path, new):
    try:
        expected = evaluate(new, path)
    except C2FError:
        with pytest.raises(C2FError):
            compare(new, new, path)
    else:
        assert compare(new, new, path).judgement.new == expected


@pytest.mark.parametrize("name", [name for name in sample_files.WRITERS if "integers" not in name])
def test_marks_are_seen_in_every_format(name, old, new, tmp_path):
    documents = [sample_files.Document(["KLM", "left", "today"], [(0, 1, "airline")])] * 2
    path = sample_files.write(tmp_path, name, documents)
    assert turns(compare(new, old, path).judgement.fixed)["airline"][0][1:] == ("bank", "airline")


@pytest.mark.parametrize("path", sorted(INPUTS.glob("refused/*")), ids=lambda path: path.name)
def test_faulty_marks_are_an_error(path, new):
    with pytest.raises(C2FError, match=path.name):
        compare(new, new, path)


def test_a_file_with_faulty_marks_can_still_serve_as_text(old, new, write):
    file = write("a.jsonl", '{"text": "KLM flew", "spans": [[0, 30, "airline"]]}')
    with pytest.raises(C2FError, match="marked=False"):
        compare(new, old, file)
    assert compare(new, old, file, marked=False).changes[0].new == "airline"
    with pytest.raises(C2FError, match="is not a whole mark"):
        compare(new, old, write("a.md", "[KLM] (airline) flew"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "KLM flew to Oslo.\nING lends."),
        ("a.txt", "Aldan Air\nBorix Bank\nCudan Air"),
        ("a.txt", "1\tKLM flew to Oslo.\n2\tING lends money."),
        ("a.md", "See [KLM](https://example.com).\nRead [this](guide.md#top)."),
        ("a.jsonl", '"KLM flew"\n{"text": null}\n{"text": "ING", "spans": []}'),
        ("a.jsonl", '{"text": "KLM flew", "label": "travel", "id": 1, "tags": ["news"]}'),
        ("a.jsonl", '{"tokens": ["KLM", "flew"], "id": 4}'),
        ("a.conll", "KLM\nflew\n\nING\nlends"),
        ("a.conll", "KLM O\nflew O\n\nING O\nlends O"),
        ("a.conllu", CONLLU),
    ],
)
def test_unlabelled_text_is_not_judged(name, content, old, new, write):
    result = compare(new, old, write(name, content))
    assert (result.judgement, result.notes) == (None, [])
    assert "read as unlabelled text" in format_comparison(result)


def test_a_mark_after_many_records_without_one_is_found(old, new, write):
    lines = [f'{{"text": "Day {n}"}}' for n in range(300)]
    lines.append('{"text": "KLM flew", "spans": [[0, 3, "airline"]]}')
    assert compare(new, old, write("a.jsonl", "\n".join(lines))).judgement.new_score == 1


def test_a_stray_mark_in_plain_text_gets_a_note(old, new, write):
    file = write(
        "a.txt", "\n".join(["Call f [i](x) now.", *(f"It is day {n}." for n in range(20))])
    )
    result = compare(new, old, file)
    assert result.judgement is None and "line 1 seems to have a mark" in result.notes[0]
    assert compare(new, old, file, marked=True).judgement


def test_docs_are_marked_if_they_have_entities(old, new, tmp_path):
    for doc in (new("KLM flew"), new.make_doc("KLM flew")):
        DocBin(docs=[doc]).to_disk(file := tmp_path / "a.spacy")
        for source in (file, [Path(file)], iter([doc]), doc):
            assert bool(compare(new, old, source).judgement) == bool(doc.ents)


def test_marks_do_not_hide_among_strings(old, new, write):
    for items in (["KLM flew", new("KLM left")], [new("KLM left"), "KLM flew"]):
        with pytest.raises(C2FError, match="marked examples alone"):
            compare(new, old, items)
    with pytest.raises(C2FError, match="Pass a Path"):
        compare(new, old, [str(write("a.md", "[KLM](airline) flew"))])
