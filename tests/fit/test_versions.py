"""A fit's name, version and scores, and what spaCy shows of them."""

import pytest
import spacy
from spacy.cli.info import info
from spacy.cli.package import package

from spacy_c2f import (
    C2FError,
    add_names,
    merge_labels,
    refine,
    remove_label,
    remove_names,
    rename_label,
    withdraw_examples,
)
from spacy_c2f.fit.versions import next_identity, title
from tests import toy

ORGS = toy.sentences(["airline", "bank", "school"], 4)
VALIDATED = "c2f_cross_validation_accuracy"


@pytest.fixture
def base(ruled):
    ruled.meta.update(name="news", version="3.8.0", author="The makers", notes="Its F1 is 99.")
    ruled.meta["performance"] = {"ents_f": 0.9, "tag_acc": 0.97}
    return ruled


@pytest.fixture
def fitted(base, own_models):
    refine(base, ORGS, **own_models)
    return base


def test_each_change_raises_the_version_once_and_leaves_no_stale_score(fitted, own_models):
    assert title(fitted) == "en_news_c2f 1.0.0"
    changes = [
        (lambda: refine(fitted, toy.sentences(["bank"], 2, 1), add=True), True),
        (lambda: add_names(fitted, {"bank": ["Aldan Air"]}), False),
        (lambda: refine(fitted, toy.sentences(["singer"], 4), **own_models), True),
        (lambda: remove_names(fitted, "Aldan Air"), False),
        (lambda: withdraw_examples(fitted, ORGS[:1]), True),
        (lambda: rename_label(fitted, "bank", "lender"), False),
        (lambda: merge_labels(fitted, ["school", "lender"], "other"), True),
        (lambda: refine(fitted, threshold=0.5), False),
        (lambda: remove_label(fitted, "other"), True),
    ]
    for number, (change, is_fit) in enumerate(changes, 1):
        change()
        assert title(fitted) == f"en_news_c2f 1.0.{number}"
        assert list(fitted.meta["performance"]) == [VALIDATED] * is_fit
        assert ("Cross-validation" in fitted.meta["notes"]) == is_fit
    assert "other" not in fitted.meta["notes"]


def test_what_changes_no_answer_keeps_the_version_and_the_scores(fitted):
    refine(fitted, threshold=0.0)
    remove_names(fitted, [])
    refine(fitted, pipeline_name="travel")
    with pytest.raises(C2FError):
        remove_label(fitted, "hotel")
    assert (title(fitted), list(fitted.meta["performance"])) == ("en_travel 1.0.0", [VALIDATED])


def test_what_the_user_set_is_respected(fitted):
    fitted.meta.update(name="news", version="2.4", notes=f"{fitted.meta['notes']}\nAsk Ivo.")
    refine(fitted, add=True)
    assert title(fitted) == "en_news 2.5"
    assert fitted.meta["notes"].startswith("Ask Ivo.\n\nRefined with")
    assert fitted.meta["notes"].count("Refined with") == 1


def test_a_name_is_checked_before_the_fit(base, own_models):
    for name in ("", "my-model", "2nd", "travel_", "café", "en_", "news", "en_NEWS"):
        with pytest.raises(C2FError, match="`pipeline_name` is"):
            refine(base, ORGS, pipeline_name=name, **own_models)
    assert (title(base), base.pipe_names) == ("en_news 3.8.0", ["entity_ruler"])
    refine(base, ORGS, pipeline_name="en_travel", **own_models)
    assert title(base) == "en_travel 1.0.0"


EARLIER = {"c2f_base": {"name": "en_news", "version": "3.8.0"}}
TRAINED = {"performance": {"c2f_micro_f": 0.9}}


@pytest.mark.parametrize(
    ("name", "version", "more", "expected"),
    [
        ("My news-2", "3.8.0", {}, ("My_news_2_c2f", "1.0.0")),
        ("2024", "3.8.0", {}, ("c2f_2024", "1.0.0")),
        ("news", "3.8.0", EARLIER, ("news_c2f", "1.0.0")),
        ("news", "5.0.9", EARLIER, ("news_c2f", "5.0.10")),
        ("travel", "2.0rc1", EARLIER, ("travel", "2.0rc2")),
        ("travel", "spring", EARLIER, ("travel", "spring.1")),
        ("travel", "1.0.0", TRAINED, ("travel", "1.0.1")),
        ("pipeline", "0.0.0", TRAINED, ("pipeline_c2f", "1.0.0")),
    ],
)
def test_the_next_name_and_version(name, version, more, expected):
    assert next_identity({"lang": "en", "name": name, "version": version, **more}) == expected


@pytest.mark.parametrize("release", ["v2", "v4"])
def test_a_released_pipeline_gets_its_own_name_at_its_next_fit(release, monkeypatch):
    monkeypatch.chdir(toy.RELEASED)
    nlp = spacy.load(toy.RELEASED.parent / release / "known-names")
    assert title(nlp) == "en_pipeline 0.0.0"
    refine(nlp, add=True)
    assert title(nlp) == "en_pipeline_c2f 1.0.0"


def test_spacy_shows_the_labels_base_encoder_credits_and_scores(base, tmp_path, capsys):
    labels = refine(base, ORGS).labels
    right = sum(own.right_when_left_out for own in labels.values())
    base.meta["description"] = "Ours"
    base.to_disk(tmp_path / "refined")
    package(tmp_path / "refined", tmp_path, create_sdist=False)
    readme = (tmp_path / "en_news_c2f-1.0.0" / "README.md").read_text("utf-8")
    capsys.readouterr()
    info(str(tmp_path / "refined"), silent=False, exclude=["labels", "c2f_base"])
    for shown in (readme, capsys.readouterr().out):
        for part in ("airline, bank, school", "en_news 3.8.0 by The makers", "types-en-v2"):
            assert part in shown
        assert f"no test score: {100 * right / 12:.1f}" in shown and "Wikipedia" in shown
        assert "TAG_ACC" not in shown and "Its F1 is 99" not in shown
    assert f"`{VALIDATED.upper()}` | {100 * right / 12:.2f}" in readme
