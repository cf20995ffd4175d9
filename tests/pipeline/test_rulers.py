"""Rulers before and after c2f_refine, and span groups."""

import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_c2f import C2FError, evaluate, explain, refine, suggest
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
AIRLINE = "Aldan Air bought new jets."
LINGUS = {"label": "airline", "pattern": "Aer Lingus"}


def described(span):
    return span.label_, span._.c2f_coarse, span._.c2f_fine, span._.c2f_score is not None


def add_ruler(nlp, label, pattern, **place):
    ruler = nlp.add_pipe("entity_ruler", "fixes", config={"overwrite_ents": True}, **place)
    ruler.add_patterns([{"label": label, "pattern": pattern}])


@pytest.mark.parametrize(
    "options", [{}, {"parent": "ORG"}, {"labels": {"labels": {"airline": {"parents": "ORG"}}}}]
)
def test_a_ruler_that_gives_a_fine_label_blocks_no_fit(ruled, own_models, options):
    ruled.get_pipe("entity_ruler").add_patterns([LINGUS])
    people = toy.sentences(["singer"], 2, coarse=["singer"])
    for _ in ("the first fit", "a second one"):
        summary = refine(ruled, ORGS + people, exhaustive=True, **options, **own_models)
        parents = {label: own.parents for label, own in summary.labels.items()}
        assert parents == {"airline": ("ORG",), "bank": ("ORG",)}
    assert toy.labels(ruled, [AIRLINE]) == ["airline"]
    assert described(ruled("Aer Lingus").ents[0]) == ("airline", "airline", None, False)


def test_the_recogniser_shows_the_parent_where_a_ruler_covers_every_example(coarse):
    add_ruler(coarse, "airline", [{"IS_TITLE": True}, {"TEXT": "Air"}])
    assert refine(coarse, ORGS).labels["airline"].parents == ("ORG",)


def test_a_ruler_may_give_a_new_label_too(coarse, bert):
    add_ruler(coarse, "plane", "Concorde")
    examples, labels = toy.marked_things(4, things={"jets": "plane"}), {"plane": {"parents": []}}
    refine(coarse, examples, labels={"labels": labels}, name_model=bert)
    assert toy.labels(coarse, [AIRLINE]) == ["ORG", "plane"]


def test_a_short_form_follows_the_label_that_a_ruler_gave(ruled, own_models):
    refine(ruled, ORGS, exhaustive=True, **own_models)
    add_ruler(ruled, "bank", "Aldan Air Group", before="c2f_refine")
    assert toy.labels(ruled, [f"Aldan Air Group grew. {AIRLINE}"]) == ["bank", "bank"]


@pytest.mark.parametrize(
    ("keep_labels", "label"), [(False, "insurer"), (False, "ORG"), (True, "bank")]
)
def test_a_later_ruler_leaves_no_stale_answer(ruled, own_models, keep_labels, label):
    refine(ruled, ORGS, exhaustive=True, keep_labels=keep_labels, **own_models)
    add_ruler(ruled, label, "Aldan Air")
    doc = ruled(f"{AIRLINE} Borix Air bought new jets.")
    packed = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (unpacked,) = DocBin().from_bytes(packed).get_docs(ruled.vocab)
    for copy in (doc, unpacked, Doc.from_docs([ruled("Today."), doc])):
        changed, kept = map(described, copy.ents)
        assert changed == (label, None, None, False)
        assert kept[1:] == ("ORG", "airline", True)
    assert explain(ruled, doc.ents[0]).label == label


def test_a_stale_answer_does_not_come_back_from_json(ruled, own_models):
    refine(ruled, ORGS, exhaustive=True, **own_models)
    add_ruler(ruled, "insurer", "Aldan Air")
    saved = ruled(AIRLINE).to_json(underscore=["c2f_coarse", "c2f_fine", "c2f_score"])
    assert described(Doc(ruled.vocab).from_json(saved).ents[0]) == ("insurer", None, None, False)


@pytest.fixture
def spanned(ruled):
    nlp = spacy.blank("en")
    others = [("FAC", "Aldan Air bought"), ("BRAND", "Aldan Air")]
    nlp.add_pipe("span_ruler").add_patterns(
        ruled.get_pipe("entity_ruler").patterns + [{"label": a, "pattern": b} for a, b in others]
    )
    return nlp


def test_a_span_group_is_refined_with_its_overlaps(spanned, own_models, tmp_path):
    texts = toy.texts(toy.KINDS, 5, seed=3)
    summary = refine(spanned, ORGS, spans_key="ruler", texts=texts, exhaustive=True, **own_models)
    assert summary.labels["bank"].parents == ("ORG",)
    spanned.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    doc = nlp(AIRLINE)
    for _ in ("refined once", "and twice"):
        assert sorted(map(described, doc.spans["ruler"])) == [
            ("BRAND", "BRAND", None, False),
            ("FAC", "FAC", None, False),
            ("airline", "ORG", "airline", True),
        ]
        nlp.get_pipe("c2f_refine")(doc)
    (airline,) = (span for span in doc.spans["ruler"] if span.label_ == "airline")
    assert (airline.id_, doc.ents) == ("id-airline", ())
    assert list(explain(nlp, airline).runners_up) == ["bank"]
    assert [row.guess for row in suggest(nlp, [AIRLINE])] == ["airline"]
    assert evaluate(nlp, toy.sentences(["bank"], 3)).fine.recall == 1


def test_spancat_keeps_its_scores_and_ents_are_refined_too(ruled, own_models):
    suggester = {"@misc": "spacy.ngram_suggester.v1", "sizes": [2]}
    spancat = ruled.add_pipe("spancat", config={"threshold": 0.0, "suggester": suggester})
    spancat.add_label("ORG")
    with ruled.select_pipes(enable="spancat"):
        ruled.initialize()
    before = ruled(AIRLINE).spans["sc"].attrs["scores"].tolist()
    refine(ruled, ORGS, spans_key="sc", exhaustive=True, **own_models)
    doc = ruled(AIRLINE)
    assert doc.spans["sc"].attrs["scores"].tolist() == before
    assert {span.label_ for span in doc.spans["sc"]} <= {"airline", "bank"}
    assert described(doc.spans["sc"][0]) == described(doc.ents[0])
    assert doc.ents[0].label_ == "airline"


def test_a_key_that_nothing_sets_is_refused(spanned, own_models):
    refine(spanned, ORGS, spans_key="ruler", **own_models)
    with pytest.raises(C2FError, match=r"doc\.spans\['sc'\].*`spans_key` one of: 'ruler'"):
        refine(spanned, ORGS, spans_key="sc")
    assert spanned.get_pipe_config("c2f_refine")["spans_key"] == "ruler"
