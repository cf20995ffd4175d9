"""The review page in Chromium, and its saved file's way back into `refine` and `evaluate`."""

import csv

import pytest
import spacy
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from spacy_c2f import C2FError, evaluate, refine, suggest
from spacy_c2f.cli.app import app
from spacy_c2f.data.annotations import read_annotations
from spacy_c2f.tools.suggest.review_page import review_page
from spacy_c2f.tools.suggest.rows import Question, Suggestion
from spacy_c2f.tools.suggest.sheet import write_sheet
from tests import toy

TEXTS = toy.texts(toy.KINDS, 30, seed=4)
LABELS = ["airline", "bank", "school"]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
MARKUP = "</script><!--<script><img src=x onerror=\"document.title='run'\"> $data &amp;"
# A slow machine may need long, and a wait ends as soon as its condition holds.
PATIENCE = 60_000


@pytest.fixture(scope="module")
def browser(chromium):
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a file in a new tab of one profile. No page may fail, or ask for anything."""
    contexts, faults = [], []

    def open_tab(path, before="", **device):
        if not contexts:
            contexts.append(browser.new_context(offline=True, **device))
            contexts[0].set_default_timeout(PATIENCE)
        page = contexts[0].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        if before:
            page.add_init_script(before)
        page.goto(path.as_uri())
        if page.locator("#help").is_visible():
            press(page, "Enter")
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def write(tmp_path):
    def write_page(questions, labels=LABELS, name="review"):
        path = tmp_path / f"{name}.html"
        path.write_text(review_page(name, questions, labels), encoding="utf-8")
        return path

    return write_page


@pytest.fixture
def save(tmp_path):
    def download(page):
        with page.expect_download() as started:
            page.click("#save")
        started.value.save_as(path := tmp_path / started.value.suggested_filename)
        return path

    return download


def ask(text, entity="Delta", guess="airline", drawn="random"):
    """About the last place where the entity occurs."""
    row = Suggestion(entity, text, guess, 0.6, "ORG", text.rindex(entity), drawn)
    return Question(row, {"bank": 0.1, guess: 0.6, "ORG": 0.05, "school": 0.25})


def numbered(count):
    return [ask(f"Delta Air is number {number}.") for number in range(count)]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def type_label(page, text):
    press(page, "l")
    page.keyboard.insert_text(text)
    press(page, "Enter")


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def answers_in(path):
    return [row["label"] if row["checked"] else None for row in read_rows(path)]


def marks_in(path):
    records = read_annotations(path, spacy.blank("en")).records
    return [
        (r.text, e.start, r.text[e.start : e.end], e.label) for r in records for e in r.entities
    ]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_answers_go_from_the_page_into_evaluate_and_refine(refined_folder, visit, save, tmp_path):
    nlp, path = spacy.load(refined_folder), tmp_path / "next.html"
    rows = suggest(nlp, TEXTS, path, count=30)
    assert rows == suggest(nlp, TEXTS, tmp_path / "next.csv", count=30)
    kinds = {"Air": "airline", "Bank": "bank", "College": "school"}
    truth = [kinds[row.entity.split()[1]] for row in rows[:26]]
    page = visit(path)
    for number, (row, label) in enumerate(zip(rows, truth, strict=False)):
        if number == 13:
            page.reload()
        assert page.text_content("#sentence mark") == row.entity
        if label == row.guess:
            press(page, "Enter")
        else:
            type_label(page, label)
    saved = save(page)
    blank = read_rows(tmp_path / "next.csv")
    filled = [row | {"checked": "x", "label": t} for row, t in zip(blank, truth, strict=False)]
    assert [row | {"score": float(row["score"])} for row in read_rows(saved)] == [
        row | {"score": float(row["score"])} for row in filled + blank[26:]
    ]

    right = [r.guess == t for r, t in zip(rows, truth, strict=False) if r.drawn == "random"]
    accuracy = evaluate(nlp, saved).audit.accuracy
    assert (accuracy.rows, accuracy.value) == (len(right), sum(right) / len(right))
    output = tmp_path / "refined"
    told = run(
        "refine", "--model", refined_folder, "--add", "--examples", saved, "--output", output
    )
    assert "4 unchecked rows" in told
    assert toy.labels(spacy.load(output), toy.texts(["school"], 4, seed=9)) == ["school"] * 4


def test_an_audit_from_the_command_line(refined_folder, visit, save, tmp_path):
    texts, path = tmp_path / "texts.txt", tmp_path / "audit.html"
    texts.write_text("\n".join(toy.texts(["airline"], 30)))
    told = run("suggest", refined_folder, "--texts", texts, "--audit", "--output", path)
    assert "audit-checked.csv, to `evaluate`" in told
    page = visit(path)
    assert page.get_attribute("#others button", "data-label") == "bank"
    press(page, *["Enter"] * 8, "n", "x")
    saved = save(page)
    assert saved.name == "audit-checked.csv"
    assert "80.0 (49.0 to 94.3) of 10" in run("evaluate", refined_folder, saved)


def test_the_page_itself_is_refused_with_the_remedy(ruled, write):
    path, message = write(numbered(2)), r"review\.html is a review page.*Save answers.*\.csv"
    for use in (refine, evaluate):
        for format in (None, "sheet"):
            with pytest.raises(C2FError, match=message):
                use(ruled, path, format=format)


def test_each_key_gives_its_answer_and_undo_takes_it_back(write, visit, save):
    page = visit(write(numbered(7)))
    assert page.locator("#others button").all_text_contents() == ["1school25%", "2bank10%"]
    press(page, "Enter", "1", "2", "n", "x", "ArrowRight", "9", "1", "u", "2")
    assert page.text_content("#count") == "6 of 7 answered"
    assert "1 unanswered" in page.inner_text("#end")
    press(page, "Enter", "x")
    expected = ["airline", "school", "bank", "none of these", "not an entity", None, "bank"]
    assert answers_in(saved := save(page)) == expected
    assert [label for *_, label in marks_in(saved)] == ["airline", "school", "bank", "ORG", "bank"]
    page.click("#resume")
    page.click("#none")
    assert "All done" in page.inner_text("#end")


def test_enter_accepts_after_a_click_and_only_once_while_held(write, visit, save):
    page = visit(write(numbered(5)))
    page.click("#not-entity")
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.click("#open-picker")
    page.click("#found [data-label=bank]")
    press(page, "Enter")
    assert answers_in(save(page)) == ["not an entity", "airline", "bank", "airline", None]


def test_work_outlasts_its_tab_and_stays_with_its_file(write, visit, save):
    path, other = write(numbered(4)), write(numbered(4), name="other")
    page, twin = visit(path), visit(path)
    press(page, "x", "1")
    expect(twin.locator("#count")).to_have_text("2 of 4 answered")
    page.close()
    twin.close()
    assert visit(other).text_content("#count") == "0 of 4 answered"
    page = visit(path)
    assert page.text_content("#place") == "Number 3"
    press(page, "u", "2", "Enter")
    assert not page.locator("#no-storage").is_visible()
    assert answers_in(save(page)) == ["not an entity", "bank", "airline", None]


@pytest.mark.parametrize(
    "refusal",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})",
        "Storage.prototype.setItem = () => { throw new Error('full') }",
    ],
    ids=["denied", "full"],
)
def test_a_browser_without_storage_is_reported_and_can_still_save(write, visit, save, refusal):
    page = visit(write(numbered(2)), refusal)
    assert page.locator("#no-storage").is_visible()
    press(page, "Enter")
    assert answers_in(save(page)) == ["airline", None]


def test_odd_text_stays_text_and_is_saved_as_suggest_would(write, visit, save, tmp_path):
    texts = ['😀👩‍👩‍👧 Delta said "a,b;c"\n\nto\tDelta', "=SUM(Delta)", "'+1 Delta", "'٣ Delta"]
    questions = [ask(text, guess=MARKUP) for text in (*texts, f"Delta {MARKUP}")]
    questions.append(ask("@Delta and 7 more", "@Delta", "=x", "chosen"))
    page = visit(write(questions, [MARKUP, "__proto__"], name="<b>&amp;"))
    write_sheet(tmp_path / "blank.csv", [row for row, _ in questions], [])
    assert save(page).read_bytes() == (tmp_path / "blank.csv").read_bytes()
    for row, _ in questions:
        assert page.text_content("#sentence") == row.text
        assert page.text_content("#sentence mark") == row.entity
        assert page.text_content("#accept bdi") == row.guess
        press(page, "Enter")
    assert (page.title(), page.locator("img").count()) == ("Check the labels: <b>&amp;", 0)
    assert marks_in(save(page)) == [(r.text, r.start, r.entity, r.guess) for r, _ in questions]


def test_a_span_is_corrected_by_touch_on_a_phone(write, visit, save):
    text, chinese = "😀 Delta Air sued 😀 Delta Air Lines.", "我坐中国国航去"
    page = visit(write([ask(text), ask(chinese, "中国")], ["long" * 30, *LABELS]), **PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for first, last in (("Lines", "Delta"), ("中", "航")):
        page.tap("#edit")
        for word in (first, last):
            page.locator(".word", has_text=word).last.tap()
        page.tap("#keep-words")
        page.tap("#accept")
    assert marks_in(save(page)) == [
        (text, text.rindex("Delta"), "Delta Air Lines", "airline"),
        (chinese, 2, "中国国航", "airline"),
    ]


def test_a_span_is_corrected_by_keys_and_never_overlaps_another_answer(write, visit, save):
    text = "The Delta Air Lines fleet"
    page = visit(write([ask(text, "Lines"), ask(text, "The Delta")]))
    press(page, "Enter", "w", "ArrowRight", "Escape")
    assert page.text_content("#sentence mark") == "The Delta"
    press(page, "w", *["Shift+ArrowRight"] * 3, "ArrowRight", "ArrowRight", "Enter", "Enter")
    assert "number 1" in page.inner_text("#overlap")
    assert marks_in(save(page)) == [(text, 4, "Delta Air Lines", "airline")]
    press(page, "u")
    assert answers_in(save(page)) == ["airline", None]


def test_labels_are_found_and_added_among_60_with_2000_rows(write, visit, save):
    labels = [*LABELS, *(f"kind-{number}" for number in range(56)), "ORG"]
    page = visit(write(numbered(2000), labels))
    press(page, "l")
    assert page.locator("#found button").count() == 62
    press(page, "Enter", "Escape")
    for typed in ("Kind 5", "55", " credit  union", "Credit_Union", "None"):
        type_label(page, typed)
    press(page, "3", "l", "b", "a", "n", "ArrowDown", "Enter")
    found = answers_in(save(page))
    expected = ["kind-5", "kind-55", "credit union", "credit union", "none of these"]
    assert found == [*expected, "credit union", "ban"] + [None] * 1993
    assert page.locator("*").count() < 500
