import pytest
import spacy

from spacy_c2f import C2FError, evaluate
from spacy_c2f.data.records import Entity, Record
from spacy_c2f.tools.evaluate.scoring import score_entities


@pytest.fixture
def nlp():
    nlp = spacy.blank("en")
    patterns = {"a": "ORG-x", "b": "ORG-x", "c": "ORG-y", "d": "DATE"}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"pattern": p, "label": v} for p, v in patterns.items()]
    )
    return nlp


def test_scores_worked_out_on_paper(nlp):
    marks = [(0, 1, "ORG-x"), (2, 3, "ORG-y"), (4, 5, "ORG-y"), (8, 9, "ORG-y")]
    scores = evaluate(nlp, [("a b c d e", {"entities": marks})])
    assert (scores.fine.precision, scores.fine.recall) == pytest.approx((2 / 3, 2 / 4))
    assert scores.fine.micro_f1 == pytest.approx(4 / 7)
    assert scores.fine.macro_f1 == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert scores.fine.per_label["ORG-y"].support == 3
    assert scores.unscored == {"DATE": 1}


def test_coarse_scores_follow_the_splits(nlp):
    doc = nlp("a c")
    for ent in doc.ents:
        ent._.c2f_coarse, ent._.c2f_fine = "ORG", "bank"
    record = Record("a c", (Entity(0, 1, "bank"), Entity(2, 3, "airline")))
    scores = score_entities([(doc, record)], {"ORG": ["company"], "company": ["airline", "bank"]})
    assert (scores.fine.micro_f1, scores.coarse.micro_f1) == pytest.approx((0.5, 1))


def test_an_incomplete_record_judges_only_its_marks(nlp):
    record = Record("a b", (Entity(0, 1, "ORG-x"),), complete=False)
    assert evaluate(nlp, [record]).fine.micro_f1 == pytest.approx(1)


def test_gold_edges_do_not_guide_the_tokenizer(nlp):
    assert evaluate(nlp, [("a_z", {"entities": [(0, 1, "ORG-x")]})]).fine.recall == 0


def test_data_without_entities_is_refused(nlp):
    with pytest.raises(C2FError, match="no marked entity"):
        evaluate(nlp, [("a", {"entities": []})])
