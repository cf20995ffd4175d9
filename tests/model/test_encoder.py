import numpy as np
import pytest
import spacy
import torch
from transformers import AutoModel, AutoTokenizer

from spacy_c2f import C2FError
from spacy_c2f.model.mentions import context_of, encode_mentions, surroundings_of
from spacy_c2f.model.runtimes.precision import compute_dtype
from spacy_c2f.model.windows import batch_by_length, cut_windows
from spacy_c2f.model.wordpieces import Wordpiecer
from spacy_c2f.registry import build_transformer_encoder

nlp = spacy.blank("en")


def make(bert, precision="float32", **settings):
    return build_transformer_encoder(precision=precision, **settings).pretrained(bert)


@pytest.mark.parametrize("length", [0, 1, 9, 10, 11, 16, 17, 100])
def test_windows_keep_each_piece_once_with_context(length):
    windows = cut_windows(length, size=10, overlap=4)
    assert [i for w in windows for i in range(w.keep_start, w.keep_end)] == list(range(length))
    for window in windows:
        assert window.end - window.start <= 10
        assert window.start == 0 or window.keep_start - window.start == 2
        assert window.end == length or window.end - window.keep_end == 2


def test_batches_hold_everything_within_the_budget():
    lengths = np.random.default_rng(0).integers(3, 128, 500).tolist()
    batches = list(batch_by_length(lengths, 1024))
    padded = [len(batch) * max(lengths[i] for i in batch) for batch in batches]
    assert sorted(i for batch in batches for i in batch) == list(range(500))
    assert max(padded) <= 1024
    assert sum(padded) < 1.1 * sum(lengths)


def test_token_vectors_are_those_of_the_hugging_face_model(bert):
    inputs = AutoTokenizer.from_pretrained(bert)("Today xyz won", return_tensors="pt")
    states = AutoModel.from_pretrained(bert)(**inputs, output_hidden_states=True).hidden_states
    (vectors,) = make(bert).encode([nlp("Today  xyz won")[:]])
    assert vectors.sizes.tolist() == [1, 0, 3, 1]
    torch.testing.assert_close(vectors.first[2], states[3][0, 2])
    torch.testing.assert_close(vectors.layers[2, 0], states[2][0, 2:5].mean(dim=0))
    torch.testing.assert_close(vectors.layers[3, 1], states[3][0, 5])


def test_a_special_token_in_a_text_is_text(bert):
    tokenizer = AutoTokenizer.from_pretrained(bert)
    ids, _ = Wordpiecer.of(tokenizer).split_text("[SEP]")
    assert tokenizer.convert_ids_to_tokens(ids.tolist()) == ["[", "S", "##E", "##P", "]"]


def test_a_long_document_is_read_whole_in_bounded_steps(bert, monkeypatch):
    encoder, doc = make(bert, batch_pieces=512), nlp("Today xyz won . " * 5000)
    shapes, tokens, encode = [], [], encoder.encode
    pad = encoder.wordpiecer.pad
    monkeypatch.setattr(
        encoder.wordpiecer, "pad", lambda r: shapes.append(pad(r)[0].size) or pad(r)
    )
    monkeypatch.setattr(encoder, "encode", lambda p: tokens.append(sum(map(len, p))) or encode(p))
    vectors = encode_mentions(encoder, [doc[i : i + 1] for i in range(1, len(doc), 400)])
    assert (vectors.norm(dim=-1) > 1).all()
    assert max(shapes) <= 512
    assert max(tokens) <= 8192 < sum(tokens)


def test_context_stops_at_the_sentence():
    doc = nlp("It rained. Then Aldan Air flew home! Nobody came.")
    assert context_of(doc[4:6]).text == "Then Aldan Air flew home!"
    assert len(context_of(nlp("word " * 200)[100:101])) == 65


def test_by_sentence_only_the_sentences_with_a_mention_are_read(bert, monkeypatch):
    encoder, read = make(bert), []
    doc = nlp("It rained. " * 30 + "Aldan Air met Borix Bank. " + "It rained. " * 30)
    encode, mentions = encoder.encode, [doc[90:92], doc[93:95]]
    alone = nlp("Aldan Air met Borix Bank.")
    expected = encode_mentions(encoder, [alone[:2], alone[3:5]])
    monkeypatch.setattr(encoder, "encode", lambda spans: read.extend(spans) or encode(spans))
    torch.testing.assert_close(encode_mentions(encoder, mentions, by_sentence=True), expected)
    assert [span.text for span in read] == [alone.text]


def test_a_short_text_is_read_whole_and_an_endless_sentence_at_most_twice():
    short, endless = nlp("It rained. Aldan Air flew."), nlp("word " * 640)
    assert surroundings_of(short[3:5]) == short[:]
    words = [endless[i : i + 1] for i in range(640)]
    assert sum(map(len, set(map(surroundings_of, words)))) <= 2 * 640
    for word in words:
        read, context = surroundings_of(word), context_of(word)
        assert read.start <= context.start < context.end <= read.end


def test_passages_with_no_wordpiece_get_zeros(bert):
    blank, empty = make(bert).encode([nlp(" ")[:], nlp("")[:]])
    assert (blank.first.shape, empty.layers.shape) == ((1, 64), (0, 2, 64))
    assert not blank.layers.any()


def test_cached_frozen_layers_give_the_same_vectors_and_gradients(bert):
    results, runs = [], []
    passages = [nlp("Today Aldan Air won the race")[:], nlp("Borix sang")[:]]
    encoder = make(bert, trainable_layers=1)
    parameters = encoder.start_training()
    encoder.network.encoder.layer[0].attention.register_forward_hook(lambda *_: runs.append(1))
    for _ in range(2):
        layers = torch.cat([vectors.layers for vectors in encoder.encode(passages, dropout=0.0)])
        results.append((layers, torch.autograd.grad(layers[..., 0].sum(), parameters)))
    torch.testing.assert_close(*results)
    assert len(runs) == 1


def test_bfloat16_is_close_to_float32(bert):
    passage = [nlp("Today Aldan Air won")[:]]
    exact, rounded = (make(bert, p).encode(passage)[0].layers for p in ("float32", "bfloat16"))
    assert rounded.dtype == torch.float32
    assert 0 < (exact - rounded).abs().max() < 0.1


@pytest.mark.parametrize(
    ("native", "in_onednn", "dtype"),
    [(True, True, torch.bfloat16), (False, True, torch.float32), (True, False, torch.float32)],
)
def test_auto_precision_follows_the_hardware(monkeypatch, native, in_onednn, dtype):
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: in_onednn, False)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert compute_dtype("auto", torch.device("cpu")) == dtype


def test_fingerprint_follows_the_weights_alone(bert, other_bert, checkpoint):
    assert make(bert).fingerprint != make(other_bert).fingerprint
    # This one has no pooler, so each load makes a random one.
    assert make(checkpoint).fingerprint == make(checkpoint, "bfloat16").fingerprint


@pytest.mark.parametrize("settings", [{"window": 600}, {"overlap": 100}, {"precision": "half"}])
def test_impossible_settings_are_named(bert, settings):
    with pytest.raises(C2FError, match=next(iter(settings))):
        make(bert, **settings)
