import json
from dataclasses import asdict

import pytest
import spacy
import yaml

from spacy_c2f import evaluate, refine
from spacy_c2f.data.records import Entity, Record
from spacy_c2f.tools.evaluate.error_sources import Accuracy
from spacy_c2f.tools.evaluate.scoring import score_entities
from spacy_c2f.tools.reports.terminal import format_evaluation
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)


def scored(rows, children):
    """Each row is a text "a b": the label marked on "a", then the prediction's end and labels."""
    nlp, pairs = spacy.blank("en"), []
    for marked, end, coarse, fine in rows:
        doc = nlp("a b")
        doc.ents = [doc.char_span(0, end, fine or coarse)] if end else []
        for ent in doc.ents:
            ent._.c2f_coarse, ent._.c2f_fine = coarse, fine
        pairs.append((doc, Record("a b", (Entity(0, 1, marked),))))
    return score_entities(pairs, children)


def test_counts_and_scores_worked_out_on_paper():
    rows = [
        ("team", 0, None, None),
        ("team", 3, "ORG", "team"),
        ("team", 1, "GPE", None),
        ("team", 1, "ORG", "bank"),
        ("team", 1, "ORG", "team"),
        ("team", 1, "ORG", "team"),
        ("bank", 1, "ORG", "bank"),
        ("GPE", 1, "GPE", None),
        ("disease", 1, None, "disease"),
        ("unheard", 1, "ORG", "bank"),
    ]
    errors = scored(rows, {"ORG": ["bank", "team"], "": ["disease"]}).errors
    assert (errors.missed_upstream, errors.wrong_span, errors.wrong_coarse_label) == (1, 1, 1)
    assert (errors.wrong_fine_label, errors.right) == (1, 4)
    assert (errors.left_out, errors.missing_parents) == ({"disease": 1, "unheard": 1}, [])
    given = errors.where_upstream_right
    assert given.entities == 4
    assert given.pipeline == Accuracy(3 / 4, pytest.approx((4 / 5 + 2 / 3) / 2))
    assert given.commonest_label == Accuracy(3 / 4, pytest.approx(6 / 7 / 2))


def test_the_advised_line_quotes_an_awkward_label():
    rows = [("a: b", 1, coarse, None) for coarse in ("GPE", "NO") for _ in range(3)]
    advice = scored(rows, {"ORG": ["a: b"]}).errors.missing_parents
    assert [(own.parent, own.entities, own.total) for own in advice] == [
        ("GPE", 3, 6),
        ("NO", 3, 6),
    ]
    assert yaml.safe_load(advice[0].line) == {"a: b": {"parents": ["ORG", "GPE", "NO"]}}


def test_the_advised_line_recovers_entities_and_the_coarse_score_stays(ruled, own_models, tmp_path):
    places = [{"label": "GPE", "pattern": name} for name in toy.NAMES]
    ruled.get_pipe("entity_ruler").add_patterns(places)
    test = toy.sentences(["airline", "bank"], 5, seed=9)
    test += [(f"{n} bought new jets.", {"entities": [(0, 5, "airline")]}) for n in toy.NAMES[:3]]
    plain = evaluate(ruled, test)
    assert plain.coarse.recall == pytest.approx(10 / 13)
    refine(ruled, ORGS, exhaustive=True, **own_models)
    first = evaluate(ruled, test, report=tmp_path / "report.html")
    line = "airline: {parents: [ORG, GPE]}"
    assert json.loads(json.dumps(asdict(first)))["errors"]["missing_parents"][0]["line"] == line
    for shown in (format_evaluation(first), (tmp_path / "report.html").read_text("utf-8")):
        assert all(part in shown for part in (line, "Wrong coarse label", "commonest label"))
    refine(ruled, ORGS, labels={"labels": yaml.safe_load(line)}, exhaustive=True, **own_models)
    second = evaluate(ruled, test)
    assert (first.errors.wrong_coarse_label, second.errors.wrong_coarse_label) == (3, 0)
    assert second.errors.right == first.errors.right + 3
    assert plain.coarse == first.coarse == second.coarse


def test_a_rulers_fine_label_counts_as_its_coarse_one(ruled, own_models):
    ruled.get_pipe("entity_ruler").add_patterns([{"label": "airline", "pattern": "KLM"}])
    refine(ruled, ORGS, exhaustive=True, **own_models)
    scores = evaluate(ruled, [*ORGS, ("KLM", {"entities": [(0, 3, "airline")]})])
    assert scores.coarse.micro_f1 == pytest.approx(1)
    assert scores.errors.right == scores.errors.where_upstream_right.entities == 11
