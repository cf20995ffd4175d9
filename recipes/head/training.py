"""Trains the label head on episodes. The loss is the log loss, so its scores are probabilities."""

import random
from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy

from spacy_c2f.model.label_head.features import Features
from spacy_c2f.model.label_head.network import LabelHead
from spacy_c2f.progress import progress_bar

from .episodes import Episode

_RATE, _BATCH = 4e-3, 8
# Someone who gives no text mostly tries sentences about their own labels, so "none of these"
# then counts for less.
_NONE_WITHOUT_TEXT = 0.47
_LARGE = ("pairs", "to_text", "spread")


def in_precision(episode: Episode, dtype: torch.dtype) -> Episode:
    """The episode with its large tensors converted to `dtype`."""
    large = {key: getattr(episode.features, key).to(dtype) for key in _LARGE}
    return episode._replace(features=episode.features._replace(**large))


def train_head(episodes: Sequence[Episode], epochs: int, seed: int) -> LabelHead:
    torch.manual_seed(seed)
    head, shuffler = LabelHead(), random.Random(seed)
    _standardise(head, [drawn.features for drawn in episodes[:: len(episodes) // 1000 + 1]])
    order = [drawn for _ in range(epochs) for drawn in shuffler.sample(episodes, len(episodes))]
    steps = len(order) // _BATCH
    optimizer = torch.optim.AdamW(head.parameters(), _RATE, weight_decay=0.05, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, steps, pct_start=0.05)
    with progress_bar("Training", steps, "step") as bar:
        for step in range(steps):
            for episode in order[step * _BATCH : (step + 1) * _BATCH]:
                features, answers, has_text = in_precision(episode, torch.float32)
                verdict = head(features)
                weights = torch.ones(verdict.logits.shape[1])
                weights[-1] = 1 if has_text else _NONE_WITHOUT_TEXT
                loss = cross_entropy(verdict.logits, answers, weights)
                (loss + cross_entropy(verdict.first, answers, weights) / 2).backward()
            torch.nn.utils.clip_grad_norm_(head.parameters(), _BATCH / 2)
            optimizer.step()
            optimizer.zero_grad()
            rates.step()
            bar.update()
    return head.requires_grad_(False)


def _standardise(head: LabelHead, sample: Sequence[Features]) -> None:
    for name, standard in head.standards.items():
        tensors = (getattr(features, name).float() for features in sample)
        rows = torch.cat([tensor.reshape(-1, tensor.shape[-1])[:200] for tensor in tensors])
        standard.spread, standard.mean = torch.std_mean(rows, dim=0)
        standard.spread = standard.spread.clamp(min=1e-3)
