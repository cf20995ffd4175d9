"""The finetune method, through `refine` and through `spacy train`."""

import math
import pickle

import pytest
import spacy
import torch
from spacy.cli.train import train
from spacy.training import Example
from spacy.training.initialize import init_nlp

from spacy_c2f import C2FError, evaluate, load, refine
from spacy_c2f.papers.c2fner import fine_stage
from spacy_c2f.papers.c2fner.fine_stage import FineSettings
from spacy_c2f.papers.c2fner.finetuning import prepare_finetuning
from spacy_c2f.papers.c2fner.losses import mixture_prototype_loss, prototype_distance_loss
from spacy_c2f.papers.c2fner.targets import run_tagger
from spacy_c2f.training.loop import DECAY, DROPOUT, AdamW
from spacy_c2f.training.request import Request
from tests import forks, toy

CONFIG = toy.ROOT / "configs" / "finetune.cfg"
PEOPLE = ["athlete", "singer"]
EXAMPLES = toy.sentences(toy.KINDS, 16, coarse=PEOPLE)
HELDOUT = toy.sentences(toy.KINDS, 6, seed=7, coarse=PEOPLE)
TEXTS = [text for text, _ in HELDOUT]
BRIEF = {"method": "finetune", "epochs": 1}


@pytest.fixture(scope="module", autouse=True)
def toy_rate():
    """The toy encoder is random, and needs a higher rate than a pretrained one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fine_stage, "RATE", 0.002)
        yield


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory, toy_rate):
    nlp, folder = spacy.load(trained / "model-best"), tmp_path_factory.mktemp("finetuned")
    refine(nlp, toy.sentences(toy.KINDS, 80, coarse=PEOPLE), method="finetune", epochs=8)
    nlp.to_disk(folder)
    return folder


@pytest.fixture
def overrides(trained, tmp_path):
    return {
        "paths.model": str(trained / "model-best"),
        "paths.train": str(toy.write_jsonl(tmp_path / "train.jsonl", EXAMPLES)),
        "paths.dev": str(toy.write_jsonl(tmp_path / "dev.jsonl", HELDOUT)),
        "training.optimizer.learn_rate.rate": 0.002,
        "initialize.after_init.epochs": 12,
    }


def prepared(nlp, pairs=EXAMPLES, parent=None, texts=None, **settings):
    data = Request(pairs, parent=parent, texts=texts).read(nlp)
    return prepare_finetuning(nlp, data, FineSettings(**settings))


def described(nlp, text):
    return [(e.text, e.label_, e._.c2f_coarse, e._.c2f_fine) for e in nlp(text).ents]


def test_it_learns_and_takes_the_coarse_components_place_with_one_encoder(saved):
    nlp = spacy.load(saved)
    assert nlp.pipe_names == ["c2f_refine"]
    assert len(list(saved.rglob("encoder.msgpack"))) == 1
    scores = evaluate(nlp, HELDOUT)
    assert scores.fine.macro_f1 > 0.9
    assert set(scores.coarse.per_label) == {"ORG", "PER"}
    assert described(nlp, "Aldan Air bought new jets.") == [
        ("Aldan Air", "airline", "ORG", "airline")
    ]
    assert described(nlp, "Aldan Singer sang live.") == [("Aldan Singer", "PER", "PER", None)]
    assert toy.answers(nlp, ["", " ", TEXTS[0]])[:2] == [[], []]
    expected = toy.up_to_rounding(toy.answers(nlp, TEXTS))
    assert toy.answers(pickle.loads(pickle.dumps(nlp)), TEXTS, batch_size=1) == expected


def test_keep_labels_and_the_threshold_apply_at_load_time(saved):
    text = "Aldan Air bought new jets."
    kept = spacy.load(saved, config={"components.c2f_refine.keep_labels": True})
    assert described(kept, text) == [("Aldan Air", "ORG", "ORG", "airline")]
    strict = spacy.load(saved, config={"components.c2f_refine.threshold": 1.0})
    assert described(strict, text) == [("Aldan Air", "ORG", "ORG", None)]
    assert strict(text).ents[0]._.c2f_score == pytest.approx(1 - kept(text).ents[0]._.c2f_score)


def test_it_moves_boundaries_and_finds_what_the_coarse_model_never_marks(coarse):
    pairs = []
    for text, marks in toy.sentences(["airline"], 40):
        start, end, _ = marks["entities"][0]
        found = [(start, end - len(" Air"), "airline")]
        if "jets" in text:
            found.append((text.index("jets"), text.index("jets") + 4, "vehicle"))
        pairs.append((text, {"entities": found}))
    summary = refine(coarse, pairs, method="finetune")
    assert summary.labels["vehicle"].parents == ()
    assert described(coarse, "Aldan Air bought new jets.") == [
        ("Aldan", "airline", "ORG", "airline"),
        ("jets", "vehicle", None, "vehicle"),
    ]
    assert any("PER" in note and "no longer finds" in note for note in summary.notes)


@pytest.mark.parametrize("by_token", [False, True])
def test_eq11_is_the_sum_of_three_losses_and_moves_the_prototypes(coarse, by_token):
    training = prepared(coarse, clusters=8, by_token=by_token).training
    batch = training._support[:6]
    total = training.backward(batch, dropout=0.0)
    result, owned = run_tagger(training.model, batch, 0.0), training.assigned >= 0
    vectors, names = result.entities, [mention.label_ for _, mention in result.mentions]
    if by_token:
        encoded = training.model.encoder.encode([target.doc[:] for target in batch], 0.0)
        tokens = [token for target in batch for token in target.doc]
        vectors = torch.cat([own.first for own in encoded])[[t.ent_type != 0 for t in tokens]]
        names = [token.ent_type_ for token in tokens if token.ent_type]
        assert len(names) > len(result.mentions)
    labels = torch.tensor([training.model.tags.labels.index(name) for name in names])
    mixture = training.prototypes[owned], training.assigned[owned]
    terms = [
        result.cross_entropy.item(),
        mixture_prototype_loss(vectors, labels, *mixture).item(),
        prototype_distance_loss(*mixture).item(),
    ]
    assert min(terms) > 0.01
    assert total == pytest.approx(sum(terms), abs=1e-4)
    assert training.prototypes.grad.any(dim=1).tolist() == owned.tolist()
    assert prepared(coarse, loss=None).training.backward(batch, 0.0) == pytest.approx(
        terms[0], abs=0.3
    )


def test_joining_fragments_costs_less_where_the_examples_entities_touch(coarse):
    apart = toy.sentences(["airline", "bank"], 3)
    touching = ("Aldan Air Borix Bank", {"entities": [(0, 9, "airline"), (10, 20, "bank")]})

    def odds(pairs, **settings):
        return math.exp(prepared(coarse, pairs, **settings).training.model.tags.touching[1])

    assert odds(apart) == pytest.approx(1 / 7)
    assert odds([*apart, touching]) == pytest.approx(2 / 8)
    assert odds(apart, join_fragments=False) == 1


def test_a_stated_parent_confines_the_search_and_a_guessed_one_does_not(coarse):
    # The first 4 prototypes are those of ORG, and the next 4 those of PER.
    singers = toy.sentences(["singer"], 5)
    stated, guessed = (
        prepared(coarse, singers, parent, clusters=4).training.assigned for parent in ("ORG", None)
    )
    assert (stated[:4] == 0).any()
    assert (stated[4:] == -1).all()
    assert (guessed[:4] == -1).all()


def test_bootstrapping_runs_at_the_first_epoch_and_every_m_after_it(coarse, monkeypatch):
    training, epochs = prepared(coarse, bootstrap_every=2).training, []
    monkeypatch.setattr(
        fine_stage,
        "bootstrap_prototypes",
        lambda _, assigned, *rest: epochs.append(training._texts_seen / len(EXAMPLES)) or assigned,
    )
    training.run(epochs=5, min_steps=0, seed=0)
    assert epochs == [0, 2, 4]


def test_a_checkpoint_gets_its_prototypes_from_texts(checkpoint):
    nlp = load(checkpoint)
    counts = [
        len(prepared(nlp, EXAMPLES[::10], texts=texts, clusters=30).training.prototypes)
        for texts in (None, toy.texts(toy.KINDS, 40))
    ]
    assert counts[0] < counts[1]
    refine(nlp, EXAMPLES, **BRIEF)
    assert nlp.pipe_labels == {"c2f_refine": ["PER", "airline", "bank", "school"]}


@pytest.mark.parametrize("unmarked", [0, 12])
def test_unmarked_entities_are_warned_of_before_training(coarse, caplog, unmarked):
    bare = [(text, {"entities": []}) for text in toy.texts(["bank"], unmarked, seed=3)]
    notes = refine(coarse, toy.sentences(["airline"], 5) + bare, **BRIEF).notes
    for said in (" ".join(notes), caplog.text):
        assert ("leave 12 of the 17 entities" in said) == bool(unmarked)


def test_shots_keep_the_other_marks_of_a_drawn_sentence(coarse):
    both = zip(toy.texts(["airline"], 4), toy.texts(["bank"], 4), strict=True)
    pairs = []
    for doc in coarse.pipe(" ".join(pair) for pair in both):
        labels = zip(doc.ents, ("airline", "bank"), strict=True)
        pairs.append((doc.text, {"entities": [(e.start_char, e.end_char, n) for e, n in labels]}))
    summary = refine(coarse, pairs, shots=1, **BRIEF)
    assert summary.labels["airline"].examples_used == summary.labels["bank"].examples_used <= 2
    assert not any("unmarked" in note or "Only part" in note for note in summary.notes)


def test_one_seed_gives_one_result_in_any_order_and_no_text_is_kept(trained):
    secret = ("Zqxj Air bought new jets.", {"entities": [(0, 8, "airline")]})
    prints = []
    for pairs, seed in (([*EXAMPLES, secret], 0), ([secret, *EXAMPLES[::-1]], 0), (EXAMPLES, 1)):
        nlp = spacy.load(trained / "model-best")
        refine(nlp, pairs, seed=seed, **BRIEF)
        prints.append(nlp.get_pipe("c2f_refine").encoder.fingerprint)
        assert b"Zqxj" not in nlp.to_bytes()
    assert prints[0] == prints[1] != prints[2]


def test_an_interrupted_run_changes_nothing(coarse, monkeypatch):
    before, step = coarse.to_bytes(), AdamW.step

    def interrupt(self, rate, *arguments):
        step(self, 0.1, *arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(AdamW, "step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        refine(coarse, EXAMPLES, **BRIEF)
    assert coarse.to_bytes() == before


def test_other_components_and_an_unfitted_ones_settings_stay(coarse):
    coarse.add_pipe("sentencizer")
    coarse.add_pipe("c2f_refine", "mine", config={"keep_labels": True})
    refine(coarse, EXAMPLES, threshold=0.25, **BRIEF)
    assert coarse.pipe_names == ["mine", "sentencizer"]
    settings = coarse.config["components"]["mine"]
    assert (settings["keep_labels"], settings["threshold"]) == (True, 0.25)


def test_what_it_cannot_start_from_is_refused(coarse, ruled, saved):
    with pytest.raises(C2FError, match="the pipeline has none"):
        refine(ruled, EXAMPLES, **BRIEF)
    with pytest.raises(C2FError, match="no example of ferry"):
        refine(coarse, EXAMPLES, labels={"labels": {"ferry": {"parents": ["ORG"]}}}, **BRIEF)
    with pytest.raises(C2FError, match='Drop `epochs`, or use `method="finetune"`'):
        refine(coarse, EXAMPLES, epochs=3)
    refine(coarse, EXAMPLES)
    for nlp in (coarse, spacy.load(saved)):
        with pytest.raises(C2FError, match="already gives fine labels"):
            refine(nlp, EXAMPLES, **BRIEF)
    with pytest.raises(C2FError, match="saved by the finetune method"):
        spacy.load(saved, config={"components.c2f_refine.method": "fast"})


@pytest.mark.parametrize("keep_labels", [False, True])
def test_the_fast_method_splits_a_finetuned_label_further(saved, bert, tmp_path, keep_labels):
    nlp = spacy.load(saved, config={"components.c2f_refine.keep_labels": keep_labels})
    renamed = [
        (text, {"entities": [(*marks["entities"][0][:2], "carrier")]})
        for text, marks in toy.sentences(["airline"], 5)
    ]
    summary = refine(nlp, renamed, exhaustive=True, name_model=bert)
    assert summary.labels["carrier"].parents == ("airline",)
    nlp.to_disk(tmp_path)
    assert len(list(tmp_path.rglob("encoder.msgpack"))) == 1
    nlp = spacy.load(tmp_path)
    doc = nlp("Aldan Air bought new jets.")
    for again in (doc, nlp.get_pipe("c2f_refine_fast")(doc.copy())):
        assert [(e.label_, e._.c2f_coarse, e._.c2f_fine) for e in again.ents] == [
            ("ORG" if keep_labels else "carrier", "ORG", "carrier")
        ]
    assert described(nlp, "Borix Bank lends much money.")[0][2:] == ("ORG", "bank")


def test_spacy_train_saves_one_encoder_and_no_text(overrides, tmp_path):
    secret = ("Zqxj Air bought new jets.", {"entities": [(0, 8, "airline")]})
    toy.write_jsonl(tmp_path / "train.jsonl", [*EXAMPLES, secret])
    train(CONFIG, tmp_path / "out", overrides=overrides)
    folder = tmp_path / "out" / "model-last"
    nlp = spacy.load(folder)
    assert nlp.meta["performance"]["c2f_macro_f"] > 0.9
    assert evaluate(nlp, HELDOUT).fine.macro_f1 == nlp.meta["performance"]["c2f_macro_f"]
    assert len(list(folder.rglob("encoder.msgpack"))) == 1
    assert "Zqxj" not in (folder / "vocab" / "strings.json").read_text()
    examples = [Example.from_dict(nlp.make_doc(text), marks) for text, marks in HELDOUT]
    before = nlp.get_pipe("c2f_refine").encoder.fingerprint
    nlp.update(examples, sgd=spacy.util.create_default_optimizer())
    assert nlp.get_pipe("c2f_refine").encoder.fingerprint != before


def test_the_config_has_the_settings_of_refine(overrides):
    config = spacy.util.load_config(CONFIG)
    training, plan = config["training"], config["initialize"]["after_init"]
    optimizer = training["optimizer"]
    assert (training["batcher"]["size"], training["dropout"], optimizer["L2"]) == (
        fine_stage.BATCH,
        DROPOUT,
        DECAY,
    )
    assert (plan["epochs"], plan["min_steps"]) == (fine_stage.EPOCHS, fine_stage.MIN_STEPS)
    nlp = init_nlp(spacy.util.load_config(CONFIG, overrides=overrides))
    settings = vars(nlp.get_pipe("c2f_refine").training.settings)
    assert settings | {"loss": None} == vars(FineSettings(loss=None))


def test_the_example_loss_swaps_in_and_the_result_loads_without_it(overrides, tmp_path):
    options = [part for key, value in overrides.items() for part in (f"--{key}", str(value))]
    options += ["--code", toy.ROOT / "examples" / "nearest_prototype_loss.py"]
    options += ["--initialize.components.c2f_refine.loss", '{"@losses": "nearest_prototype.v1"}']
    forks.run_module("spacy", "train", CONFIG, "--output", tmp_path / "own", *options)
    train(CONFIG, tmp_path / "stock", overrides=overrides)
    own, stock = (spacy.load(tmp_path / name / "model-last") for name in ("own", "stock"))
    assert evaluate(own, HELDOUT).fine.macro_f1 > 0.9
    losses = [nlp.meta["performance"]["c2f_refine_loss"] for nlp in (own, stock)]
    assert losses[0] != pytest.approx(losses[1], rel=0.05)
