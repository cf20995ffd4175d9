"""The label head's network. It makes two passes, each of which is called a look.

The first look guesses a label for every unlabelled mention, and for every example as if it were
left out. The second is told what came of that: how common each label seems, how much of the parent
the labels cover, and where the guesses for the examples were wrong.
"""

from functools import cache, partial
from typing import NamedTuple

import safetensors.torch
import torch
from torch import nn
from torch.nn.functional import normalize, pad, silu, softplus

from ..type_model import SHIPPED
from .evidence import Evidence, Mentions
from .features import LABEL, MENTION, PAIR, ROLE, Features, describe, rank

WEIGHTS = SHIPPED / "labels-v1" / "head.safetensors"
_WIDTH = 48
_LEARNED_PAIR, _LEARNED_LABEL = 6, 15
_RULED_OUT = -1e4


class Verdict(NamedTuple):
    logits: torch.Tensor
    """(asked, c + 1)"""
    first: torch.Tensor
    """The same from the first look."""
    neighbour_weight: torch.Tensor
    """(): how much the words beside a mention counted."""


class Standard(nn.Module):
    """Brings each feature to mean 0 and spread 1, as measured before training."""

    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return (features - self.mean) / self.spread


class Look(nn.Module):
    """Scores a pair by a sum of its features, with weights that depend on the label.

    Two small layers add to that, and the second also sees the mention's best other labels.
    """

    def __init__(self, pair: int, label: int) -> None:
        super().__init__()
        self.label = nn.Linear(label, _WIDTH)
        self.among = nn.Linear(3 * _WIDTH + ROLE, _WIDTH)
        self.settings = nn.Linear(_WIDTH, pair + _WIDTH + 1)
        self.pair = nn.Linear(pair + MENTION, _WIDTH)
        self.hidden, self.rivals = nn.Linear(_WIDTH, _WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)
        self.score = nn.Linear(_WIDTH, 1)

    def forward(
        self, pairs: torch.Tensor, labels: torch.Tensor, mentions: torch.Tensor, role: torch.Tensor
    ) -> torch.Tensor:
        label_states = silu(self.label(labels))
        shared = torch.cat([label_states[:-1].mean(dim=0), label_states[-1], role]).expand(
            len(label_states), -1
        )
        label_states = label_states + silu(self.among(torch.cat([label_states, shared], dim=1)))
        weights, shift, bias = self.settings(label_states).split([pairs.shape[2], _WIDTH, 1], dim=1)
        linear = (pairs * weights).sum(dim=2) + bias.T
        both = torch.cat([pairs, mentions[:, None].expand(-1, len(label_states), -1)], dim=2)
        hidden = silu(self.pair(both) + shift)
        best = torch.einsum("nc,ncw->nw", linear[:, :-1].softmax(dim=1), hidden[:, :-1])
        rivals = self.rivals(torch.cat([best, hidden[:, :-1].amax(dim=1)], dim=1))
        logits = linear + self.score(silu(self.hidden(hidden) + rivals[:, None]))[:, :, 0]
        # "None of these" is scored against the labels together, whatever their scale.
        return torch.cat([logits[:, :-1].log_softmax(dim=1), logits[:, -1:]], dim=1)


class LabelHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        sizes = {"pairs": PAIR, "labels": LABEL, "mentions": MENTION, "role": ROLE}
        self.standards = nn.ModuleDict({name: Standard(size) for name, size in sizes.items()})
        self.first = Look(PAIR, LABEL)
        self.second = Look(PAIR + _LEARNED_PAIR, LABEL + _LEARNED_LABEL)
        self.role = nn.Sequential(nn.Linear(ROLE, 16), nn.SiLU(), nn.Linear(16, 1))

    def forward(self, features: Features) -> Verdict:
        pairs, labels, mentions, role = (
            standard(getattr(features, name)) for name, standard in self.standards.items()
        )
        weight = 5 * softplus(self.role(role)[0])
        asked, others = slice(len(features.spread)), slice(len(features.spread), None)

        def look(
            network: nn.Module, pairs: torch.Tensor, labels: torch.Tensor, rows: slice
        ) -> torch.Tensor:
            among, none = network(pairs, labels, mentions[rows], role).split(len(labels) - 1, dim=1)
            among = (among + weight * features.by_neighbours[rows]).log_softmax(dim=1)
            return torch.cat([among, none + _RULED_OUT * features.exhaustive], dim=1)

        first = look(self.first, pairs[asked], labels, asked)
        with torch.no_grad():
            guesses = look(self.first, pairs[others], labels, others).softmax(dim=1)
            of_pairs, of_labels = _lessons(features, first.softmax(dim=1), guesses)
        pairs, labels = torch.cat([pairs[asked], of_pairs], 2), torch.cat([labels, of_labels], 1)
        return Verdict(look(self.second, pairs, labels, asked), first, weight)


def consult(evidence: Evidence, asked: Mentions) -> Verdict:
    """The shipped head's answers for the `asked` mentions."""
    return _shipped_head()(describe(evidence, asked))


@cache
def _shipped_head() -> LabelHead:
    with torch.device("meta"):
        head = LabelHead()
    head.load_state_dict(safetensors.torch.load_file(WEIGHTS), assign=True)
    return head.requires_grad_(False)


def _lessons(
    features: Features, asked: torch.Tensor, guesses: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    """Extra features of the pairs (asked, c + 1) and labels, from the first look's answers."""
    members, counts = features.members, features.text_counts
    usual, text, examples = guesses.split([len(features.usual_counts), len(counts), len(members)])
    log_odds = partial(torch.logit, eps=1e-6)
    ranks = [
        rank(log_odds(examples), log_odds(usual), features.usual_counts),
        rank(log_odds(examples), log_odds(text), counts),
    ]
    usual, in_text = usual * features.usual_counts[:, None], text * counts[:, None]
    errors, total = members.clamp(max=1) - examples, counts.sum()
    near = (10 * (features.to_text - 1)).exp()
    pairs = [
        (asked + 1e-3).log() / 3 + 1,
        4 * features.to_text @ in_text / (in_text.sum(dim=0) + 1),
        ((near @ in_text + 0.01 * asked) / (near @ counts + 0.01)[:, None] + 0.01).log() / 2 + 1,
        rank(log_odds(asked), log_odds(text), counts) / 2,
        5 * features.spread @ errors,
        5 * features.spread @ (errors * features.sampled[:, None]),
    ]
    weights, sampled = normalize(members, p=1, dim=0), features.sampled.float()
    trust = total / (total + 30)
    labels = [
        total.clamp(max=400).log1p().expand(members.shape[1]) / 3,
        *_shares(usual),
        *(trust * feature for feature in _shares(in_text)),
        *((weights * ranking).sum(dim=0) / 2 for ranking in ranks),
        (weights * ranks[1].exp()).sum(dim=0) * trust,
        (weights * examples).sum(dim=0),
        (weights * (examples + 0.01).log()).sum(dim=0) / 2,
        weights.T @ examples[:, -1],
        (examples * (members == 0)).sum(dim=0) / (members.sum(dim=0) + 1),
        ((sampled @ members + 1) / (sampled @ examples + 1)).log(),
    ]
    return torch.stack(pairs, dim=2), torch.stack(labels, dim=1)


def _shares(guesses: torch.Tensor) -> list[torch.Tensor]:
    """For each column of `guesses` (n, c + 1): its log-scaled share, share and mean confidence."""
    sums = guesses.sum(dim=0)
    shares = (sums + 0.1) / (sums + 0.1).sum()
    among = pad(len(sums) * shares[:-1] / shares[:-1].sum(), (0, 1), value=1.0)
    sureness = (guesses * normalize(guesses, p=1, dim=1)).sum(dim=0) / (sums + 0.5)
    return [
        (among.log() + shares.logit() * (torch.arange(len(sums)) == len(sums) - 1)),
        shares,
        sureness,
    ]
