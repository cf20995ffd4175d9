"""`refine` with `add` gives what one fit of everything would."""

import pytest
import spacy

from spacy_c2f import C2FError, explain, refine
from spacy_c2f.tools.reports.terminal import format_summary
from tests import toy

TEST = toy.texts(toy.KINDS, 10, seed=7)
FIRST, MORE = (
    toy.sentences(["airline", "bank"], 4),
    toy.sentences(["bank", "school", "singer"], 3, 1),
)


def relabelled(pairs, label):
    return [(text, {"entities": [(*own["entities"][0][:2], label)]}) for text, own in pairs]


def reloaded(nlp, folder):
    nlp.to_disk(folder)
    return spacy.load(folder)


def rounded(nlp):
    found = toy.answers(nlp, TEST)
    return [[(*rest, pytest.approx(score, abs=0.02)) for *rest, score in doc] for doc in found]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"texts": toy.texts(toy.KINDS, 40, seed=3)},
        {"exhaustive": True},
        {"use_names": False},
        {"labels": {"labels": {"airline": {"description": "flies jets", "share": 0.2}}}},
        {"names": {"bank": ["Gotus Air"]}},
    ],
    ids=lambda options: "".join(options) or "plain",
)
def test_two_fits_equal_one_with_no_option_repeated(ruled, own_models, options, tmp_path):
    whole = reloaded(ruled, tmp_path / "plain")
    expected = refine(whole, FIRST + MORE, **own_models, **options)
    refine(ruled, FIRST, **own_models, **options)
    grown = reloaded(ruled, tmp_path / "first")
    summary = refine(grown, MORE, add=True)
    assert summary.labels == expected.labels and summary.labels["bank"].examples_used == 7
    assert toy.answers(grown, TEST) == rounded(whole)


def test_it_grows_on_a_shared_encoder(coarse, refined_folder):
    refine(coarse, toy.sentences(["airline", "bank"], 5) + MORE)
    grown = spacy.load(refined_folder)
    refine(grown, MORE, add=True)
    assert toy.answers(grown, TEST) == rounded(coarse)


def test_a_mark_given_again_counts_once_and_a_new_label_corrects_it(ruled, own_models):
    refine(ruled, FIRST, **own_models)
    summary = refine(ruled, FIRST[:2] + relabelled(FIRST[2:3], "bank"), add=True)
    assert {k: own.examples_used for k, own in summary.labels.items()} == {"airline": 3, "bank": 5}


def test_an_earlier_parent_holds_for_its_labels_and_for_new_ones_that_fit_it(ruled, own_models):
    refine(ruled, FIRST, parent="ORG", **own_models)
    unfound = [("the zoo opened.", {"entities": [(4, 7, "zoo")]})]
    summary = refine(ruled, unfound + toy.sentences(["singer"], 3), add=True)
    assert [summary.labels[k].parents for k in ("zoo", "singer")] == [("ORG",), ("PER",)]
    summary = refine(ruled, toy.sentences(["athlete"], 3), parent="PER", add=True)
    assert [summary.labels[k].parents for k in ("bank", "athlete")] == [("ORG",), ("PER",)]


def test_separate_fits_keep_their_own_options(ruled, own_models):
    refine(ruled, FIRST, exhaustive=True, **own_models)
    refine(ruled, toy.sentences(["singer"], 3), **own_models)
    summary = refine(ruled, toy.sentences(["athlete"], 3), add=True)
    assert set(summary.labels) == {"airline", "bank", "singer", "athlete"}
    splits = ruled.get_pipe("c2f_refine").splits
    assert {s.parent: s.settings["exhaustive"] for s in splits} == {"ORG": True, "PER": False}


def test_no_text_is_saved(ruled, own_models, tmp_path):
    text = "Aldan Air sells zeppelinfahrten."
    labels = {"labels": {"airline": {"description": "luftschifferei"}}}
    refine(ruled, [*FIRST, (text, {"entities": [(0, 9, "airline")]})], labels=labels, **own_models)
    ruled.to_disk(tmp_path)
    saved = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    assert b"taught" in saved and b"zeppelinfahrten" not in saved and b"luftschiff" not in saved


def test_kept_examples_stay_and_grow(ruled, own_models):
    refine(ruled, FIRST, keep_examples=True, **own_models)
    refine(ruled, MORE, add=True)
    nearest = explain(ruled, ruled(MORE[3][0]).ents[0], count=20).nearest
    assert {own.label for own in nearest} == {"airline", "bank", "school"}


def test_without_add_the_dropped_labels_come_first(ruled, own_models):
    refine(ruled, FIRST, **own_models)
    summary = refine(ruled, MORE, **own_models)
    assert summary.dropped == ("airline",)
    assert "no longer gives airline" in summary.notes[0] and "`add`" in summary.notes[0]
    assert format_summary(summary).startswith(summary.notes[0])


def test_wrong_additions_that_hurt_a_label_are_flagged(ruled, own_models):
    refine(ruled, toy.sentences(["airline", "bank"], 6), **own_models)
    notes = refine(ruled, toy.sentences(["airline", "bank"], 6, seed=5), add=True).notes
    assert not any("worse" in note for note in notes)
    wrong = relabelled(toy.sentences(["airline"], 60, seed=6), "bank")
    notes = refine(ruled, wrong, add=True).notes
    assert any("worse for airline (from" in note for note in notes)


def test_what_cannot_grow_says_what_to_do(ruled, own_models, other_bert, monkeypatch):
    refine(ruled, FIRST, **own_models)
    with pytest.raises(C2FError, match="other models"):
        refine(ruled, MORE, add=True, name_model=other_bert)
    with pytest.raises(C2FError, match="Only the fast method"):
        refine(ruled, MORE, add=True, method="finetune")
    monkeypatch.chdir(toy.RELEASED)
    with pytest.raises(C2FError, match="ORG was saved without its examples' vectors"):
        refine(spacy.load("fast-own"), FIRST, add=True, name_model="encoder")
