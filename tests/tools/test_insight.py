"""`explore`, `explain`, `evaluate --against` and the calibration error."""

import json

import pytest
import spacy
from typer.testing import CliRunner

from spacy_c2f import C2FError, compare, explain, explore, refine
from spacy_c2f.cli.app import app
from spacy_c2f.tools.evaluate.outcomes import Outcome, calibration_error, precision_by_threshold
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
TEXTS = toy.texts(toy.KINDS, 20, seed=4)
STORY = "Aldan Air bought new jets. Cumel Runner won the race."


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.mark.parametrize("pipeline", ["coarse", "ruled"])
def test_explore_finds_the_kinds_inside_a_label(request, pipeline, bert):
    nlp = request.getfixturevalue(pipeline)
    before = nlp.config.to_str()
    models = {"name_model": bert, "encoder": bert if pipeline == "ruled" else None}
    found = explore(nlp, TEXTS, parents=["ORG"], clusters=3, **models)
    assert nlp.config.to_str() == before
    assert list(found) == ["ORG"]
    assert [group.size for group in found["ORG"]] == [20, 20, 20]
    kinds = [{mention.split()[1] for mention in group.common} for group in found["ORG"]]
    assert sorted(map(sorted, kinds)) == [["Air"], ["Bank"], ["College"]]
    assert all("".join(quote) in TEXTS for group in found["ORG"] for quote in group.typical)


def test_the_explore_command_looks_into_a_fine_label_too(refined_folder, bert, tmp_path):
    (tmp_path / "texts.txt").write_text("\n".join(TEXTS).replace("rates", "\x1b[2Jrates"))
    options = ["explore", refined_folder, "--texts", tmp_path / "texts.txt", "--name-model", bert]
    shown = run(*options, "--parent", "bank", "--clusters", 1)
    assert shown.startswith("bank 1: ")
    assert " Bank]" in shown
    assert "\x1b" not in shown
    with pytest.raises(C2FError, match=r"no label org\. Did you mean 'ORG'"):
        run(*options, "--parent", "org")


def test_an_explanation_has_runners_up_and_no_examples_unless_they_are_kept(coarse, tmp_path):
    refine(coarse, ORGS)
    airline, person = coarse(STORY).ents
    about = explain(coarse, airline)
    assert (about.label, about.score, about.nearest) == ("airline", airline._.c2f_score, [])
    assert set(about.runners_up) == {"bank", "ORG"}
    assert about.score + sum(about.runners_up.values()) == pytest.approx(1, abs=1e-3)
    assert set(explain(coarse, person).runners_up) == {"O", "ORG"}

    refine(coarse, ORGS, keep_examples=True)
    refine(coarse, toy.sentences(["singer"], 5))
    coarse.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    nearest = explain(nlp, nlp(ORGS[7][0]).ents[0], count=2).nearest
    assert [near.label for near in nearest] == ["bank", "bank"]
    assert ("".join(nearest[0].quote), nearest[0].similarity) == (
        ORGS[7][0],
        pytest.approx(1, abs=1e-3),
    )
    assert "Like airline" in run("explain", tmp_path, STORY)
    refine(nlp, ORGS)
    assert "c2f_examples" not in nlp.meta


def test_a_new_label_and_a_foreign_entity_are_explained_too(ruled, own_models):
    examples = toy.marked_things(1, things={"jets": "plane"})
    labels = {"labels": {"plane": {"parents": []}}}
    refine(ruled, examples, labels=labels, texts=TEXTS, keep_examples=True, **own_models)
    ruler, plane, _ = (explain(ruled, entity) for entity in ruled(STORY).ents)
    assert (ruler.label, ruler.score, ruler.runners_up) == ("ORG", None, {})
    assert plane.score + plane.runners_up["O"] == pytest.approx(1, abs=1e-3)
    assert plane.nearest[0].quote.text == "jets"


def test_changes_between_two_pipelines_are_listed(trained, refined_folder, ruled, tmp_path):
    texts = toy.texts(["airline"], 3, seed=9) + toy.texts(["bank", "singer"], 2, seed=9)
    (tmp_path / "texts.txt").write_text("\n".join(texts))
    options = ["--against", trained / "model-best", "--output", tmp_path / "changes.json"]
    shown = run("evaluate", refined_folder, tmp_path / "texts.txt", *options)
    assert "5 entities changed and 2 did not" in shown
    changes = json.loads((tmp_path / "changes.json").read_text())["changes"]
    assert [(c["old"], c["new"], c["size"]) for c in changes] == [
        ("ORG", "airline", 3),
        ("ORG", "bank", 2),
    ]
    (lost,) = compare(spacy.blank("en"), ruled, texts[:1]).changes
    assert (lost.old, lost.new, "".join(lost.typical[0])) == ("ORG", None, texts[0])


def test_calibration_and_coverage_on_paper():
    given = [(0.95, "a"), (0.95, "b"), (0.25, "a"), (0.25, "b"), (None, "b")]
    outcomes = [Outcome(None, 0, 1, "a", marked, score) for score, marked in given]
    assert calibration_error(outcomes) == pytest.approx((0.45 + 0.25) / 2)
    assert calibration_error(outcomes[4:]) is None
    curve = precision_by_threshold([outcomes[0], outcomes[3]])
    assert (curve[5], curve[6]) == ((0.25, 1.0, 0.5), (0.3, 0.5, 1.0))
