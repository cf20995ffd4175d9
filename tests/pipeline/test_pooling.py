"""One label for one entity in a document."""

import pytest
import spacy

from spacy_c2f import C2FError, explain, refine, suggest
from spacy_c2f.data.hierarchy import LabelTree
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.name_table.consulting import Grounds
from spacy_c2f.pipeline.pooling import Group, find_groups, weigh
from tests import toy

PEOPLE = toy.sentences(["athlete", "singer"], 8)
FILLER = " We heard that today." * 15
ARTICLE = f"Aldan Runner won the race.{FILLER} Aldan released an album. Borix Singer sang live."


@pytest.fixture
def nlp(ruled):
    names = [{"label": "PER", "pattern": name} for name in ("Aldan", "Runner")]
    ruled.get_pipe("entity_ruler").add_patterns(names)
    return ruled


def scores(nlp, text):
    return [ent._.c2f_score for ent in nlp(text).ents]


def test_a_short_form_gets_the_label_and_score_of_its_full_name(nlp, own_models):
    refine(nlp, PEOPLE, exhaustive=True, **own_models)
    full, short, other = nlp(ARTICLE).ents
    assert (short.label_, short._.c2f_score) == (full.label_, full._.c2f_score)
    nlp.get_pipe("c2f_refine").configure("one_label_per_name", False)
    alone = scores(nlp, ARTICLE)
    assert alone[0] != pytest.approx(alone[1], abs=1e-3)
    assert (other.label_, other._.c2f_score) == ("singer", pytest.approx(alone[2]))


def test_documents_in_one_batch_share_nothing(nlp, own_models):
    refine(nlp, PEOPLE, **own_models)
    texts = [ARTICLE, "Aldan released an album.", "", "Aldan Singer sang live. Aldan scored twice."]
    assert toy.answers(nlp, texts) == toy.up_to_rounding(toy.answers(nlp, texts, batch_size=1))
    assert [row[-1] for row in toy.answers(nlp, texts)[0]] == pytest.approx(
        scores(nlp, ARTICLE), abs=1e-4
    )


def test_explain_and_suggest_agree_with_the_pipeline(nlp, own_models, monkeypatch):
    refine(nlp, PEOPLE, exhaustive=True, **own_models)
    entities = nlp(ARTICLE).ents
    rows = suggest(nlp, [ARTICLE], count=3)
    assert {row.entity: (row.guess, row.score) for row in rows} == {
        ent.text: (ent.label_, round(ent._.c2f_score, 2)) for ent in entities
    }
    for entity, mentions in zip(entities, (2, 2, 1), strict=True):
        found = explain(nlp, entity)
        assert found.mentions == mentions
        assert found.score + sum(found.runners_up.values()) == pytest.approx(1, abs=1e-4)
    read, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda s, p: read.extend(p) or encode(s, p))
    explain(nlp, entities[2])
    assert [span.text for span in read] == ["Borix Singer sang live."]


def test_it_is_off_for_labels_whose_examples_give_a_name_two(nlp, own_models):
    twice = [
        (f"Aldan Runner {deed}.", {"entities": [(0, 12, label)]})
        for deed, label in (("ran", "athlete"), ("sang", "singer"))
    ]
    summary = refine(nlp, PEOPLE + twice, exhaustive=True, **own_models)
    assert any("'Aldan Runner'" in note and "one_label_per_name" in note for note in summary.notes)
    assert len(set(scores(nlp, ARTICLE)[:2])) == 2
    summary = refine(nlp, PEOPLE + twice, exhaustive=True, one_label_per_name=True, **own_models)
    assert not any("one_label_per_name" in note for note in summary.notes)
    assert len(set(scores(nlp, ARTICLE)[:2])) == 1


@pytest.mark.parametrize(("setting", "distinct"), [(None, 1), (False, 2)])
def test_the_choice_is_saved(nlp, own_models, tmp_path, setting, distinct):
    refine(nlp, PEOPLE, one_label_per_name=setting, **own_models)
    nlp.to_disk(tmp_path)
    assert len(set(scores(spacy.load(tmp_path), ARTICLE)[:2])) == distinct


def test_a_pipeline_saved_without_it_needs_the_setting():
    text, folder = "Aldan Air bought new jets. Today Aldan Air lends much money.", "fast-own"
    assert len(set(scores(spacy.load(toy.RELEASED / folder), text))) == 2
    config = {"components.c2f_refine.one_label_per_name": True}
    assert len(set(scores(spacy.load(toy.RELEASED / folder, config=config), text))) == 1


def test_finetune_refuses_it(nlp):
    with pytest.raises(C2FError, match="Only the fast method"):
        refine(nlp, PEOPLE, method="finetune", one_label_per_name=True)


def test_a_full_name_outweighs_any_number_of_surnames():
    doc = spacy.blank("en")("Mia Berg and Berg and Berg")
    tree = LabelTree([("PER", "athlete")])
    groups = find_groups([doc[:2], doc[3:4], doc[5:]], ["PER"] * 3, tree)
    odds = {0: [0.9, 0.1], 1: [0.2, 0.8], 2: [0.4, 0.6]}
    verdicts = weigh(odds, groups, {0, 1}, {}, dict.fromkeys(odds, Grounds()))
    assert [own.odds for own in verdicts.values()] == [pytest.approx([0.7, 0.3])] * 3


FIRST, SECOND, UNSURE = [0.95, 0.05], [0.05, 0.95], [0.6, 0.4]
PLAIN, STATED = Grounds(), Grounds(stated=0.99)
FAMOUS, GUESSED = Grounds(known=0.95, is_whole=True), Grounds(known=0.95)


@pytest.mark.parametrize(
    ("is_person", "mentions", "expected"),
    [
        # A statement decides for the other mentions, whatever the table has for them.
        (True, [("a b", FIRST, STATED), *[("a b", SECOND, FAMOUS)] * 3], [0, 0, 0, 0]),
        # The table's guess at a surname does not beat the full name.
        (True, [("a b", UNSURE, PLAIN), ("b", SECOND, FAMOUS)], [0, 0]),
        (False, [("a", FIRST, STATED), ("a", SECOND, STATED), ("a", FIRST, PLAIN)], [0, 1, 0]),
        # A company that is something else is no short form.
        (False, [("a b", FIRST, PLAIN), ("a", SECOND, FAMOUS)], [0, 1]),
        (False, [("a b", FIRST, PLAIN), ("a", SECOND, STATED), ("a", UNSURE, PLAIN)], [0, 1, 1]),
        (False, [("a b", FIRST, PLAIN), ("a", SECOND, GUESSED)], [0, 0]),
        (False, [("a b", UNSURE, PLAIN), ("a", SECOND, STATED)], [1, 1]),
    ],
)
def test_the_mention_with_the_best_grounds_decides(is_person, mentions, expected):
    names, odds, grounds = (dict(enumerate(column)) for column in zip(*mentions, strict=True))
    verdicts = weigh(odds, [Group(names, is_person)], {0, 1}, {}, grounds)
    assert [own.odds.index(max(own.odds)) for own in verdicts.values()] == expected
