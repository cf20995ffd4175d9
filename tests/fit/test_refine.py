import shutil

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Span
from spacy.training import Example

import spacy_c2f
from spacy_c2f import C2FError, refine
from spacy_c2f.training import upstream
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
CORPUS = toy.texts(toy.KINDS, 40, seed=3)
AIRLINE, BANK, SCHOOL = (toy.texts([kind], 1, seed=9)[0] for kind in ("airline", "bank", "school"))


def relabel(pairs, label):
    return [(t, {"entities": [(a, b, label) for a, b, _ in m["entities"]]}) for t, m in pairs]


def unfound(label):
    return [("Nobody flies to many airports.", {"entities": [(21, 29, label)]})]


@Language.component("toy_function")
def toy_function(doc):
    doc.ents = [Span(doc, t.i - 1, t.i + 1, "FIRM") for t in doc if t.text in ("Air", "Bank")]
    return doc


def test_the_summary(coarse):
    examples = ORGS + toy.sentences(["singer"], 2, coarse=["singer"])
    summary = refine(coarse, examples, texts=CORPUS, use_names=False)
    assert list(summary.labels) == ["airline", "bank"]
    bank = summary.labels["bank"]
    assert (bank.parents, bank.found_by) == (("ORG",), "examples")
    assert (bank.examples_used, bank.examples_lost, bank.right_when_left_out) == (5, 0, 5)
    assert bank.shares["ORG"] == pytest.approx(1 / 3, abs=0.05)
    assert summary.notes == ["2 marks of PER unused: it is not split."]


def test_a_wrong_example_shows_when_it_is_left_out(coarse):
    wrong = relabel(toy.sentences(["airline"], 1, seed=7), "bank")
    bank = refine(coarse, ORGS + wrong, use_names=False).labels["bank"]
    assert (bank.examples_used, bank.right_when_left_out) == (6, 5)


def test_an_unreadable_example_is_lost_and_located(coarse):
    summary = refine(coarse, [*ORGS, ("See \u200b now", {"entities": [(4, 5, "bank")]})])
    assert (summary.labels["bank"].examples_used, summary.labels["bank"].examples_lost) == (5, 1)
    assert "example 11" in summary.notes[0]


def test_docs_examples_and_pairs_fit_alike(coarse):
    examples = [Example.from_dict(coarse.make_doc(text), marks) for text, marks in ORGS]
    results = []
    for source in (ORGS, examples, (example.reference for example in examples)):
        refine(coarse, source)
        results.append(toy.answers(coarse, CORPUS))
    assert results[1] == toy.up_to_rounding(results[0]) == results[2]


@pytest.mark.parametrize(
    ("label", "options", "found_by"),
    [
        ("PER-odd", {"labels": {"labels": {"PER-odd": {"parents": ["ORG"]}}}}, "label file"),
        ("PER-odd", {"parent": "ORG"}, "--parent"),
        ("ORG-odd", {}, "prefix"),
    ],
)
def test_a_given_parent_holds_where_the_model_misses_the_span(coarse, label, options, found_by):
    about = refine(coarse, unfound(label), **options).labels[label]
    assert (about.parents, about.found_by, about.examples_used) == (("ORG",), found_by, 1)


@pytest.mark.parametrize(("people", "parents"), [(1, ("ORG",)), (3, ("ORG", "PER"))])
def test_a_second_parent_needs_more_than_a_stray_vote(coarse, people, parents):
    mixed = toy.sentences(["airline"], 4) + toy.sentences(["athlete"], people)
    assert refine(coarse, relabel(mixed, "fast"), exhaustive=True).labels["fast"].parents == parents
    assert toy.labels(coarse, toy.texts(["singer"], 3)) == ["PER"] * 3


def test_a_tie_goes_to_the_parent_that_other_labels_have(coarse):
    mixed = relabel(toy.sentences(["airline", "athlete"], 1), "fast")
    summary = refine(coarse, mixed + toy.sentences(["singer"], 3))
    assert summary.labels["fast"].parents == ("PER",)


def test_one_stray_vote_does_not_hand_over_a_whole_parent(coarse):
    examples = ORGS + toy.sentences(["athlete"], 1) + unfound("athlete")
    summary = refine(coarse, examples, exhaustive=True)
    assert summary.labels["athlete"].parents == ("PER",)
    assert [note[:26] for note in summary.notes] == ["Few examples point to PER,"]
    splits = coarse.get_pipe("c2f_refine").splits
    assert {s.parent: s.settings["exhaustive"] for s in splits} == {"ORG": True, "PER": False}


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        (unfound("place"), {}, "parent for place.*`parent`.*ORG, PER"),
        (ORGS, {"parent": "Org"}, "Did you mean 'ORG'"),
        (ORGS, {"labels": {"exhaustive": ["PER"]}}, "lists PER under `exhaustive`"),
        (ORGS, {"labels": {"labels": {"PER": {"parents": "ORG"}}}}, "already has the label PER"),
        (
            ORGS,
            {"labels": {"labels": {"a": {"parents": "b"}, "b": {"parents": "a"}}}},
            "each other",
        ),
        (
            ORGS,
            {"labels": {"labels": ["zoo"]}, "parent": "ORG", "use_names": False},
            "no example of zoo",
        ),
        (ORGS, {"texts": ["won the race"]}, "finds no entity"),
        (ORGS, {"threshold": 50}, "from 0 to 1"),
        (ORGS, {"method": "slow"}, "Use fast"),
        (
            ORGS + relabel(toy.sentences(["school"], 1), "ORG"),
            {"exhaustive": True},
            "none of these",
        ),
        (relabel(ORGS, "ORG"), {}, "already has ORG"),
        ([], {}, "no entity is marked"),
    ],
)
def test_a_refused_fit_names_the_cause_and_changes_nothing(coarse, examples, options, message):
    for _ in ("without a refiner", "with one"):
        before = coarse.to_bytes()
        with pytest.raises(C2FError, match=message):
            refine(coarse, examples, keep_labels=True, **options)
        assert coarse.to_bytes() == before
        refine(coarse, toy.sentences(["airline"], 2))


def test_a_name_model_must_be_the_memorys_under_any_name(coarse, bert, other_bert, tmp_path):
    assert refine(coarse, ORGS, name_model=shutil.copytree(bert, tmp_path / "copy")).labels
    with pytest.raises(C2FError, match=r"other weights.*`texts`"):
        refine(coarse, ORGS, name_model=other_bert)
    assert refine(coarse, ORGS, name_model=other_bert, texts=CORPUS).labels


def test_keep_labels_is_saved_and_can_be_overridden(coarse, tmp_path):
    refine(coarse, ORGS, keep_labels=True)
    refine(coarse, ORGS)
    coarse.to_disk(tmp_path)
    (ent,) = spacy.load(tmp_path)(BANK).ents
    assert (ent.label_, ent._.c2f_fine) == ("ORG", "bank")
    overridden = spacy.load(tmp_path, config={"components.c2f_refine.keep_labels": False})
    assert toy.labels(overridden, [BANK]) == ["bank"]


def test_a_threshold_sends_doubtful_mentions_back(coarse):
    texts = toy.texts(["airline", "bank", "school"], 10, seed=9)
    refine(coarse, ORGS, exhaustive=True)
    scores = [doc.ents[0]._.c2f_score for doc in coarse.pipe(texts)]
    threshold = sorted(scores)[8]
    refine(coarse, ORGS, exhaustive=True, threshold=threshold)
    assert [label == "ORG" for label in toy.labels(coarse, texts)] == [
        s < threshold for s in scores
    ]
    assert toy.labels(coarse, texts).count("ORG") == 8


def test_refining_a_doc_twice_changes_nothing(coarse):
    refine(coarse, ORGS)
    (ent,) = coarse.get_pipe("c2f_refine")(coarse(BANK)).ents
    assert (ent.label_, ent._.c2f_coarse) == ("bank", "ORG")


def test_splits_go_deeper_and_a_refit_replaces_those_below(coarse, tmp_path):
    refine(coarse, relabel(ORGS, "company") + toy.sentences(["school"], 5), exhaustive=True)
    refine(coarse, toy.sentences(["airline"], 5), parent="company", use_names=False)
    coarse.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert toy.labels(nlp, [AIRLINE, BANK, SCHOOL]) == ["airline", "company", "school"]
    assert nlp(AIRLINE).ents[0]._.c2f_coarse == "ORG"
    summary = refine(nlp, toy.sentences(["bank"], 5), use_names=False)
    assert toy.labels(nlp, [AIRLINE, BANK, SCHOOL]) == ["ORG", "bank", "ORG"]
    assert "no longer gives company, school" in " ".join(summary.notes)


def test_two_levels_fit_in_one_call(coarse):
    parents = {"company": "ORG", "airline": "company", "bank": "company"}
    labels = {"labels": {label: {"parents": parent} for label, parent in parents.items()}}
    summary = refine(coarse, ORGS + toy.sentences(["school"], 5), labels=labels, exhaustive=True)
    assert summary.labels["company"].examples_used == 10
    assert toy.labels(coarse, [AIRLINE, BANK, SCHOOL]) == ["airline", "bank", "school"]


def test_any_component_that_sets_entities_will_do(own_models, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("toy_function")
    nlp.add_pipe("c2f_refine", name="finer")
    refine(nlp, ORGS, parent="FIRM", exhaustive=True, **own_models)
    nlp.to_disk(tmp_path)
    assert toy.labels(spacy.load(tmp_path), [AIRLINE, BANK]) == ["airline", "bank"]


def test_without_texts_none_of_these_works_and_the_summary_asks_for_text(ruled, own_models):
    summary = refine(ruled, ORGS, use_names=False, **own_models)
    assert toy.labels(ruled, [AIRLINE, BANK, SCHOOL]) == ["airline", "bank", "ORG"]
    assert "`texts`" in summary.notes[-1]


def test_texts_are_tagged_only_up_to_the_cap_and_their_memory_is_reused(
    ruled, own_models, monkeypatch, tmp_path
):
    monkeypatch.setattr(upstream, "_CHUNK_CHARS", 1000)
    tagged, tag = [], upstream.Upstream.tag
    monkeypatch.setattr(upstream.Upstream, "tag", lambda s, r: tagged.extend(r) or tag(s, r))
    # Two mentions a text, so that the cap on mentions is met before the one on texts.
    stream = (f"{a} {b}" for a in CORPUS for b in CORPUS[::4])
    refine(ruled, ORGS, texts=stream, max_mentions=200, **own_models)
    memory = ruled.get_pipe("c2f_refine").memory
    assert sum(prototypes.counts.sum() for prototypes in memory.prototypes.values()) == 200
    assert len(tagged) < 130
    ruled.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert refine(nlp, ORGS).notes == []
    assert toy.answers(nlp, CORPUS) == toy.up_to_rounding(toy.answers(ruled, CORPUS))


def test_a_checkpoint_takes_its_memory_from_texts_or_from_the_examples(checkpoint, bert):
    nlp = spacy_c2f.load(checkpoint)
    assert "`texts`" in refine(nlp, ORGS, parent="ORG", name_model=bert).notes[-1]
    assert refine(nlp, ORGS, parent="ORG", name_model=bert, texts=CORPUS).notes == []


@pytest.mark.parametrize(("lang", "expected"), [("en", "all-MiniLM"), ("de", "multilingual")])
def test_default_models_follow_the_language(lang, expected, bert, monkeypatch):
    asked = []

    def offline(source, **_):
        asked.append(source)
        raise OSError("no network")

    monkeypatch.setattr("transformers.AutoConfig.from_pretrained", offline)
    nlp = spacy.blank(lang)
    nlp.add_pipe("toy_function")
    with pytest.raises(C2FError, match=f"{expected}.*give a folder"):
        refine(nlp, ORGS)
    assert len(asked) == 1


def test_150_children_with_one_short_lower_case_example_each(own_models):
    words = [a + b + c for a in "bcdfg" for b in "aeiouy" for c in "klmnp"]
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "slot", "pattern": w} for w in words])
    examples = [(f"play {word}", {"entities": [(5, 8, f"kind_{word}")]}) for word in words]
    refine(nlp, examples, exhaustive=True, use_names=False, **own_models)
    found = toy.labels(nlp, [f"play {word} now" for word in words])
    assert sum(label == f"kind_{word}" for label, word in zip(found, words, strict=True)) > 140
