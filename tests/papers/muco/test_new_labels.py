"""`refine` with `parents: []`, and `mine`."""

import pickle
import random

import pytest
import spacy
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_c2f import C2FError, evaluate, mine, name_mined, refine
from spacy_c2f.cli.app import app
from spacy_c2f.model.encoder import Encoder
from tests import toy

THINGS = toy.marked_things(5)
ORGS = toy.sentences(["airline", "bank"], 5)
CORPUS = toy.texts(toy.KINDS, 40, seed=4)
TEXTS = toy.texts(toy.KINDS, 9, seed=9)
STORY = "Aldan Air bought new jets. Borix Bank lends much money. Cumel Runner won the race."


def new(*labels, **others):
    return {"labels": {label: {"parents": []} for label in labels} | others}


def found(nlp, text=STORY):
    return [(ent.text, ent.label_) for ent in nlp(text).ents]


@pytest.fixture(scope="module")
def mixed_fit(trained, bert, tmp_path_factory):
    nlp, folder = spacy.load(trained / "model-best"), tmp_path_factory.mktemp("mixed")
    texts = [*CORPUS, "Borix Bank lends Zorkmids."]
    labels = new(*toy.THINGS.values())
    summary = refine(nlp, THINGS + ORGS, labels=labels, texts=texts, name_model=bert)
    nlp.to_disk(folder)
    return folder, summary, toy.answers(nlp, TEXTS)


@pytest.fixture
def mixed(mixed_fit):
    return spacy.load(mixed_fit[0])


def test_one_call_takes_splits_and_new_labels(mixed, mixed_fit):
    _, summary, before_saving = mixed_fit
    assert mixed.pipe_names == ["c2f_coarse", "c2f_miner", "c2f_refine"]
    assert found(mixed) == [
        ("Aldan Air", "airline"),
        ("jets", "plane"),
        ("Borix Bank", "bank"),
        ("much money", "cash"),
        ("Cumel Runner", "PER"),
    ]
    jets = mixed(STORY).ents[1]
    assert (jets._.c2f_coarse, jets._.c2f_fine) == (None, "plane")
    assert 0.5 < jets._.c2f_score <= 1
    plane = summary.labels["plane"]
    assert (plane.parents, plane.examples_used, plane.right_when_left_out) == ((), 5, 5)
    assert summary.labels["bank"].parents == ("ORG",)
    assert not any("unused" in note for note in summary.notes)
    assert toy.answers(mixed, TEXTS, batch_size=1) == toy.up_to_rounding(before_saving)
    assert toy.answers(pickle.loads(pickle.dumps(mixed)), TEXTS) == toy.up_to_rounding(
        before_saving
    )
    assert evaluate(mixed, toy.marked_things(4, seed=3)).fine.per_label["cash"].f1 == 1


def test_one_encoder_pass_one_encoder_on_disk_and_no_text(mixed, mixed_fit, monkeypatch):
    files = [file for file in mixed_fit[0].rglob("*") if file.is_file()]
    assert [file.parent.name for file in files if file.name == "encoder.msgpack"] == ["c2f_coarse"]
    assert not any(b"zorkmids" in file.read_bytes().lower() for file in files)
    read, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda s, p: read.extend(p) or encode(s, p))
    assert "plane" in toy.labels(mixed, TEXTS)
    assert len(read) == len(TEXTS)


def test_fitting_reads_each_unlabelled_text_once(coarse, bert, monkeypatch):
    read, encode = [], Encoder.encode
    monkeypatch.setattr(
        Encoder, "encode", lambda s, p: read.extend(x.text for x in p) or encode(s, p)
    )
    texts = [f"{text} Yes" for text in CORPUS]
    refine(coarse, THINGS[:1] + ORGS, labels=new("plane"), texts=texts, name_model=bert)
    assert {read.count(text) for text in texts} == {1}


def test_odd_and_long_texts_and_docbin(mixed):
    docs = list(mixed.pipe(["", " \n", "x" * 5000, " ".join([STORY] * 150)]))
    assert not docs[0].ents + docs[1].ents
    assert [ent.text for ent in docs[3].ents if ent.label_ == "plane"] == ["jets"] * 150
    packed = DocBin(docs=docs, store_user_data=True).to_bytes()
    *_, copy = DocBin(store_user_data=True).from_bytes(packed).get_docs(spacy.blank("en").vocab)
    assert len(copy.spans["c2f_mined"]) == len(docs[3].spans["c2f_mined"]) > 0


def test_entities_are_added_only_where_there_are_none(ruled, own_models, tmp_path):
    ruled.get_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "much", "id": "kept"}])
    before = [(e.start, e.end, e.label_, e.id_) for e in ruled(STORY).ents]
    summary = refine(ruled, THINGS, labels=new(*toy.THINGS.values()), texts=CORPUS, **own_models)
    after = [(e.start, e.end, e.label_, e.id_) for e in ruled(STORY).ents]
    assert [entity for entity in after if entity[2] not in ("plane", "cash")] == before
    assert ("jets", "plane") in found(ruled)
    assert any("5 of the 5 examples of cash overlap" in note for note in summary.notes)

    refine(ruled, ORGS, **own_models)
    ruled.to_disk(tmp_path)
    assert [file.parent.name for file in tmp_path.rglob("encoder.msgpack")] == ["c2f_refine"]
    assert {("jets", "plane"), ("Aldan Air", "airline")} <= set(found(spacy.load(tmp_path)))


def test_the_miner_keeps_its_encoder_when_the_splits_take_another(ruled, own_models, other_bert):
    refine(ruled, THINGS[:1] + ORGS, labels=new("plane"), texts=CORPUS, **own_models)
    refine(ruled, ORGS, **own_models | {"encoder": other_bert})
    assert ("jets", "plane") in found(ruled)


def test_a_mention_that_the_user_left_unmarked_does_not_count_against_its_label(coarse, bert):
    once = [(f"{text} {text} {text}", marks) for text, marks in THINGS[:5]]
    coarse.add_pipe("c2f_refine")
    summary = refine(coarse, once, labels=new("plane"), name_model=bert)
    assert [text for text, label in found(coarse, once[0][0]) if label == "plane"] == ["jets"] * 3
    assert any("`texts`" in note for note in summary.notes)


def test_later_fits_leave_earlier_labels_as_they_were(mixed, bert):
    def planes():
        return [e for doc in toy.answers(mixed, TEXTS) for e in doc if e[2] in ("plane", "bank")]

    before = planes()
    again = toy.marked_things(1, things={"rates": "cash"})
    refine(mixed, again, labels=new("cash"), texts=CORPUS, name_model=bert)
    assert planes() == before
    assert ("much money", "cash") not in found(mixed)
    assert ("rates", "cash") in found(mixed, "Borix Bank raised its rates.")


def test_a_new_label_can_be_split_in_the_same_call(coarse, bert):
    labels = new("thing", plane={"parents": "thing"}, record={"parents": "thing"})
    examples = toy.marked_things(3, things={"jets": "plane", "album": "record"})
    refine(coarse, examples, labels=labels, texts=CORPUS, exhaustive=True, name_model=bert)
    assert ("jets", "plane") in found(coarse)
    assert ("album", "record") in found(coarse, "Gotus Singer released an album.")


def test_order_does_not_matter(trained, bert):
    saved = []
    for shuffled in (random.Random(1).sample, random.Random(2).sample):
        nlp, labels = spacy.load(trained / "model-best"), new(*shuffled(["plane", "cash"], 2))
        examples = shuffled(toy.marked_things(1)[:2], 2)
        refine(nlp, examples, labels=labels, texts=shuffled(CORPUS, 200), name_model=bert)
        saved.append(nlp.get_pipe("c2f_miner").to_bytes())
    assert saved[0] == saved[1]


@pytest.mark.parametrize(
    ("examples", "options", "message"),
    [
        (ORGS, {"labels": new("plane")}, "no example of plane.*Mark about five"),
        (THINGS, {"labels": new("ORG")}, "already has the label ORG"),
        (THINGS[:1] + ORGS, {"labels": new("plane"), "parent": "NOPE"}, "NOPE of airline"),
        (THINGS[:1], {"labels": new("plane"), "encoder": "other"}, "Leave out `encoder`"),
        (THINGS[:1], {"labels": new("plane"), "max_tokens": 0}, "`max_tokens` is 0"),
        (THINGS[:1], {"labels": new("plane", x={"parents": "ORG"}), "use_names": False}, "of x"),
    ],
)
def test_a_failed_fit_changes_nothing(coarse, bert, examples, options, message):
    before = coarse.config.to_str()
    with pytest.raises(C2FError, match=message):
        refine(coarse, examples, name_model=bert, **options)
    assert coarse.config.to_str() == before


def test_a_miner_without_what_it_needs_says_so(mixed, mixed_fit, ruled, checkpoint):
    with pytest.raises(C2FError, match="'c2f_miner' shares the encoder of 'c2f_coarse'"):
        spacy.load(mixed_fit[0], exclude=["c2f_coarse"])(STORY)
    with pytest.raises(C2FError, match="'c2f_miner' already gives fine labels"):
        refine(mixed, ORGS, method="finetune")
    mixed.get_pipe("c2f_coarse").initialize(list, checkpoint=checkpoint)
    with pytest.raises(C2FError, match="'c2f_miner' was fitted with another encoder"):
        mixed(STORY)
    ruled.add_pipe("c2f_miner")
    with pytest.raises(C2FError, match="has learned nothing yet"):
        ruled(STORY)


def test_the_threshold_drops_doubtful_mentions(mixed_fit):
    strict = spacy.load(mixed_fit[0], config={"components.c2f_miner.threshold": 1.0})
    assert "plane" not in toy.labels(strict, [STORY])


def test_mined_classes_are_listed_as_the_pipeline_gives_them(mixed):
    before = toy.answers(mixed, TEXTS)
    groups = mine(mixed, CORPUS, classes=6, pair_threshold=0.3)
    assert toy.answers(mixed, TEXTS) == toy.up_to_rounding(before)
    spans = [span for doc in mixed.pipe(CORPUS) for span in doc.spans["c2f_mined"]]
    assert 1 < len(groups) <= 6
    for group in groups:
        own = [span.text for span in spans if span.label_ == group.name]
        assert group.size == len(own)
        assert all(own.count(text) == number for text, number in group.common.items())
        assert all("".join(quote) in CORPUS for quote in group.typical)
    for names, message in [
        ({"mined-99": "x"}, "no mined class"),
        ({"mined-1": "ORG"}, "has already"),
    ]:
        with pytest.raises(C2FError, match=message):
            name_mined(mixed, names)


def test_the_mine_command_lists_then_names(trained, tmp_path):
    def run(*arguments):
        return (
            CliRunner().invoke(app, ["mine", *map(str, arguments)], catch_exceptions=False).output
        )

    (tmp_path / "texts.txt").write_text("\n".join(CORPUS))
    options = ["--texts", tmp_path / "texts.txt", "--method", "kmeans", "--classes", 4]
    listing = run(trained / "model-best", *options, "--output", tmp_path / "mined").splitlines()
    assert listing[0].startswith("mined-1: ")
    commonest = listing[1].strip().partition(" (")[0]
    run(tmp_path / "mined", "--name", "mined-1=deed", "--output", tmp_path / "named")
    docs = list(spacy.load(tmp_path / "named").pipe(CORPUS))
    assert commonest in {ent.text for doc in docs for ent in doc.ents if ent.label_ == "deed"}
    assert "mined-1" not in {span.label_ for doc in docs for span in doc.spans["c2f_mined"]}
    with pytest.raises(C2FError, match="no mined classes to name"):
        run(trained / "model-best", "--name", "1=deed", "--output", tmp_path / "x")


def test_texts_from_a_generator_fit_as_a_list_does(mixed_fit, coarse, bert):
    texts = iter([*CORPUS, "Borix Bank lends Zorkmids."])
    labels = new(*toy.THINGS.values())
    summary = refine(coarse, iter(THINGS + ORGS), labels=labels, texts=texts, name_model=bert)
    assert summary == mixed_fit[1]
    assert toy.answers(coarse, TEXTS) == toy.up_to_rounding(mixed_fit[2])
