"""L-TapNet with collapsed dependency transfer (Hou et al. 2020). Only the base set trains it."""

from collections.abc import Sequence
from itertools import repeat

import torch
from spacy.tokens import Doc
from torch.nn.functional import normalize, one_hot

from spacy_c2f.data.names import label_phrases
from spacy_c2f.model.tags import TagSet
from spacy_c2f.training.loop import take_steps

from ...c2fner.baselines import viterbi
from .network import RATE, Entities, Episode, Network, Tagger, bio_ids, episodes

_EPISODES, _NAME_SHARE, _REFERENCE_SHARE = 400, 0.5, 0.7


def emissions(tokens: torch.Tensor, means: torch.Tensor, references: torch.Tensor) -> torch.Tensor:
    """Log probabilities (n, tags) of `tokens` (n, d), from each tag's mean and reference (tags, d).

    The tokens are first projected onto the subspace in which each tag's mean lines up with its
    reference minus the mean of the other references.
    """
    others = (references.sum(dim=0) - references) / (len(references) - 1)
    errors = normalize(references - others, dim=1) - normalize(means, dim=1)
    projected = tokens - tokens @ torch.linalg.pinv(errors) @ errors
    return (projected @ means.lerp(references, _REFERENCE_SHARE).T).log_softmax(dim=1)


def unfold(collapsed: torch.Tensor, labels: int) -> torch.Tensor:
    """Expand the collapsed transitions (3, 5) to those between all BIO tags.

    The rows are from O, B and I. The columns are to O, the same label's B and I, and another
    label's B and I.
    """
    tags = torch.arange(1 + 2 * labels)
    kinds, owners = torch.where(tags > 0, 2 - tags % 2, 0), (tags + 1) // 2
    is_other = (owners[:, None] != owners) & (tags[:, None] > 0) & (tags > 0)
    return collapsed[kinds[:, None], kinds + 2 * is_other]


def crf_loss(scores: torch.Tensor, transitions: torch.Tensor, tags: torch.Tensor) -> torch.Tensor:
    """Minus the log probability of one sentence's `tags` (n,). It starts as if after O."""
    totals = transitions[0] + scores[0]
    for row in scores[1:]:
        totals = (totals[:, None] + transitions).logsumexp(dim=0) + row
    before = torch.nn.functional.pad(tags[:-1], (1, 0))
    return totals.logsumexp(dim=0) - (
        scores.gather(1, tags[:, None]).sum() + transitions[before, tags].sum()
    )


class TapNet(torch.nn.Module):
    def __init__(self, network: Network, ways: int) -> None:
        super().__init__()
        self._network, size = network, (1 + 2 * ways, network.width)
        self.references = torch.nn.Parameter(torch.nn.init.xavier_normal_(torch.empty(size)))
        self.collapsed = torch.nn.Parameter(torch.zeros(3, 5))
        self.scale = torch.nn.Parameter(torch.ones(()))

    def scores(self, episode: Episode) -> tuple[Sequence[torch.Tensor], torch.Tensor]:
        """Each query's emissions, and the transitions."""
        labels, support, queries = episode
        words = [label_phrases(label, "", lambda _: True)[0].split() for label in labels]
        phrases = [
            ["ordinary"],
            *([place, *label_words] for label_words in words for place in ("begin", "inner")),
        ]
        read = self._network([Doc(support[0].vocab, words=phrase) for phrase in phrases])
        name_vectors = torch.stack(
            [vectors.mean(dim=0) for vectors in read.split(list(map(len, phrases)))]
        )
        members = one_hot(bio_ids(support, labels), len(name_vectors)).float()
        means = members.T @ self._network(support) / members.sum(dim=0).clamp(min=1)[:, None]
        references = self.references[: len(name_vectors)].lerp(name_vectors, _NAME_SHARE)
        found = self.scale * emissions(self._network(queries), means, references)
        return found.split([len(doc) for doc in queries]), unfold(self.collapsed, len(labels))


def tapnet(network: Network, base: Sequence[Doc], labels: Sequence[str], shots: int) -> Tagger:
    model = TapNet(network, len(labels))

    def backward(episode: Episode) -> float:
        found, moves = model.scores(episode)
        tags = (bio_ids([doc], episode.labels) for doc in episode.queries)
        loss = torch.stack(list(map(crf_loss, found, repeat(moves), tags))).mean()
        loss.backward()
        return loss.item()

    @torch.no_grad()
    def tag(support: Sequence[Doc], test: Sequence[Doc]) -> list[Entities]:
        found, moves = model.scores(Episode(list(labels), list(support), list(test)))
        tags, paths = (
            TagSet(TagSet.bio(labels).tags, False),
            (viterbi(scores.numpy(), moves.numpy()) for scores in found),
        )
        return [tags.decode(torch.eye(len(moves))[path].numpy()) for path in paths]

    optimizer, drawn = (
        network.optimizer(list(model.parameters())),
        episodes(base, len(labels), shots),
    )
    take_steps("L-TapNet", _EPISODES, drawn, backward, optimizer, repeat(RATE))
    return tag
