"""Holds an encoder's weights once: as they were saved, until Hugging Face's network is needed."""

import json
from typing import Any, Self

import torch
from thinc.api import get_torch_default_device

from .checkpoints import load_checkpoint
from .hub import fingerprint_tensors, fingerprint_weights
from .runtimes.bert_weights import BertWeights
from .stored_network import StoredNetwork
from .wordpieces import Wordpiecer

_UNLIMITED = 10**9


class NetworkStore:
    """Only a BERT-style network on a CPU can run from its saved weights."""

    _stored: StoredNetwork | None = None
    _shim: Any = None
    wordpiecer: Wordpiecer
    most_pieces: int

    @classmethod
    def pretrained(cls, source: str) -> Self:
        store = cls()
        store._adopt(load_checkpoint(source))
        return store

    @classmethod
    def read(cls, about: bytes, weights: bytes) -> Self:
        store = cls()
        stored = store._stored = StoredNetwork.read(about, weights)
        config, definition = stored.about["config"], stored.tokenizer_file("tokenizer.json")
        if get_torch_default_device().type != "cpu" or store.weights().obstacle or not definition:
            store.network()
            return store
        store.wordpiecer = Wordpiecer(definition, config.get("pad_token_id"))
        tokenizer = json.loads(stored.tokenizer_file("tokenizer_config.json") or "{}")
        limit = tokenizer.get("model_max_length", _UNLIMITED)
        store.most_pieces = min(config["max_position_embeddings"], limit)
        return store

    def write(self) -> tuple[bytes, bytes]:
        return (self._stored or StoredNetwork.from_shim(self._shim.to_bytes())).write()

    @property
    def width(self) -> int:
        return self.weights().width if self._stored else self.network().config.hidden_size

    @property
    def device(self) -> torch.device:
        return torch.device("cpu") if self._stored else self.network().device

    def fingerprint(self) -> str:
        if self._stored:
            return fingerprint_tensors(self._stored.weights.items())
        return fingerprint_weights(self.network())

    def weights(self) -> BertWeights:
        if self._stored:
            return BertWeights(self._stored.about["config"], self._stored.weights)
        return BertWeights(self.network().config.to_dict(), self.network().state_dict())

    def network(self) -> Any:
        """The Hugging Face network, built on first use. It then takes over the weights."""
        if self._stored:
            from spacy_transformers.data_classes import HFObjects
            from spacy_transformers.layers.hf_shim import HFShim
            from transformers.initialization import no_init_weights

            with no_init_weights():
                self._adopt(HFShim(HFObjects(None, None, None)).from_bytes(self._stored.for_shim()))
        return self._shim._hfmodel.transformer

    def _adopt(self, shim: Any) -> None:
        self._shim, self._stored, tokenizer = shim, None, shim._hfmodel.tokenizer
        config = self.network().eval().requires_grad_(False).config
        self.wordpiecer = Wordpiecer.of(tokenizer)
        positions = getattr(config, "max_position_embeddings", None) or _UNLIMITED
        self.most_pieces = min(positions, tokenizer.model_max_length)
