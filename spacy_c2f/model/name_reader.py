"""The sentence model that compares mentions with label names. It runs only while fitting."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from spacy.tokens import Span

from ..progress import progress_bar
from .checkpoints import load_pretrained, sentence_recipe
from .encoder import Encoder, EncoderSettings
from .folders import located
from .hub import fingerprint_weights
from .memory import ALONE, IN_CONTEXT, SENTENCE, ModelIdentity
from .mentions import context_of
from .name_table.consulting import inform
from .runtimes.precision import autocast
from .type_model import ENGLISH, find_type_model, place_names
from .types import Types
from .windows import batch_by_length
from .wordpieces import Wordpiecer, overlapping, passage_text

_MAX_PIECES = 250
_BATCH_PIECES = 2048
_PLAIN_TYPES = 400


class NameReader:
    """A type model reads mentions with its adapter, and names and other texts without."""

    def __init__(self, source: str, loaded: Encoder | None = None) -> None:
        """A type model that is `loaded` as a frozen encoder need not be fetched again."""
        source = located(source)
        self._adapter = adapter = find_type_model(source)
        self._encoder = None
        self.types = adapter.types if adapter else None
        if adapter:
            encoder = loaded or Encoder(None, EncoderSettings()).pretrained(source, frozen=True)
            self.wordpiecer, self.network = encoder.wordpiecer, encoder.network
            self._encoder = encoder
            self._plain, fingerprint = adapter.taken_out_of(self.network), encoder.fingerprint
        else:
            tokenizer, self._plain = load_pretrained(source)
            self.wordpiecer, self.network = Wordpiecer.of(tokenizer), self._plain
            fingerprint = fingerprint_weights(self.network)
        # A type model was trained on means, whatever its sentence model prefers.
        self._by_first, self._prompt = (False, "") if adapter else sentence_recipe(source)
        self._labels: dict[tuple[str, ...], torch.Tensor] = {}
        self.width: int = self.network.config.hidden_size
        self.identity = ModelIdentity(source, fingerprint)

    @cached_property
    def types_for_head(self) -> Types:
        """A plain sentence model has no types, so it reads the names of common English ones."""
        if self.types:
            return self.types
        english = find_type_model(ENGLISH)
        assert english
        counts, rows = english.types.counts.sort(descending=True, stable=True)
        type_names = [english.types.names[row] for row in rows[:_PLAIN_TYPES]]
        return Types.of_plain_model(type_names, self.read_texts(type_names), counts[:_PLAIN_TYPES])

    def is_word(self, text: str) -> bool:
        return len(self.wordpiecer.split_text(text)[0]) == 1

    def read_texts(self, texts: Sequence[str]) -> torch.Tensor:
        """Return the sentence model's unit vectors (texts, width)."""
        return self._read_whole(self._plain, texts)

    def read_names(self, names: Sequence[str]) -> torch.Tensor:
        """Return unit vectors (names, width) that can be compared with those of mentions."""
        if self._adapter is None:
            return self.read_texts(names)
        return place_names(self.read_texts(names), self._adapter.name_mean, self._adapter.name_map)

    def read_label(self, phrases: tuple[str, ...]) -> torch.Tensor:
        """`read_names` with a cache, since a fit reads each label's phrases many times."""
        if phrases not in self._labels:
            self._labels[phrases] = self.read_names(phrases)
        return self._labels[phrases]

    def look_up(self, words: Sequence[str]) -> torch.Tensor:
        """Unit vectors (words, width) from the table of wordpieces, with no layer run."""
        table = self._plain.get_input_embeddings().weight.detach().cpu()
        pieces = [torch.from_numpy(self.wordpiecer.split_text(word)[0]) for word in words]
        starts = torch.tensor([0, *map(len, pieces)]).cumsum(0)[:-1]
        means = torch.nn.functional.embedding_bag(torch.cat(pieces), table, starts)
        return torch.nn.functional.normalize(means - table.mean(dim=0), dim=1)

    def _read_whole(self, network: Any, texts: Sequence[str]) -> torch.Tensor:
        texts = [self._prompt + text for text in texts]
        means = {
            text: self._pool(states)
            for text, states, _ in self._states(network, sorted(set(texts)))
        }
        return torch.nn.functional.normalize(torch.stack([means[text] for text in texts]), dim=-1)

    def _pool(self, states: torch.Tensor) -> torch.Tensor:
        return states[0] if self._by_first else states.mean(dim=0)

    def read_mentions(self, mentions: Sequence[Span], task: str = "") -> torch.Tensor:
        """Return unit vectors (mentions, 3, width): ALONE, IN_CONTEXT and SENTENCE."""
        result = torch.zeros(len(mentions), 3, self.width)
        if not mentions:
            return result
        places: dict[str, list[tuple[int, int, int]]] = {}
        surfaces = []
        for row, mention in enumerate(mentions):
            context = context_of(mention)
            text, bounds = passage_text(context)
            token_bounds = bounds[mention.start - context.start : mention.end - context.start]
            places.setdefault(text, []).append((row, token_bounds[0, 0], token_bounds[-1, 1]))
            surfaces.append(text[token_bounds[0, 0] : token_bounds[-1, 1]].strip())
        lead = len(self.wordpiecer.prefix)
        with progress_bar(task, len(mentions), "mention") as bar:
            result[:, ALONE] = self._read_whole(self.network, surfaces)
            for text, states, offsets in self._states(self.network, sorted(places)):
                found = np.array(places[text])
                for row, start, end in zip(
                    found[:, 0], *overlapping(offsets, found[:, 1:]), strict=True
                ):
                    result[row, IN_CONTEXT] = states[lead + start : lead + end].sum(dim=0)
                    result[row, SENTENCE] = self._pool(states)
                bar.update(len(found))
        if self._encoder:
            names, labels = [span.text for span in mentions], [span.label_ for span in mentions]
            result[:, IN_CONTEXT], _ = inform(self._encoder, result[:, IN_CONTEXT], names, labels)
        return torch.nn.functional.normalize(result, dim=-1)

    def _states(
        self, network: Any, texts: list[str]
    ) -> Iterator[tuple[str, torch.Tensor, np.ndarray]]:
        """Yield each text with its last layer, special tokens included, and its pieces' offsets."""
        pieces = [[a[:_MAX_PIECES] for a in self.wordpiecer.split_text(text)] for text in texts]
        device = network.device
        for batch in batch_by_length([len(ids) + 2 for ids, _ in pieces], _BATCH_PIECES):
            ids, mask = self.wordpiecer.pad([pieces[index][0] for index in batch])
            with torch.no_grad(), autocast("auto", device):
                output = network(
                    input_ids=torch.from_numpy(ids).to(device),
                    attention_mask=torch.from_numpy(mask).to(device),
                )
            states = output.last_hidden_state.float().cpu()
            for index, row, length in zip(batch, states, mask.sum(axis=1), strict=True):
                yield texts[index], row[:length], pieces[index][1]
