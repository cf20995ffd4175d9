import pytest
import spacy

from spacy_c2f import C2FError, add_names, explain, refine, remove_names, suggest
from spacy_c2f.fit.splits import fitting
from spacy_c2f.fit.splits.name_evidence import NAMES_PER_LABEL
from tests import toy

ORGS = toy.sentences(["airline", "bank"], 5)
PEOPLE = toy.sentences(["athlete", "singer"], 5)
AIRLINE = "Aldan Air bought new jets."


@pytest.fixture
def fit(ruled, own_models):
    def fit(examples=ORGS, **options):
        return refine(ruled, examples, **{"exhaustive": True, **own_models, **options})

    return fit


def label_of(nlp, name, coarse="ORG"):
    doc = nlp.make_doc(name)
    doc.ents = [doc.char_span(0, len(name), coarse)]
    (entity,) = nlp.get_pipe("c2f_refine")(doc).ents
    return entity.label_, explain(nlp, entity).known_name


def listed(nlp):
    return list(nlp.get_pipe("c2f_refine").names)


def test_a_known_name_always_gets_its_label_and_is_saved(ruled, fit, tmp_path):
    fit(names={"bank": ["Aldan Air"]}, threshold=1.0)
    ruled.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    (entity,) = nlp(AIRLINE).ents
    assert (entity.label_, entity._.c2f_coarse, entity._.c2f_score) == ("bank", "ORG", 1)
    assert [(row.guess, row.score) for row in suggest(nlp, [AIRLINE])] == [("bank", 1)]
    for spelling in ("Aldan Air", "the Aldan Air", "ALDAN AIR’s", "The aldan\nair's"):
        assert label_of(nlp, spelling) == ("bank", "Aldan Air")
    assert label_of(nlp, "Aldan Air", "PER") == ("PER", None)
    assert label_of(nlp, "Aldan Air Group")[1] is None


def test_case_and_parents_tell_names_apart(ruled, fit):
    names = [("SAS", "airline"), ("Sas", "bank"), ("SAS", "singer"), ("Coca - Cola", "ORG")]
    fit(ORGS + PEOPLE, names=names)
    assert label_of(ruled, "the SAS") == ("airline", "SAS")
    assert label_of(ruled, "Sas's") == ("bank", "Sas")
    assert label_of(ruled, "sas")[1] is None
    assert label_of(ruled, "Sas", "PER") == ("singer", "SAS")
    assert label_of(ruled, "Coca-Cola") == ("ORG", "Coca - Cola")


def test_a_short_form_follows_its_known_name(ruled, fit):
    ruled.get_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Runner"}])
    fit(PEOPLE, names={"singer": ["Aldan Runner"]})
    _, short = ruled("Aldan Runner won the race. Runner trains daily.").ents
    assert (short.label_, explain(ruled, short).known_name) == ("singer", "Aldan Runner")


def test_a_name_decides_every_split_above_its_label_and_none_below(ruled, fit):
    tree = {"firm": "ORG", "school": "ORG", "airline": "firm", "bank": "firm"}
    labels = {"labels": {label: {"parents": parent} for label, parent in tree.items()}}
    fit(ORGS + toy.sentences(["school"], 5), labels=labels)
    add_names(ruled, [("Aldan College", "bank"), ("Borix College", "firm")])
    assert label_of(ruled, "Aldan College") == ("bank", "Aldan College")
    assert label_of(ruled, "Borix College") in [("airline", None), ("bank", None)]


def test_names_alone_teach_a_label_and_find_its_parent(ruled, fit):
    summary = fit(names={"school": [f"{name} College" for name in toy.NAMES[1:]]}, use_names=False)
    school = summary.labels["school"]
    assert (school.parents, school.examples_used, school.known_names) == (("ORG",), 0, 23)
    assert label_of(ruled, "Aldan College") == ("school", None)


def test_a_capped_sample_is_evidence_but_no_example(fit, monkeypatch):
    plain, seen, real = fit().labels["bank"], [], fitting.fit_split
    monkeypatch.setattr(fitting, "fit_split", lambda *a, **k: seen.append(a[0]) or real(*a, **k))
    names = [f"Bank {number}" for number in range(3 * NAMES_PER_LABEL)]
    bank = fit(names={"bank": names}).labels["bank"]
    fit(names={"bank": names[::-1]})
    assert len(seen[0].examples) == len(ORGS) + NAMES_PER_LABEL
    assert seen[0].examples.vectors.equal(seen[1].examples.vectors)
    assert (bank.examples_used, bank.right_when_left_out) == (5, plain.right_when_left_out)


def test_names_are_added_and_removed_with_no_refit(ruled, fit):
    fit()
    before = ruled.get_pipe("c2f_refine").to_bytes()
    assert add_names(ruled, {"airline": ["Aldan Air", "KLM"]}) == []
    add_names(ruled, [{"label": "bank", "pattern": "Aldan Air"}])
    assert listed(ruled) == [("Aldan Air", "bank"), ("KLM", "airline")]
    assert toy.labels(ruled, [AIRLINE]) == ["bank"]
    with pytest.raises(C2FError, match=r"item 1: 'bnak' is not .* Did you mean 'bank'"):
        add_names(ruled, {"bnak": ["ING"]})
    with pytest.raises(C2FError, match="'ING' is not one of the pipeline's known names"):
        remove_names(ruled, ["KLM", "ING"])
    remove_names(ruled, ["the aldan air", "KLM"])
    assert ruled.get_pipe("c2f_refine").to_bytes() == before


def test_a_later_fit_keeps_the_names_of_the_labels_that_remain(ruled, fit):
    fit(names={"bank": ["ING"], "airline": ["KLM"]})
    split = ruled.get_pipe("c2f_refine").splits[0]
    fit(PEOPLE, names={"bank": ["HSBC"]})
    assert ruled.get_pipe("c2f_refine").splits[0] is split
    assert len(listed(ruled)) == 3
    summary = fit(toy.sentences(["school"], 5), names={"bank": ["HSBC"]})
    assert listed(ruled) == [("HSBC", "bank"), ("ING", "bank")]
    assert any("1 known name of airline" in note for note in summary.notes)
    with pytest.raises(C2FError, match="add_names"):
        fit([], names={"bank": ["UBS"]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": [("X", "bank"), ("X", "airline")]}, "Name 1 and Name 2: 'X' is listed as bank"),
        ({"names": {"Bank": ["ING"]}}, "'Bank' differs only in case"),
        ({"names": {"bank": ["ING"]}, "method": "finetune"}, "Only the fast method takes `names`"),
    ],
)
def test_faulty_names_stop_the_fit(ruled, fit, options, message):
    with pytest.raises(C2FError, match=message):
        fit(**options)
    assert ruled.pipe_names == ["entity_ruler"]
