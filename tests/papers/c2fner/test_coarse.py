import pytest
import spacy
import torch
from spacy.cli.train import train
from spacy.tokens import Span
from spacy.training import Example
from transformers import AutoModel, AutoModelForTokenClassification, AutoTokenizer

import spacy_c2f
from spacy_c2f import C2FError
from spacy_c2f.model.mentions import encode_mentions
from spacy_c2f.papers.c2fner import coarse_stage
from spacy_c2f.training.mention_sample import MentionSample, text_key
from spacy_c2f.training.schedule import batch_by_length
from tests import toy

CORPUS = toy.sentences(toy.KINDS, 6, coarse=toy.KINDS)


def examples_of(nlp, pairs=CORPUS):
    return [Example.from_dict(nlp.make_doc(text), marks) for text, marks in pairs]


def started(bert, **config):
    nlp = spacy.blank("en")
    encoder = {"name": bert, "precision": "float32"}
    nlp.add_pipe("c2f_coarse", config={"model": {"encoder": encoder}, "name_model": None, **config})
    torch.manual_seed(0)
    nlp.initialize(lambda: examples_of(nlp))
    return nlp


def test_training_learns_and_its_last_step_is_evaluated(trained, coarse):
    heldout = toy.sentences(toy.KINDS, 10, seed=5, coarse=toy.KINDS)
    assert spacy_c2f.evaluate(coarse, heldout).coarse.micro_f1 > 0.95
    training = coarse.config["training"]
    assert (training["max_steps"], training["eval_frequency"]) == (60, 30)


@pytest.mark.parametrize("saved", ["model-best", "model-last"])
def test_the_memory_matches_the_weights_beside_it(trained, saved):
    nlp = spacy.load(trained / saved)
    pipe = nlp.get_pipe("c2f_coarse")
    pairs = toy.sentences(["athlete", "singer"], 60, coarse=toy.KINDS)
    mentions = [example.reference.ents[0] for example in examples_of(nlp, pairs)]
    held = pipe.memory.prototypes["PER"]
    assert pipe.memory.fingerprint == pipe.encoder.fingerprint
    assert held.counts.sum() == 120
    torch.testing.assert_close(
        (held.vectors * held.counts[:, None, None]).sum(dim=0) / 120,
        encode_mentions(pipe.encoder, mentions).mean(dim=0),
        atol=2e-3,
        rtol=0,
    )


def test_only_the_top_layers_are_trained(coarse, bert):
    before = AutoModel.from_pretrained(bert).state_dict()
    after = coarse.get_pipe("c2f_coarse").encoder.network.state_dict()
    changed = {name[:15] for name in before if not torch.equal(before[name], after[name])}
    assert changed == {"encoder.layer.1", "encoder.layer.2"}


def test_the_margin_loss_is_on_by_default_and_adds_to_the_loss(coarse, bert):
    assert coarse.get_pipe_config("c2f_coarse")["loss"]["weight"] > 0
    configs = ({"loss": None}, {}, {"loss": {"margin": 20.0}})
    pipelines = [started(bert, clusters=4, **config) for config in configs]
    off, default, wide = (nlp.update(examples_of(nlp))["c2f_coarse"] for nlp in pipelines)
    assert off + 1e-4 < default < wide - 0.1


def test_a_warm_up_changes_the_clusters_and_leaves_the_weights(bert, monkeypatch):
    monkeypatch.setattr(coarse_stage, "_WARMUP_RATE", 0.005)
    plain, warmed = (
        started(bert, clusters=8, warmup_epochs=n).get_pipe("c2f_coarse") for n in (0, 30)
    )
    assert plain.encoder.fingerprint == warmed.encoder.fingerprint
    assert torch.equal(plain.model.head.weight, warmed.model.head.weight)
    assert plain.training._assigned != warmed.training._assigned


def test_training_on_rebuilds_the_memory_when_it_is_saved(coarse, tmp_path):
    old = coarse.get_pipe("c2f_coarse").memory.fingerprint
    coarse.update(examples_of(coarse), sgd=spacy.util.create_default_optimizer())
    coarse.to_disk(tmp_path)
    pipe = spacy.load(tmp_path).get_pipe("c2f_coarse")
    assert old != pipe.memory.fingerprint == pipe.encoder.fingerprint


def test_unknown_tokens_and_empty_texts_teach_nothing(bert):
    nlp = started(bert)
    unknown = [Example.from_dict(nlp.make_doc(text), {}) for text in ("Aldan Air won", "", " ")]
    assert nlp.update(unknown) == {"c2f_coarse": 0}


def test_a_new_label_in_an_update_is_named(coarse):
    with pytest.raises(C2FError, match=r"airline.*ORG, PER"):
        coarse.update(examples_of(coarse, toy.sentences(["airline"], 1)))


def test_a_checkpoint_tags_as_it_does_in_hugging_face(checkpoint):
    text = "Today Aldan Air bought new jets"
    network = AutoModelForTokenClassification.from_pretrained(checkpoint)
    logits = network(**AutoTokenizer.from_pretrained(checkpoint)(text, return_tensors="pt")).logits
    expected = [network.config.id2label[i][2:] for i in logits[0, 1:-1].argmax(dim=1).tolist()]
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("c2f_coarse", config={"model": {"encoder": {"precision": "float32"}}})
    pipe.initialize(list, checkpoint=checkpoint)
    assert any(expected)
    assert [token.ent_type_ for token in nlp(text)] == expected


def test_training_can_start_from_a_checkpoint(trained, checkpoint, bert, tmp_path):
    overrides = toy.coarse_overrides(bert) | {
        "initialize.components.c2f_coarse.checkpoint": checkpoint,
        "paths.train": str(trained / "train.jsonl"),
        "paths.dev": str(trained / "dev.jsonl"),
    }
    train(toy.ROOT / "configs" / "coarse.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.get_pipe("c2f_coarse").encoder.source == checkpoint
    assert nlp.meta["performance"]["ents_f"] > 0.9


def test_a_plain_encoder_is_no_checkpoint(bert):
    with pytest.raises(C2FError, match="not an NER checkpoint"):
        spacy_c2f.load(bert)


def test_earlier_entities_are_kept_whole(coarse):
    doc = coarse.make_doc("Aldan Air won the race. Today Borix Bank lends much money.")
    doc.set_ents([Span(doc, 1, 3, "ODD", kb_id="Q1", span_id="odd")], default="unmodified")
    found = [(e.text, e.label_, e.kb_id_, e.id_) for e in coarse(doc).ents]
    assert ("Air won", "ODD", "Q1", "odd") in found
    assert ("Borix Bank", "ORG", "", "") in found
    assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_no_entity_of_a_long_document_is_lost_or_doubled(coarse):
    # Blind to position and context, the model must tag a word alike wherever windows are cut.
    for name, weights in coarse.get_pipe("c2f_coarse").encoder.network.named_parameters():
        if "position_embeddings" in name or "attention.output.dense" in name:
            weights.zero_()
    texts = toy.texts(toy.KINDS, 200)
    one_by_one = [(ent.text, ent.label_) for doc in coarse.pipe(texts) for ent in doc.ents]
    assert len(one_by_one) > 900
    assert [(ent.text, ent.label_) for ent in coarse(" ".join(texts)).ents] == one_by_one


def test_the_memorys_sample_is_capped_and_ignores_order():
    doc = spacy.blank("en")("a b")
    keyed = [((text_key(str(n), 0), 0, 1), Span(doc, 0, 1, "AB"[n > 95])) for n in range(100)]
    samples = [MentionSample(10), MentionSample(10)]
    for sample, items in zip(samples, (keyed, keyed[::-1]), strict=True):
        for key, mention in items:
            sample.add(key, mention)
    assert list(samples[0].mentions()) == list(samples[1].mentions())
    assert [m.label_ for m in samples[0].mentions().values()] == ["A"] * 10 + ["B"] * 4


def test_batches_hold_texts_of_like_length_in_wordpieces(bert):
    # The tiny encoder knows "cancelled", and spells the others out.
    texts = ["cancelled", "xyzzyxyzz", "won", "zzz"]
    examples = examples_of(spacy.blank("en"), [(text, {}) for text in texts])
    for tokenizer, expected in ((bert, {"cancelled", "won"}), (None, {"won", "zzz"})):
        batches = list(batch_by_length(examples, words=2, tokenizer=tokenizer))
        assert expected in [{example.text for example in batch} for batch in batches]
        assert sum(map(len, batches)) == 4


@pytest.mark.parametrize("loss", [{}, None])
def test_the_papers_memory_is_its_clusters_under_the_trained_encoder(bert, loss):
    nlp = started(bert, clusters=3, memory_prototypes=None, loss=loss)
    pipe = nlp.get_pipe("c2f_coarse")
    nlp.update(examples_of(nlp), sgd=spacy.util.create_default_optimizer())
    held = pipe.memory.prototypes
    assert {label: (len(p), p.counts.sum()) for label, p in held.items()} == {
        "ORG": (3, 18),
        "PER": (3, 12),
    }
    if loss is not None:
        sample, assigned = pipe.training._sample.mentions(), pipe.training._assigned
        first = [mention for key, mention in sample.items() if assigned[key] == 0]
        expected = encode_mentions(pipe.encoder, first).mean(dim=0)
        torch.testing.assert_close(held["ORG"].vectors[0], expected, atol=2e-3, rtol=0)
