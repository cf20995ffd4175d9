"""A new user's path with the real models, from a sheet to an installed wheel."""

import csv
import json
import shutil
from contextlib import chdir

import spacy
from playwright.sync_api import sync_playwright

from spacy_c2f.tools import demo
from tests import forks
from tests.project.test_project import python
from tests.tools.suggest.test_review_page import PATIENCE, press, run, type_label

LABELS = ("airline", "bank", "university", "sports_team", "athlete", "musician", "politician")


def command(line):
    run(*line.split())


def marks(records):
    return [(r.text, r.text[e.start : e.end], e.label) for r in records for e in r.entities]


def write_sheet(name, rows):
    with open(name, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "entity", "label"), *rows])


def review(chromium, path, answers):
    """Answers all 50 questions, from the label that the demo data gives each name."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(path.as_uri())
        press(page, "Enter")
        for _ in range(50):
            label = answers.get(page.text_content("#sentence mark").removeprefix("the "))
            if label in LABELS:
                type_label(page, label)
            else:
                press(page, "n")
        with page.expect_download() as started:
            page.click("#save-at-end")
        started.value.save_as(path.with_name(started.value.suggested_filename))


def test_a_sheet_a_review_a_second_version_and_its_wheel(web_sm, chromium, tmp_path):
    data = demo.read_demo(web_sm)
    marked = marks(data.examples)
    with chdir(tmp_path):
        by_label = ([row for row in marked if row[2] == label] for label in LABELS)
        write_sheet("examples.csv", [row for rows in by_label for row in rows[:5]])
        write_sheet("test.csv", [row for row in marks(data.heldout) if row[2] in LABELS])
        (tmp_path / "texts.txt").write_text("\n".join(r.text for r in data.examples), "utf-8")
        fit = "refine --model en_core_web_sm --examples examples.csv --pipeline-name travel"
        command(f"{fit} --output first")
        command("suggest first --texts texts.txt --count 50 --output next.html")
        review(chromium, tmp_path / "next.html", {name: label for _, name, label in marked})
        command("refine --model first --add --examples next-checked.csv --output second")
        command("evaluate second test.csv --against first --output verdict.json")

    versions = [spacy.util.load_meta(tmp_path / own / "meta.json") for own in ("first", "second")]
    assert [own["version"] for own in versions] == ["1.0.0", "1.0.1"]
    judgement = json.loads((tmp_path / "verdict.json").read_text("utf-8"))["judgement"]
    assert judgement["verdict"] != "worse"
    assert judgement["new_score"] > 0.6

    (tmp_path / "packages").mkdir()
    forks.run_module("spacy", "package", "second", "packages", "--build", "wheel", cwd=tmp_path)
    (wheel,) = tmp_path.glob("packages/en_travel-1.0.1/dist/*.whl")
    python(tmp_path, "-m", "pip", "install", "--no-deps", "--target", "site", wheel)
    for folder in ("first", "second", "packages"):
        shutil.rmtree(tmp_path / folder)
    code = "import spacy; print(spacy.load('en_travel')('She left Deutsche Bank.').ents[0].label_)"
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert python(tmp_path, "-c", code, PYTHONPATH="site", **offline).split() == ["bank"]
