"""The sentence model that compares mentions with label names. It runs only while fitting."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from spacy.tokens import Span
from thinc.api import get_torch_default_device
from transformers import AutoModel, AutoTokenizer

from ..progress import progress_bar
from ..prototypes.memory import ModelIdentity
from .hub import fingerprint_weights, loading
from .mentions import context_of
from .runtimes.precision import autocast
from .windows import batch_by_length
from .wordpieces import Wordpiecer, overlapping, passage_text

ALONE, IN_CONTEXT, SENTENCE = range(3)
_MAX_PIECES = 250
_BATCH_PIECES = 2048


class NameReader:
    def __init__(self, source: str) -> None:
        with loading(source):
            self._wordpiecer = Wordpiecer(AutoTokenizer.from_pretrained(source))
            self._network = AutoModel.from_pretrained(source, dtype="float32")
        self._network.to(get_torch_default_device()).eval()
        self.width: int = self._network.config.hidden_size
        self.identity = ModelIdentity(source, fingerprint_weights(self._network))

    def is_word(self, text: str) -> bool:
        return len(self._wordpiecer.split_text(text)[0]) == 1

    def read_texts(self, texts: Sequence[str]) -> torch.Tensor:
        """Return unit vectors (texts, width)."""
        distinct = sorted(set(texts))
        means = {text: states.mean(dim=0) for text, states, _ in self._states(distinct)}
        return torch.nn.functional.normalize(torch.stack([means[text] for text in texts]), dim=-1)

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
            own = bounds[mention.start - context.start : mention.end - context.start]
            places.setdefault(text, []).append((row, own[0, 0], own[-1, 1]))
            surfaces.append(text[own[0, 0] : own[-1, 1]].strip())
        lead = len(self._wordpiecer.prefix)
        with progress_bar(task, len(mentions), "mention") as bar:
            result[:, ALONE] = self.read_texts(surfaces)
            for text, states, offsets in self._states(sorted(places)):
                found = np.array(places[text])
                for row, start, end in zip(
                    found[:, 0], *overlapping(offsets, found[:, 1:]), strict=True
                ):
                    result[row, IN_CONTEXT] = states[lead + start : lead + end].sum(dim=0)
                    result[row, SENTENCE] = states.mean(dim=0)
                bar.update(len(found))
        return torch.nn.functional.normalize(result, dim=-1)

    def _states(self, texts: list[str]) -> Iterator[tuple[str, torch.Tensor, np.ndarray]]:
        """Yield each text with its last layer, special tokens included, and its pieces' offsets."""
        pieces = [[a[:_MAX_PIECES] for a in self._wordpiecer.split_text(text)] for text in texts]
        device = self._network.device
        for batch in batch_by_length([len(ids) + 2 for ids, _ in pieces], _BATCH_PIECES):
            ids, mask = self._wordpiecer.pad([pieces[index][0] for index in batch])
            with torch.no_grad(), autocast("auto", device):
                output = self._network(
                    input_ids=torch.from_numpy(ids).to(device),
                    attention_mask=torch.from_numpy(mask).to(device),
                )
            states = output.last_hidden_state.float().cpu()
            for index, row, length in zip(batch, states, mask.sum(axis=1), strict=True):
                yield texts[index], row[:length], pieces[index][1]
