"""The pages, as a parser reads them and as Chromium shows them."""

import os
import subprocess
from html.parser import HTMLParser

import pytest
import spacy

from spacy_c2f import evaluate, explore, refine
from tests import toy

SCRIPT = "<script>document.title='run'</script>"
LABEL = '<img src=x onerror="alert(1)">'


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def renamed(pairs, names):
    return [
        (f"{text[:-1]} {SCRIPT}.", {"entities": [(*at, names.get(label, label))]})
        for text, marks in pairs
        for *at, label in marks["entities"]
    ]


@pytest.fixture(scope="module")
def pages(trained, bert, tmp_path_factory):
    folder, nlp = tmp_path_factory.mktemp("pages"), spacy.load(trained / "model-best")
    test = renamed(toy.sentences(["airline", "bank"], 6, seed=9), {"airline": LABEL, "bank": LABEL})
    explore(nlp, dict(test), report=folder / "explore.html", name_model=bert)
    refine(nlp, renamed(toy.sentences(["airline", "bank"], 5), {"airline": LABEL}), exhaustive=True)
    evaluate(nlp, test, report=folder / "report.html")
    return folder


def shown_by_chromium(browser, file):
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync", "dump-dom"]
    flags += ["disable-background-networking", "disable-component-update"]
    flags += [f"user-data-dir={file.with_suffix('')}"] + ["no-sandbox"] * (os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags), file.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.fixture(params=["parser", "chromium"])
def show(request, pages):
    browser = request.getfixturevalue("chromium") if request.param == "chromium" else None

    def parsed(name):
        file = pages / name
        page = Page(shown_by_chromium(browser, file) if browser else file.read_text("utf-8"))
        assert not {"script", "img", "link", "iframe"} & set(page.tags)
        assert not {"src", "href", "onerror"} & page.attributes
        return page

    return parsed


def test_the_report_has_every_part_and_keeps_text_as_text(show):
    page = show("report.html")
    assert SCRIPT in page.text
    assert f"marked {LABEL}" in page.text
    assert f"{LABEL}bank6" in page.text
    assert "Wrong label: 6 entities" in page.text
    assert page.tags.count("svg") == 2
    assert page.tags.count("polygon") == 12
    assert page.text.count(": given ") >= 12


def test_the_explore_page_quotes_mentions_as_text(show):
    page = show("explore.html")
    assert SCRIPT in page.text
    assert "ORG 1" in page.text
    assert "mark" in page.tags


def test_a_report_needs_no_fine_labels(ruled, tmp_path):
    evaluate(ruled, toy.sentences(["bank"], 1, coarse=["bank"]), report=tmp_path / "plain.html")
    assert "No entity has a score." in (tmp_path / "plain.html").read_text(encoding="utf-8")
