"""New labels on the shipped term head, with made-up sentences. It downloads the sentence model."""

import csv
import pickle

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_c2f import (
    C2FError,
    add_names,
    evaluate,
    explain,
    mine,
    refine,
    remove_names,
    suggest,
)
from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.known_names import KnownNames
from spacy_c2f.pipeline.name_search import NameSearch
from tests import toy


def marked(label, *sentences):
    return [
        (
            own.replace("[", "").replace("]", ""),
            {"entities": [(own.index("["), own.index("]") - 1, label)]},
        )
        for own in sentences
    ]


DISEASES = marked(
    "disease",
    "Two children caught [measles] last winter.",
    "He was treated for [lung cancer] in the spring.",
    "An outbreak of [cholera] followed the flood.",
    "She has lived with [asthma] since school.",
    "The clinic tests travellers for [Ebola] on arrival.",
)
INSTRUMENTS = marked(
    "instrument",
    "He played the [violin] at the wedding.",
    "She learned the [flute] as a child.",
    "The band added an [electric guitar] in May.",
)
AIRLINES = marked("airline", "Ryanair and [Finnair] cancelled forty flights.")
ENTITIES = {
    "ORG": ["Ebola", "Tuberculosis", "Finnair", "Ryanair", "NASA"],
    "GPE": ["Kenya", "Lyme"],
}
STORY = "NASA said that malaria and breast cancer are rare in Kenya, where she plays the trumpet."
TEXTS = [
    *(f"Doctors reported {name} in the north." for name in ("typhoid", "dysentery", "polio")),
    *(f"The clinic treats {name} and gout." for name in ("hepatitis", "insomnia", "fever")),
    "Patients with zorkitis were sent home, and a virus was blamed.",
    "A vaccine against the infection eased the pain.",
    *(f"The council met on day {day} to discuss the new road." for day in range(30)),
]
OUTSIDE = {"labels": {"disease": {"parents": []}}}


@pytest.fixture(scope="module", autouse=True)
def one_download_and_merge():
    """Every fit would load the same encoder."""
    pretrained, loaded = Encoder.pretrained, {}

    def once(self, source, frozen):
        return loaded.get(source) or loaded.setdefault(source, pretrained(self, source, frozen))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Encoder, "pretrained", once)
        yield


def ruled():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": k, "pattern": name, "id": name} for k, own in ENTITIES.items() for name in own]
    )
    return nlp


def found(nlp, text=STORY):
    return [(ent.text, ent.label_) for ent in nlp(text).ents]


@pytest.fixture(scope="module")
def fitted():
    nlp = ruled()
    return nlp, refine(nlp, DISEASES + INSTRUMENTS, texts=TEXTS)


@pytest.fixture
def nlp(fitted):
    return pickle.loads(pickle.dumps(fitted[0]))


def test_examples_that_the_pipeline_misses_make_a_new_label_with_no_label_file(fitted):
    nlp, summary = fitted
    assert nlp.pipe_names == ["entity_ruler", "c2f_miner"]
    assert found(nlp) == [
        ("NASA", "ORG"),
        ("malaria", "disease"),
        ("breast cancer", "disease"),
        ("Kenya", "GPE"),
        ("trumpet", "instrument"),
    ]
    disease = summary.labels["disease"]
    assert (disease.parents, disease.found_by, disease.examples_used) == (("ORG",), "examples", 5)
    assert disease.right_when_left_out >= 4
    assert summary.labels["instrument"].parents == ()
    assert "`outside: false`" in summary.notes[0]
    assert found(nlp, "The disease spread, and the council met to discuss it.") == []


def test_one_label_covers_entities_and_unmarked_words_and_keeps_ids(fitted):
    doc = fitted[0]("Tuberculosis and malaria kill many, says NASA.")
    assert [(e.label_, e._.c2f_coarse, e._.c2f_fine, e.id_) for e in doc.ents] == [
        ("disease", "ORG", "disease", "Tuberculosis"),
        ("disease", None, "disease", ""),
        ("ORG", None, None, "NASA"),
    ]
    test = marked("disease", "[Tuberculosis] kills many.", "Many die of [malaria] there.")
    scores = evaluate(fitted[0], test)
    assert scores.fine.per_label["disease"].f1 == 1
    assert (scores.errors.left_out, scores.errors.missed_upstream) == ({"disease": 2}, 0)


def test_empty_parents_leave_every_entity_alone_and_the_summary_says_what_that_costs():
    nlp = ruled()
    summary = refine(nlp, DISEASES, labels=OUTSIDE)
    assert found(nlp, "Tuberculosis and malaria kill.") == [
        ("Tuberculosis", "ORG"),
        ("malaria", "disease"),
    ]
    assert "1 of the 5 examples of disease overlap" in summary.notes[0]


def test_an_entity_is_resized_only_with_the_option(nlp):
    text = "She was diagnosed with Lyme disease in Kenya."
    assert ("Lyme", "GPE") in found(nlp, text)
    refine(nlp, DISEASES, overwrite_ents=True)
    ents = nlp(text).ents
    assert [(e.text, e.label_, e.id_) for e in ents] == [
        ("Lyme disease", "disease", ""),
        ("Kenya", "GPE", "Kenya"),
    ]


def test_keep_labels_holds_also_after_a_later_split(nlp):
    refine(nlp, DISEASES, keep_labels=True)
    refine(nlp, AIRLINES)
    ents = nlp("Tuberculosis kills many. Finnair cancelled flights.").ents
    assert [(e.label_, e._.c2f_fine) for e in ents] == [("ORG", "disease"), ("ORG", "airline")]


def test_a_name_alone_is_enough():
    nlp = ruled()
    summary = refine(nlp, labels={"labels": {"musical_instrument": {"parents": []}}})
    assert summary.labels["musical_instrument"].name_only
    assert found(nlp)[-1] == ("trumpet", "musical_instrument")
    assert len(found(nlp)) == 3


def test_neighbours_stay_two(fitted):
    for text in ("Symptoms of malaria cholera and typhoid.", "Risks:\nmalaria\ncholera\ntyphoid\n"):
        assert [own for own, _ in found(fitted[0], text)] == ["malaria", "cholera", "typhoid"]


def test_a_term_found_once_is_evidence_for_its_other_mentions_in_the_doc(fitted):
    def score(nlp, text):
        return nlp(text).ents[-1]._.c2f_score

    filler = "The council met to discuss the new road. " * 9
    alone, nlp = filler + "They talked about gastritis.", fitted[0]
    assert score(nlp, "He was treated for gastritis. " + alone) > score(nlp, alone) + 0.05


def test_known_names_are_matched_in_the_text_and_change_without_a_refit(nlp):
    text = "The blue Zork and SAD made her sad, like the Blue\nZork."
    assert found(nlp, text) == []
    add_names(nlp, {"disease": ["blue zork", "SAD", "Kenya", "Ryanair"]})
    assert [own for own, _ in found(nlp, text)] == ["blue Zork", "SAD", "Blue\nZork"]
    assert found(nlp, "Ryanair left Kenya.") == [("Ryanair", "disease"), ("Kenya", "GPE")]
    assert explain(nlp, nlp(text).ents[0]).known_name == "blue zork"
    remove_names(nlp, ["SAD", "blue zork"])
    assert found(nlp, text) == []
    with pytest.raises(C2FError, match="listed as disease and as instrument"):
        add_names(nlp, [("lyre", "disease"), ("lyre", "instrument")])


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("meat", "Meet me at noon, and bring meat.", ["meat"]),
        ("a way", "Go away, or find a\nway.", ["a\nway"]),
        ("1984", "Rooms 19 84 are from 1984.", ["1984"]),
        ("Coca - Cola", "Coca-Cola or Coca - Cola", ["Coca-Cola", "Coca - Cola"]),
        ("5mg", "Take 5 mg, then 5mg.", ["5 mg", "5mg"]),
        ("can not", "It cannot fly.", ["cannot"]),
    ],
)
def test_a_known_name_is_found_with_its_own_words_only(name, text, expected):
    doc, search = spacy.blank("en")(text), NameSearch(KnownNames([(name, "thing")]))
    assert [doc[own.start : own.end].text for own in search.search(doc)] == expected


def test_known_names_teach_a_label_that_has_no_example():
    nlp, entry = ruled(), {"parents": [], "names": ["violin", "flute", "cello", "oboe"]}
    summary = refine(nlp, labels={"labels": {"X1": entry}}, use_names=False)
    assert (summary.labels["X1"].known_names, summary.labels["X1"].examples_used) == (4, 0)
    assert found(nlp)[-1] == ("trumpet", "X1")


def test_add_gives_what_one_fit_of_everything_would():
    whole, grown = ruled(), ruled()
    refine(whole, DISEASES + INSTRUMENTS)
    refine(grown, DISEASES[1:])
    summary = refine(grown, DISEASES[:2] + INSTRUMENTS, add=True)
    assert {k: own.examples_used for k, own in summary.labels.items()} == {
        "disease": 5,
        "instrument": 3,
    }
    expected = [
        (*own[:-1], pytest.approx(own[-1], abs=0.02)) for own in toy.answers(whole, [STORY])[0]
    ]
    assert toy.answers(grown, [STORY])[0] == expected


def test_add_corrects_a_mark_to_a_label_that_the_pipeline_lacks():
    refine(nlp := ruled(), DISEASES + marked("disease", "He took [aspirin] today."))
    summary = refine(nlp, marked("drug", "He took [aspirin] today."), add=True)
    assert {k: own.examples_used for k, own in summary.labels.items()} == {"disease": 5, "drug": 1}
    assert found(nlp, "He took aspirin today.") == [("aspirin", "drug")]


def test_an_earlier_parent_holds_for_added_names_that_the_pipeline_misses_but_not_for_terms():
    refine(nlp := ruled(), AIRLINES, parent="ORG")
    schools = marked("university", "[Harvard] admitted her.", "[Yale] hired him.")
    labels = refine(nlp, schools + INSTRUMENTS, add=True).labels
    assert (labels["university"].parents, labels["instrument"].parents) == (("ORG",), ())


def test_suggest_offers_near_misses_and_its_answers_change_the_fit(nlp, tmp_path):
    rows = suggest(nlp, TEXTS, tmp_path / "rows.csv", count=30)
    guesses = {row.entity: row.guess for row in rows}
    assert len(guesses) == len(rows)
    assert guesses["typhoid"] == guesses["polio"] == "disease"
    missed = next(row for row in rows if row.guess == "not an entity")
    assert (missed.entity, "disease") not in found(nlp, missed.text)
    answers = {"polio": "not an entity", missed.entity: "disease"}
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as file:
        sheet = list(csv.DictReader(file))
    with (tmp_path / "checked.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, sheet[0])
        writer.writeheader()
        writer.writerows(
            row | {"checked": "x", "label": answers[row["entity"]]}
            for row in sheet
            if row["entity"] in answers
        )
    text = "Doctors reported polio in the north."
    before = nlp(text).ents[0]._.c2f_score
    refine(nlp, tmp_path / "checked.csv", add=True)
    assert (missed.entity, "disease") in found(nlp, missed.text)
    assert all(ent._.c2f_score < before / 2 for ent in nlp(text).ents)
    assert not answers.keys() & {row.entity for row in suggest(nlp, TEXTS)}


def test_with_a_split_there_is_one_encoder_on_disk_and_no_text(tmp_path):
    refine(nlp := ruled(), DISEASES, texts=TEXTS)
    with nlp.memory_zone():
        before = toy.answers(nlp, TEXTS)
    refine(nlp, AIRLINES)
    nlp.to_disk(tmp_path)
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert [file.parent.name for file in files if file.name == "encoder.msgpack"] == ["c2f_refine"]
    assert not any(
        b"zorkitis" in file.read_bytes() for file in files if file.name != "encoder.msgpack"
    )
    assert "Princeton University" in (tmp_path / "c2f_miner" / "term_head.txt").read_text()
    loaded = spacy.load(tmp_path)
    assert toy.answers(loaded, TEXTS) == toy.up_to_rounding(before)
    assert found(loaded, "Finnair cancelled flights over malaria.") == [
        ("Finnair", "airline"),
        ("malaria", "disease"),
    ]
    guesses = {row.guess for row in suggest(loaded, [*TEXTS, "Ryanair cancelled flights."])}
    assert {"airline", "disease"} <= guesses


def test_odd_and_long_texts(fitted):
    run_on = " ".join(["some have malaria and"] * 300)
    docs = list(fitted[0].pipe(["", " \n", "x" * 5000, "\u200b", f"{STORY} " * 150, run_on]))
    assert not docs[0].ents + docs[1].ents + docs[3].ents
    assert [[e.text for e in doc.ents].count("malaria") for doc in docs[4:]] == [150, 300]
    packed = DocBin(docs=docs, store_user_data=True).to_bytes()
    *_, copy = DocBin(store_user_data=True).from_bytes(packed).get_docs(spacy.blank("en").vocab)
    assert copy.ents[0]._.c2f_fine == "disease"


def test_order_does_not_matter():
    saved = []
    for step in (1, -1):
        refine(nlp := ruled(), (DISEASES + INSTRUMENTS)[::step], texts=TEXTS[::step])
        saved.append(nlp.get_pipe("c2f_miner").to_bytes())
    assert saved[0] == saved[1]


def test_a_later_fit_or_mining_leaves_an_earlier_label_as_it_was(nlp):
    before = toy.answers(nlp, TEXTS)
    refine(nlp, INSTRUMENTS[:1])
    assert mine(nlp, [*TEXTS, STORY], classes=3, method="kmeans")
    assert toy.answers(nlp, TEXTS) == toy.up_to_rounding(before)
    runners_up = explain(nlp, nlp(STORY).ents[1]).runners_up
    assert next(iter(runners_up)) == "O"


def test_a_few_missed_names_leave_a_split_a_split():
    examples = marked("airline", "[Finnair] flies.", "[Ryanair] flies.", "We flew [Qantas] home.")
    refine(nlp := ruled(), examples)
    assert nlp.pipe_names == ["entity_ruler", "c2f_refine"]


def test_names_that_the_pipeline_scatters_over_unfitting_labels_make_a_new_label():
    nlp = spacy.blank("en")
    found_as = {"Python": "GPE", "Java": "GPE", "Perl": "PERSON", "Fortran": "PERSON"}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": v, "pattern": k} for k, v in found_as.items()]
    )
    examples = marked("programming language", *(f"The code is written in [{k}]." for k in found_as))
    assert refine(nlp, examples).labels["programming language"].parents == ("GPE", "PERSON")
    assert found(nlp, "It was rewritten in JavaScript.") == [("JavaScript", "programming language")]


@pytest.mark.parametrize(
    ("entry", "options", "message"),
    [
        ({"outside": "maybe"}, {}, "Write true or false"),
        ({"outside": False, "parents": []}, {}, "could be given nowhere"),
        ({"outside": True, "parents": ["OGR"]}, {}, "its parent OGR must be a label"),
        ({"parents": []}, {"examples": (), "use_names": False}, "no example of disease"),
        ({"outside": True}, {"name_model": "plain"}, "needs the term head"),
        ({"parents": []}, {"name_model": "plain", "overwrite_ents": True}, "needs the term head"),
    ],
)
def test_a_failed_fit_changes_nothing(entry, options, message):
    nlp = ruled()
    with pytest.raises(C2FError, match=message):
        refine(nlp, labels={"labels": {"disease": entry}}, **{"examples": DISEASES} | options)
    assert nlp.pipe_names == ["entity_ruler"]


def test_the_likeliest_sentences_are_read_when_the_text_is_too_long(monkeypatch):
    read, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda s, p: read.extend(x.text for x in p) or encode(s, p)
    )
    filler = [f"The council met on day {day} to discuss the new road." for day in range(3000)]
    wanted = "He died of pneumonia and leukemia."
    refine(ruled(), DISEASES, texts=[" ".join([*filler, wanted, *filler])], max_tokens=2500)
    assert wanted in read
    assert len(read) < 300
