"""Trains the balance, the network that weighs a name's senses against its sentence."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag, pad

from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.name_table.balance import Balance, Question
from spacy_c2f.model.name_table.consulting import ask, read_labels
from spacy_c2f.model.name_table.table import NameTable
from spacy_c2f.model.types import SCALE, Types
from spacy_c2f.progress import progress_bar

from .kinds import read_names
from .trials import Trials
from .usage import Reading

_RATE, _BATCH, _EPOCHS = 5e-3, 512, 5
# The type model has met most of these names in training, so its reading of the sentence fits
# better here than in a user's text. Without a handicap, the table would lose for famous names.
_SHARPNESS, _SENTENCE_HANDICAP = 2.0, 1.0


class Cases(NamedTuple):
    """A row for each mention."""

    names: Sequence[str]
    labels: Sequence[str]
    vectors: torch.Tensor
    hints: torch.Tensor
    answers: torch.Tensor
    """The mean vector of each mention's true types."""
    stated: torch.Tensor


def read_cases(trials: Trials, count: int, encoder: Encoder, types: Types) -> Cases:
    columns = {type_name: column for column, type_name in enumerate(types.names)}
    found = [
        (text.words, mention, known)
        for text in trials.draw(count)
        for mention in text.mentions
        if (known := [columns[type_name] for type_name in mention.types if type_name in columns])
    ]
    names = [
        trials.written(" ".join(words[mention.start : mention.end])) for words, mention, _ in found
    ]
    labels = [trials.label(mention.types[-1]) for _, mention, _ in found]
    members = torch.tensor([column for *_, known in found for column in known])
    bags = torch.tensor([0, *(len(known) for *_, known in found)]).cumsum(0)[:-1]
    return Cases(
        names,
        labels,
        read_names(
            encoder, [Reading(words, mention.start, mention.end) for words, mention, _ in found]
        ).float(),
        read_labels(encoder, labels, {}),
        embedding_bag(members, types.vectors, bags),
        torch.tensor([mention.stated for _, mention, _ in found]).float(),
    )


def train_balance(cases: Cases, table: NameTable, types: Types) -> Balance:
    """Train the weight of the sentence and each sense as the chance that it gives the types."""
    torch.manual_seed(0)
    asked, _ = ask(table, cases.names, cases.labels, cases.vectors, cases.hints)
    fits = _likelihoods(asked, cases.answers, types)
    balance, size = Balance(cases.vectors.shape[1]), len(cases.names)
    batches = [batch for _ in range(_EPOCHS) for batch in torch.randperm(size).split(_BATCH)]
    optimizer = torch.optim.AdamW(balance.parameters(), _RATE, weight_decay=0.05)
    rates = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, len(batches) + 2)
    with progress_bar("Training", len(batches), "step") as bar:
        for rows in batches:
            question = Question(*(part[rows] for part in asked))
            loss = -(fits[rows] * (balance(question) + 1e-9).log()).sum(dim=1).mean()
            stated = balance.stated(question.sentence)
            (loss + binary_cross_entropy_with_logits(stated, cases.stated[rows])).backward()
            optimizer.step()
            optimizer.zero_grad()
            rates.step()
            bar.update()
    return balance.requires_grad_(False)


def _likelihoods(asked: Question, answers: torch.Tensor, types: Types) -> torch.Tensor:
    """(n, 1 + s): the likelihood of the true types under the sentence and each of s senses.

    Each row is scaled to sum to 1.
    """
    sources = torch.cat([asked.sentence[:, None], asked.senses], dim=1)
    is_source = pad(asked.is_sense, (1, 0), value=True)
    totals = torch.full(is_source.shape, torch.inf)
    totals[is_source] = torch.cat([types.baseline(v)[:, 0] for v in sources[is_source].split(4096)])
    logits = _SHARPNESS * SCALE * ((sources @ answers[:, :, None])[:, :, 0] - totals)
    logits[:, 0] -= _SENTENCE_HANDICAP
    return logits.softmax(dim=1)
