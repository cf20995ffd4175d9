"""An entity's path of labels, each label's probability, and labels that hold together."""

import pytest
import spacy

from spacy_c2f import C2FError, refine, remove_label, rename_label
from spacy_c2f.pipeline.together import without_rivalry
from tests import toy

ORGS = toy.sentences(["airline", "bank", "school"], 5)
AIRLINE = "Aldan Air bought new jets."


@pytest.fixture
def nlp(ruled, own_models):
    refine(ruled, ORGS, **own_models)
    return ruled


def test_the_path_runs_from_the_coarse_label_to_the_finest(ruled, own_models):
    parents = {"company": "ORG", "school": "ORG", "airline": "company", "bank": "company"}
    labels = {"labels": {label: {"parents": parent} for label, parent in parents.items()}}
    refine(ruled, ORGS, labels=labels, **own_models)
    doc = ruled(f"{AIRLINE} Borix College teaches law. Cumel Runner won the race.")
    paths = [("ORG", "company", "airline"), ("ORG", "school"), ("PER",)]
    for ents in (doc.ents, ruled.get_pipe("c2f_refine")(doc).ents):
        assert [ent._.c2f_path for ent in ents] == paths
        assert [ent._.c2f_labels for ent in ents] == [path[-1:] for path in paths]
    airline, school, person = (ent._.c2f_scores for ent in doc.ents)
    assert (set(airline), set(school), person) == (set(parents), {"company", "school"}, {})
    assert airline["airline"] == doc.ents[0]._.c2f_score
    assert airline["airline"] + airline["bank"] <= airline["company"] <= 1 - airline["school"]


def test_an_entity_below_the_threshold_still_has_its_probabilities(nlp):
    before = nlp(AIRLINE).ents[0]._.c2f_scores
    refine(nlp, threshold=1.0)
    (entity,) = nlp(AIRLINE).ents
    assert (entity._.c2f_path, entity._.c2f_scores) == (("ORG",), before)


def test_labels_that_hold_together_share_their_probability():
    found = without_rivalry([0.64, 0.2, 0.1, 0.06], [0, 1], stated=0)
    even = 0.4 * (0.64 * 0.16) ** 0.5
    assert found == pytest.approx([0.84, 0.84 * 0.2 / (0.2 + even), 0.1, 0.06])
    assert without_rivalry([0, 0, 1, 0], [0, 1], stated=0) == [0, 0, 1, 0]


def test_a_person_who_is_both_gets_both_labels(tmp_path):
    deeds = {
        "actor": ["starred in the film", "played the lead role", "won an Oscar for best actress"],
        "politician": ["was elected mayor", "lost her seat in parliament", "leads the party"],
        "chef": ["cooks at the restaurant", "won a Michelin star", "wrote the dinner menu"],
    }
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Oda Velmark"}])
    names = ["Ina Torvik", "Bea Quandt", "Lea Marsou", "Ada Brinck", "Eva Tolmay"] * 2
    marked = [(label, deed) for label in deeds for deed in deeds[label]]
    examples = [
        (f"{name} {deed}.", {"entities": [(0, len(name), label)]})
        for name, (label, deed) in zip(names, marked, strict=False)
    ]
    refine(nlp, examples, parent="PERSON")
    both = "Oda Velmark is an actress and politician."
    assert len(nlp(both).ents[0]._.c2f_labels) == 1
    refine(nlp, together=["actor", "politician"])
    nlp.to_disk(tmp_path)
    texts = [both, "Oda Velmark is an actress.", "Oda Velmark is a chef."]
    found = [set(doc.ents[0]._.c2f_labels) for doc in spacy.load(tmp_path).pipe(texts)]
    assert found == [{"actor", "politician"}, {"actor"}, {"chef"}]


def test_the_setting_follows_corrected_labels_and_can_be_cleared(nlp):
    settings = nlp.get_pipe("c2f_refine").cfg
    refine(nlp, together=["bank", "airline", "school"])
    rename_label(nlp, "bank", "lender")
    remove_label(nlp, "school")
    assert settings["together"] == ["airline", "lender"]
    refine(nlp, together=[])
    assert settings["together"] is None


@pytest.mark.parametrize(
    ("together", "message"),
    [
        (["airline", "bnak"], r"'bnak', which no split gives\. Did you mean 'bank'"),
        (["airline"], "at least two labels that share a parent"),
        ("airline", "Give a list"),
    ],
)
def test_a_faulty_list_is_refused_and_changes_nothing(ruled, own_models, together, message):
    with pytest.raises(C2FError, match=message):
        refine(ruled, ORGS, together=together, **own_models)
    assert ruled.pipe_names == ["entity_ruler"]
