"""Correcting labels and examples gives what one fit of the corrected examples would."""

import pickle

import pytest
import spacy

from spacy_c2f import (
    C2FError,
    explain,
    merge_labels,
    refine,
    remove_label,
    rename_label,
    withdraw_examples,
)
from spacy_c2f.tools.labels import list_labels
from spacy_c2f.tools.names import known_names
from tests import toy
from tests.recipes.test_terms import train_toy_head
from tests.saved import planted
from tests.saved.planted import marked
from tests.saved.test_privacy import files_with, names_to_look_up

TEST = toy.texts(toy.KINDS, 6, seed=7)
AIRLINES, BANKS, SCHOOLS, SINGERS = (
    toy.sentences([kind], 4) for kind in ("airline", "bank", "school", "singer")
)
PLANES, CASH, RECORDS = (toy.marked_things(3, things=dict([own])) for own in toy.THINGS.items())


def relabelled(pairs, label):
    return [(text, {"entities": [(*own["entities"][0][:2], label)]}) for text, own in pairs]


def outside(*labels):
    return {"labels": {label: {"parents": []} for label in labels}}


def rounded(nlp):
    found = toy.answers(nlp, TEST)
    return [[(*rest, pytest.approx(score, abs=0.02)) for *rest, score in doc] for doc in found]


def counts(nlp):
    return {label: own.examples for label, own in list_labels(nlp).items()}


def state(nlp):
    return nlp.pipe_names, nlp.to_bytes(exclude=["vocab", "tokenizer"])


@pytest.fixture(scope="module")
def type_model(tmp_path_factory, bert):
    return train_toy_head(tmp_path_factory.mktemp("types"), bert)


@pytest.fixture
def reloaded(tmp_path_factory):
    def reloaded(nlp):
        nlp.to_disk(folder := tmp_path_factory.mktemp("saved"))
        return spacy.load(folder)

    return reloaded


@pytest.fixture
def fit(ruled, type_model):
    def fit(examples, **options):
        nlp = pickle.loads(pickle.dumps(ruled))
        refine(nlp, examples, encoder=type_model, **options)
        return nlp

    return fit


@pytest.fixture
def split(fit):
    """As `fit`, with no label becoming a new one by the toy model's guess."""
    return lambda examples, **options: fit(examples, **{"parent": "ORG"} | options)


def test_renaming_changes_no_score_and_reaches_every_place(fit, reloaded, tmp_path):
    labels = outside("plane")
    labels["labels"] |= {"firm": {"parents": ["ORG"]}, "bank": {"parents": ["firm"]}}
    labels["labels"] |= {"airline": {"parents": ["firm"]}}
    names = {"airline": ["Gotus Bank"], "plane": ["zeppelin"]}
    nlp = fit(AIRLINES + BANKS + PLANES, labels=labels, names=names, keep_examples=True)
    before, renames = toy.answers(nlp, TEST), {"firm": "co", "airline": "carrier", "plane": "craft"}
    for old, new in renames.items():
        assert rename_label(nlp, old, new) == []
    nlp = reloaded(nlp)
    expected = [[(*e[:2], renames.get(e[2], e[2]), *e[3:]) for e in doc] for doc in before]
    assert toy.answers(nlp, TEST) == toy.up_to_rounding(expected)
    assert list(known_names(nlp)) == [("Gotus Bank", "carrier"), ("zeppelin", "craft")]
    nlp.to_disk(tmp_path)
    saved = [tmp_path / "meta.json", *tmp_path.glob("c2f_*/*.json")]
    assert [f.name for f in saved for old in renames if f'"{old}"' in f.read_text()] == []
    refine(nlp, relabelled(SCHOOLS, "carrier"), add=True)
    assert counts(nlp) == {"bank": 4, "carrier": 8, "co": 0, "craft": 3}


@pytest.mark.parametrize(
    "kind", ["fast-own", "kept-examples", "finetune", "new-labels", "miner-cfg", "../v3/terms"]
)
def test_a_released_pipeline_can_be_renamed(kind, reloaded, monkeypatch):
    monkeypatch.chdir(toy.RELEASED)
    nlp = spacy.load(kind)
    before = toy.answers(nlp, TEST)
    old = next(e[2] for doc in before for e in doc if e[2] in list_labels(nlp))
    rename_label(nlp, old, "other_name")
    expected = [[(*e[:2], e[2].replace(old, "other_name"), *e[3:]) for e in doc] for doc in before]
    assert toy.answers(reloaded(nlp), TEST) == toy.up_to_rounding(expected)


@pytest.mark.parametrize("kind", ["fast-own", "finetune", "new-labels"])
def test_a_pipeline_without_vectors_says_why_it_cannot_be_fitted_again(kind):
    nlp = spacy.load(toy.RELEASED / kind)
    with pytest.raises(C2FError, match=r"only be renamed.*refine the original pipeline"):
        remove_label(nlp, next(iter(list_labels(nlp))))
    with pytest.raises(C2FError, match=r"no vectors.*refine the original pipeline"):
        withdraw_examples(nlp, AIRLINES)


@pytest.mark.parametrize(
    ("correct", "examples"),
    [
        (lambda nlp: remove_label(nlp, "school"), AIRLINES + BANKS),
        (lambda nlp: withdraw_examples(nlp, BANKS[:2]), AIRLINES + BANKS[2:] + SCHOOLS),
        (lambda nlp: withdraw_examples(nlp, SCHOOLS), AIRLINES + BANKS),
        (
            lambda nlp: merge_labels(nlp, ["school"], "bank"),
            AIRLINES + BANKS + relabelled(SCHOOLS, "bank"),
        ),
        (
            lambda nlp: merge_labels(nlp, ["school"], "ORG"),
            AIRLINES + BANKS + relabelled(SCHOOLS, "ORG"),
        ),
        (
            lambda nlp: merge_labels(nlp, ["airline", "bank"], "firm"),
            relabelled(AIRLINES + BANKS, "firm") + SCHOOLS,
        ),
        (
            lambda nlp: refine(nlp, relabelled(SCHOOLS, "bank"), add=True),
            AIRLINES + BANKS + relabelled(SCHOOLS, "bank"),
        ),
    ],
)
def test_a_corrected_split_equals_one_fit(correct, examples, split, reloaded):
    nlp, whole = reloaded(split(AIRLINES + BANKS + SCHOOLS)), split(examples)
    correct(nlp)
    assert list_labels(nlp) == list_labels(whole)
    assert toy.answers(reloaded(nlp), TEST) == rounded(whole)


@pytest.mark.parametrize(
    ("correct", "examples"),
    [
        (lambda nlp: remove_label(nlp, "record"), PLANES + CASH),
        (lambda nlp: withdraw_examples(nlp, CASH[:1]), PLANES + CASH[1:] + RECORDS),
        (
            lambda nlp: merge_labels(nlp, "record", "cash"),
            PLANES + CASH + relabelled(RECORDS, "cash"),
        ),
        (
            lambda nlp: merge_labels(nlp, ["plane", "record"], "goods"),
            relabelled(PLANES + RECORDS, "goods") + CASH,
        ),
    ],
)
def test_corrected_new_labels_equal_one_fit(correct, examples, fit, reloaded):
    nlp = reloaded(fit(PLANES + CASH + RECORDS, labels=outside("plane", "cash", "record")))
    whole = fit(examples, labels=outside(*{own["entities"][0][2] for _, own in examples}))
    correct(nlp)
    assert list_labels(nlp) == list_labels(whole)
    assert toy.answers(reloaded(nlp), TEST) == rounded(whole)


def test_new_labels_of_separate_fits_can_be_merged(fit):
    nlp = fit(PLANES, labels=outside("plane"))
    refine(nlp, CASH, labels=outside("cash"))
    merge_labels(nlp, "cash", "plane")
    assert counts(nlp) == {"plane": 6}


def test_a_merged_label_applies_under_both_parents(split):
    nlp = split(AIRLINES)
    refine(nlp, SINGERS, parent="PER")
    merge_labels(nlp, "singer", "airline")
    assert list_labels(nlp) == {"airline": (("ORG", "PER"), 8, 0)}


def test_other_parents_keep_their_answers_and_the_last_label_takes_the_split(split, ruled):
    nlp, people = split(AIRLINES + BANKS), toy.texts(["singer", "athlete"], 5, seed=7)
    refine(nlp, SINGERS, parent="PER", keep_examples=True)
    before = toy.answers(nlp, people)
    remove_label(nlp, "bank")
    assert toy.answers(nlp, people) == before
    remove_label(nlp, "airline")
    assert toy.answers(nlp, people) == before
    assert set(toy.labels(nlp, toy.texts(["airline"], 5))) == {"ORG"}
    remove_label(nlp, "singer")
    assert nlp.pipe_names == ruled.pipe_names and "c2f_examples" not in nlp.meta
    assert toy.answers(nlp, TEST) == toy.answers(ruled, TEST)


def test_new_labels_keep_their_encoder_when_the_splits_go(fit, reloaded, ruled):
    nlp = fit(AIRLINES + PLANES, labels=outside("plane"), parent="ORG")
    planes = [[e for e in doc if e[2] == "plane"] for doc in toy.answers(nlp, TEST)]
    remove_label(nlp, "airline")
    nlp = reloaded(nlp)
    assert nlp.pipe_names == ["entity_ruler", "c2f_miner"] and any(planes)
    after = [[e for e in doc if e[2] == "plane"] for doc in toy.answers(nlp, TEST)]
    assert after == toy.up_to_rounding(planes)
    remove_label(nlp, "plane")
    assert toy.answers(reloaded(nlp), TEST) == toy.answers(ruled, TEST)


def test_known_names_and_kept_examples_follow(split):
    names = {"school": ["Gotus Air"], "airline": ["Gotus Bank"]}
    nlp = split(AIRLINES + BANKS + SCHOOLS, names=names, keep_examples=True)
    merge_labels(nlp, "school", "bank")
    remove_label(nlp, "airline")
    withdraw_examples(nlp, BANKS[:1])
    assert list(known_names(nlp)) == [("Gotus Air", "bank")]
    nearest = explain(nlp, nlp(TEST[0]).ents[0], count=20).nearest
    quoted = {("".join(own.quote), own.label) for own in nearest}
    assert quoted == {(text, "bank") for text, _ in BANKS[1:] + SCHOOLS}


@pytest.mark.parametrize(
    ("options", "stays"),
    [
        ({}, False),
        ({"use_names": False}, False),
        ({"labels": {"labels": ["school"]}}, True),
        ({"names": {"school": ["Gotus Air"]}}, True),
    ],
)
def test_a_label_goes_with_its_last_example_unless_it_is_listed(options, stays, split, reloaded):
    nlp = reloaded(split(AIRLINES + SCHOOLS[:1], **options))
    summary = refine(nlp, relabelled(SCHOOLS[:1], "airline"), add=True)
    assert ("school" in summary.labels, "school" in list_labels(nlp)) == (stays, stays)
    assert summary.dropped == (() if stays else ("school",))
    assert stays or summary.notes[0].startswith("No example is left of school")


def test_add_can_correct_the_only_label(split, ruled):
    nlp = split(relabelled(AIRLINES, "airlnie"))
    assert list(refine(nlp, AIRLINES, add=True).labels) == ["airline"]
    assert refine(nlp, relabelled(AIRLINES, "ORG"), add=True).dropped == ("airline",)
    assert nlp.pipe_names == ruled.pipe_names


def test_a_new_label_goes_with_its_last_example_unless_it_is_listed(fit, reloaded):
    nlp = fit(relabelled(PLANES, "plnae") + CASH, labels={"labels": {"cash": {"outside": True}}})
    nlp = reloaded(nlp)
    summary = refine(nlp, PLANES + relabelled(CASH, "plane"), add=True)
    assert summary.dropped == ("plnae",) and set(summary.labels) == {"cash", "plane"}
    assert counts(nlp) == {"cash": 0, "plane": 6}


def test_add_moves_a_mark_between_a_split_and_a_new_label(fit):
    wrong = relabelled(BANKS[:1], "plane") + relabelled(PLANES[:1], "airline")
    nlp = fit(AIRLINES + PLANES[1:] + wrong, labels=outside("plane"), parent="ORG")
    refine(nlp, relabelled(BANKS[:1], "airline"), add=True)
    assert counts(nlp) == {"airline": 6, "plane": 2}
    refine(nlp, PLANES[:1], add=True)
    assert counts(nlp) == {"airline": 5, "plane": 3}


def test_add_corrects_the_edges_of_a_new_labels_mark(fit):
    text = CASH[0][0]
    nlp = fit([marked(text, "money", "cash"), *CASH[1:]], labels=outside("cash"))
    assert refine(nlp, CASH[:1], add=True).labels["cash"].examples_used == 3


def test_a_likely_typo_gets_a_question(split, tmp_path):
    nlp, file = split(AIRLINES), tmp_path / "more.jsonl"
    toy.write_jsonl(file, BANKS[:1] + relabelled(SCHOOLS[:1], "airlnie"))
    before = state(nlp)
    with pytest.raises(C2FError, match=r"more.jsonl.* 2: .*Did you mean 'airline'\? .*label file"):
        refine(nlp, file, add=True)
    assert state(nlp) == before
    assert "airlnie" in refine(nlp, file, labels={"labels": ["airlnie"]}, add=True).labels
    notes = refine(nlp, AIRLINES + relabelled(BANKS[:1], "airlines"), parent="ORG").notes
    assert any("'airlines' is now a label of its own" in note for note in notes)


def test_bare_names_are_withdrawn_and_no_correction_saves_a_name(fit, tmp_path):
    examples = planted.SPLIT + planted.THINGS + SCHOOLS + CASH
    nlp = fit(examples, labels=outside("plane", "cash"), parent="ORG")
    before = counts(nlp)
    bare = [planted.SPLIT[-2], planted.THINGS[-1]]
    for correct in (
        lambda: withdraw_examples(nlp, bare),
        lambda: merge_labels(nlp, "cash", "goods"),
        lambda: remove_label(nlp, "school"),
        lambda: rename_label(nlp, "airline", "carrier"),
    ):
        correct()
        nlp.to_disk(tmp_path)
        assert files_with(tmp_path, planted.WORDS) == []
        assert names_to_look_up(tmp_path, [*planted.NAMES, *planted.WORDS]) == []
    assert (counts(nlp)["bank"], counts(nlp)["plane"]) == (before["bank"] - 1, before["plane"] - 1)


def test_a_withdrawn_kept_example_leaves_no_word_or_checksum(fit, tmp_path):
    examples = planted.SPLIT + planted.THINGS
    nlp = fit(examples, labels=outside("plane"), parent="ORG", keep_examples=True)
    withdraw_examples(nlp, planted.SPLIT[-3:] + planted.THINGS[-2:])
    nlp.to_disk(tmp_path)
    assert files_with(tmp_path, planted.WORDS) == names_to_look_up(tmp_path, planted.NAMES) == []


def test_a_correction_that_fails_changes_nothing(fit):
    labels = outside("plane") | {"exhaustive": ["firm"]}
    labels["labels"] |= {"firm": {"parents": ["ORG"]}}
    nlp = fit(AIRLINES + BANKS + PLANES, labels=labels, parent="firm", keep_examples=True)
    before = state(nlp)
    for correct, message in [
        (lambda: rename_label(nlp, "airlnie", "x"), "Did you mean 'airline'"),
        (lambda: rename_label(nlp, "ORG", "x"), "not one of the labels"),
        (lambda: rename_label(nlp, "airline", "bank"), "merge"),
        (lambda: rename_label(nlp, "airline", "Bank"), "differs only in case"),
        (lambda: rename_label(nlp, "airline", " "), "cannot be a label"),
        (lambda: remove_label(nlp, "firm"), "split into airline, bank"),
        (lambda: merge_labels(nlp, "plane", "bank"), "cannot be merged"),
        (lambda: merge_labels(nlp, "bank", "PER"), "cannot be merged"),
        (lambda: merge_labels(nlp, "bank", "firm"), "exhaustive"),
        (lambda: withdraw_examples(nlp, PLANES + BANKS + SCHOOLS), "example 8: no example"),
    ]:
        with pytest.raises(C2FError, match=message):
            correct()
        assert state(nlp) == before
    notes = withdraw_examples(nlp, BANKS[:1] + SCHOOLS[:1], skip_bad=True)
    assert counts(nlp)["bank"] == 3 and notes[-1].startswith("example 2: no example")
