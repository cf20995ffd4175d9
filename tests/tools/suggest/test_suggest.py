"""`suggest`, and its sheet's way back into `refine` and `evaluate`."""

import csv
from collections import Counter

import openpyxl
import pytest
import spacy
from typer.testing import CliRunner

from spacy_c2f import C2FError, evaluate, refine, suggest
from spacy_c2f.cli.app import app
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.fit.splits import fitting
from spacy_c2f.tools.suggest.rows import Suggestion
from spacy_c2f.tools.suggest.sheet import write_sheet
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
TEXTS = toy.texts(toy.KINDS, 30, seed=4)
HEADER = "checked,label,entity,text,guess,score,parent,start,drawn\n"
HOSTILE = [
    '=HYPERLINK("http://localhost/","Aldan")',
    "+1 Aldan",
    "-2 Aldan",
    "@SUM(Aldan)",
    "'=quoted Aldan",
    "'tis Aldan",
    "007 Aldan",
    'Aldan said "a,b;c"\nand\tleft 😀',
    "#N/A",
]


@pytest.fixture
def refined(refined_folder):
    return spacy.load(refined_folder)


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def read(tmp_path, *lines):
    (tmp_path / "sheet.csv").write_text(HEADER + "\n".join(lines), encoding="utf-8")
    return read_annotations(tmp_path / "sheet.csv", spacy.blank("en"))


def row(checked, label, number=0, drawn="random", entity="Delta"):
    return f"{checked},{label},{entity},Delta Air is {number}.,airline,0.9,ORG,0,{drawn}"


def test_it_picks_new_mentions_of_split_labels_with_our_guess(refined):
    texts = [*TEXTS, *TEXTS, *dict(ORGS)]
    rows = suggest(refined, texts, count=20, examples=ORGS)
    assert Counter(row.drawn for row in rows) == {"random": 4, "chosen": 16}
    assert len({row.text for row in rows} - set(dict(ORGS))) == 20
    for own in rows:
        (entity,) = refined(own.text).ents
        assert (own.entity, own.start, own.guess) == (entity.text, entity.start_char, entity.label_)
        assert (own.parent, own.score) == ("ORG", pytest.approx(entity._.c2f_score, abs=0.006))
    assert rows == suggest(refined, texts[::-1], count=20, examples=ORGS)
    everything = suggest(refined, texts, count=1000, examples=ORGS, audit=True)
    organisations = set(toy.texts(["airline", "bank", "school"], 30, seed=4))
    assert {own.text for own in everything} == organisations - set(dict(ORGS))


def test_an_untouched_sheet_teaches_nothing_and_is_never_replaced(refined, tmp_path):
    suggest(refined, TEXTS, tmp_path / "next.xlsx", count=7)
    with pytest.raises(C2FError, match=r"(?s)has no examples.*Put x under checked.*7 unchecked"):
        refine(refined, [*ORGS, tmp_path / "next.xlsx"])
    with pytest.raises(C2FError, match="may hold your answers"):
        suggest(refined, TEXTS, tmp_path / "next.xlsx")


def test_only_ticks_and_corrections_count(tmp_path):
    answers = [("", "airline"), ("no", "airline"), ("", ""), ("X", "airline"), ("", "bank")]
    answers += [("", "None of these"), ("yes", "not an entity")]
    lines = [row(*answer, number) for number, answer in enumerate(answers)]
    found = read(tmp_path, *lines, row("x", "airline", 7, "chosen", "Delta Air"))
    assert [([e.label for e in r.entities], [e.label for e in r.drawn]) for r in found.records] == [
        (["airline"], ["airline"]),
        (["bank"], ["bank"]),
        (["ORG"], ["ORG"]),
        ([], [""]),
        (["airline"], []),
    ]
    assert all(record.sampled == (record.entities or record.drawn) for record in found.records)
    assert found.records[-1].entities[0][:2] == (0, 9)
    assert not any(record.complete for record in found.records)
    assert "left out 3 unchecked rows" in found.notes[-1]


def test_corrections_alone_are_no_random_sample(tmp_path):
    (record,) = read(tmp_path, row("", "bank"), row("", "airline", 1)).records
    assert (record.entities[0].label, record.drawn, record.sampled) == ("bank", (), ())


def test_a_row_that_the_user_added_is_no_sample(tmp_path):
    (record,) = read(tmp_path, row("x", "bank", drawn="")).records
    assert (record.entities[0].label, record.drawn, record.sampled) == ("bank", (), ())


@pytest.mark.parametrize(
    ("line", "message"),
    [(row("bank", "airline"), "row 2 has 'bank' under checked"), (row("x", ""), "has no label")],
)
def test_a_slip_in_a_row_is_named(tmp_path, line, message):
    with pytest.raises(C2FError, match=message):
        read(tmp_path, line)


def test_a_users_own_sheet_may_have_a_column_called_checked(tmp_path):
    (tmp_path / "own.csv").write_text(
        "text,entity,label,checked,checked\nDelta flies,Delta,airline,,"
    )
    assert len(read_annotations(tmp_path / "own.csv", spacy.blank("en")).records[0].entities) == 1


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_text_is_never_a_formula_and_reads_back_unchanged(tmp_path, suffix):
    path = tmp_path / f"sheet{suffix}"
    write_sheet(path, [Suggestion(t, t, "=x", 0.5, "ORG", 0, "random") for t in HOSTILE], ["=x"])
    if suffix == ".csv":
        rows = read_rows(path)
        assert not any(
            row[key][0] in "=+-@0" for row in rows for key in ("label", "entity", "text")
        )
        write_rows(path, [row | {"checked": "x"} for row in rows])
    else:
        book = openpyxl.load_workbook(path)
        cells = [cell for sheet in book for line in sheet.iter_rows() for cell in line]
        assert not any(cell.data_type in ("f", "e") for cell in cells)
        for cell in book.active["A"][1:]:
            cell.value = True
        book.save(path)
    records = read_annotations(path, spacy.blank("en")).records
    assert [(r.text, *r.entities) for r in records] == [(t, (0, len(t), "=x")) for t in HOSTILE]


@pytest.mark.parametrize("keeps_highlights", [True, False])
def test_a_workbook_guides_its_reader_and_only_its_rows_are_read(tmp_path, keeps_highlights):
    path, texts = tmp_path / "sheet.xlsx", ["😀 Delta sued Delta today", "'=1 Delta"]
    rows = [Suggestion("Delta", t, "bank", 0.5, "ORG", t.rindex("Delta"), "random") for t in texts]
    write_sheet(path, rows, ["airline", "bank"])
    book = openpyxl.load_workbook(path, rich_text=True)
    first, second = (cell.value for cell in book.active["D"][1:])
    assert first.as_list() == ["😀 Delta sued ", "Delta", " today"]
    assert second.as_list() == ["''=1 ", "Delta"]
    assert first[1].font.b
    assert any("put x under" in cell.value for cell in book["instructions"]["A"])
    (offered,) = (own for own in book.active.data_validations.dataValidation if own.type == "list")
    assert (str(offered.sqref), offered.formula1) == ("B2:B3", "labels!$A$1:$A$4")
    assert not offered.showErrorMessage
    assert [cell.value for cell in book["labels"]["A"]][1:3] == ["bank", "none of these"]

    book = openpyxl.load_workbook(path, rich_text=keeps_highlights)
    book.active["A2"], book.active["B3"] = "x", "river"
    book.save(path)
    found = read_annotations(path, spacy.blank("en"))
    assert [(r.text, *r.entities) for r in found.records] == [
        (texts[0], (13, 18, "bank")),
        (texts[1], (4, 9, "river")),
    ]
    assert found.notes == []


def test_a_mention_in_a_long_odd_text_comes_back_as_an_example(refined, tmp_path):
    text = "Today " * 80 + ".\r\n\r\nAldan Air bought new \x07jets."
    suggest(refined, [text], tmp_path / "next.csv")
    write_rows(
        tmp_path / "next.csv", [r | {"checked": "x"} for r in read_rows(tmp_path / "next.csv")]
    )
    records = read_annotations(tmp_path / "next.csv", refined).records
    assert "Aldan Air" in [r.text[e.start : e.end] for r in records for e in r.entities]
    assert max(len(record.text) for record in records) < len(text)


def test_answers_teach_a_label_and_only_the_sheets_rows_give_frequencies(
    refined, tmp_path, monkeypatch
):
    sheet = tmp_path / "next.csv"
    suggest(refined, TEXTS, sheet, count=30, examples=ORGS)
    kinds = {"Air": "airline", "Bank": "bank", "College": "school"}
    rows = [r | {"checked": "x", "label": kinds[r["entity"].split()[1]]} for r in read_rows(sheet)]
    write_rows(sheet, rows)
    seen, fit = [], fitting.fit_split
    monkeypatch.setattr(fitting, "fit_split", lambda *a, **k: seen.append(a[0]) or fit(*a, **k))
    refine(refined, [*ORGS, sheet])
    marked = Counter(row["label"] for row in rows)
    sampled = seen[0].evidence.members[seen[0].sampled].sum(dim=0).tolist()
    assert sampled == [marked["airline"], marked["bank"], marked["school"], 0]
    assert len(seen[0].examples) == len(rows) + len(ORGS)
    assert toy.labels(refined, toy.texts(["school"], 4, seed=9)) == ["school"] * 4


def test_an_audit_scores_the_checked_rows_alone(refined_folder, refined, tmp_path):
    sheet, texts = tmp_path / "audit.csv", tmp_path / "texts.txt"
    texts.write_text("\n".join(f"{text} Borix Bank lends." for text in toy.texts(["airline"], 30)))
    run = CliRunner().invoke
    options = ["--texts", texts, "--audit", "--count", 14, "--output", sheet]
    run(app, ["suggest", *map(str, [refined_folder, *options])], catch_exceptions=False)
    rows = read_rows(sheet)
    assert {row["drawn"] for row in rows} == {"random"}
    for own, label in zip(rows, [None] * 8 + ["none of these", "not an entity"], strict=False):
        own |= {"checked": "x", "label": label or own["label"]}
    write_rows(sheet, rows)
    accuracy = evaluate(refined, sheet).audit.accuracy
    assert (accuracy.value, accuracy.rows) == (0.8, 10)
    assert (accuracy.low, accuracy.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert (
        "80.0 (49.0 to 94.3) of 10"
        in run(app, ["evaluate", str(refined_folder), str(sheet)]).output
    )


def test_a_pipeline_with_no_fine_labels_is_sent_to_explore(coarse):
    with pytest.raises(C2FError, match=r"Refine the pipeline first.*explore"):
        suggest(coarse, TEXTS)


def test_each_name_is_offered_once_and_not_again_after_it_is_an_example(refined):
    names = ["Aldan Air", "Borix Bank", "Cudan Air"]
    texts = [f"{name} {verb} today." for name in names for verb in ("flies", "lends", "grew")]
    assert sorted(row.entity for row in suggest(refined, texts)) == names
    assert len(suggest(refined, texts, audit=True)) == 9
    examples = [("We like Aldan Air.", {"entities": [(8, 17, "airline")]})]
    assert sorted(row.entity for row in suggest(refined, texts, examples=examples)) == names[1:]
    refined.get_pipe("c2f_refine").configure("one_label_per_name", False)
    assert len(suggest(refined, texts)) == 9
