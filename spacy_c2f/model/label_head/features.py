"""The head's inputs. All are similarities and counts, so that one head serves any type model."""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch.nn.functional import normalize, pad

from ..types import SCALE
from .evidence import Evidence, Mentions

PAIR, LABEL, MENTION, ROLE = 20, 88, 4, 7
"""How many features each tensor of `Features` has."""
_TINY = 1e-6
# Scores this close are equal, so that rounding cannot rank a mention below itself.
_TIE = 1e-4
# Counts of examples are capped at this, since the head rarely saw more in training.
_MANY = 200


class Features(NamedTuple):
    """The n rows are the mentions to label, those of `usual_rows`, the text's, then the examples.

    An example's row is what it would get if it were not among the examples.
    """

    pairs: torch.Tensor
    """(n, c + 1, PAIR): how a mention compares with a label."""
    labels: torch.Tensor
    """(c + 1, LABEL)"""
    mentions: torch.Tensor
    """(n, MENTION)"""
    by_neighbours: torch.Tensor
    """(n, c): how like the words beside a mention are to those beside the label's examples."""
    role: torch.Tensor
    """(ROLE,): how well those words, and how well the types, tell the examples' labels apart."""
    to_text: torch.Tensor
    """(asked, text): cosines."""
    spread: torch.Tensor
    """(asked, examples): weights that carry values from the examples to similar mentions."""
    usual_counts: torch.Tensor
    text_counts: torch.Tensor
    members: torch.Tensor
    sampled: torch.Tensor
    exhaustive: bool


def describe(evidence: Evidence, asked: Mentions) -> Features:
    examples, text = evidence.examples, evidence.text
    rows, counts = evidence.usual_rows().unique(return_counts=True)
    usual = replace(evidence.reference(rows), counts=counts.float())
    all_mentions, members = Mentions.join([asked, usual, text, examples]), evidence.members
    compared, first_example = _Comparison(evidence, all_mentions), len(all_mentions) - len(examples)
    unlabelled = slice(len(asked), first_example)
    pairs = compared.pairs(all_mentions.vectors[unlabelled])
    # Where a label's own examples rank among unlabelled mentions shows how common the label is.
    scores = pairs[:, :, [0, 2]].flatten(1)
    groups = scores[unlabelled].split([len(usual), len(text)])
    ranks = [
        rank(scores, *group) for group in zip(groups, (usual.counts, text.counts), strict=True)
    ]
    pairs = torch.cat([*(ranking.view(len(pairs), -1, 2) for ranking in ranks), pairs], dim=2)
    by_neighbours = compared.to_centres(all_mentions.neighbours)[:, :-1]
    return Features(
        pairs,
        _label_features(
            evidence, pairs[first_example:], pairs[unlabelled], all_mentions.counts[unlabelled]
        ),
        _mention_features(evidence, all_mentions),
        by_neighbours,
        _role_features(
            members[:, :-1], by_neighbours[first_example:], scores[first_example:, :-2:2]
        ),
        asked.vectors @ text.vectors.T,
        compared.regression(_kernel(compared.cosines), 1.0)[: len(asked)],
        usual.counts,
        text.counts,
        members,
        evidence.sampled,
        evidence.exhaustive,
    )


def rank(scores: torch.Tensor, others: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
    """The log of the share of `others` (m, k), by `counts`, above each of `scores` (n, k)."""
    ordered, order = (-others.T).contiguous().sort(dim=1)
    above = pad(counts[order].cumsum(dim=1), (1, 0))
    places = torch.searchsorted(ordered, (-scores.T - _TIE).contiguous())
    return ((above.gather(1, places).T + 1) / (counts.sum() + 1)).log()


def _kernel(cosines: torch.Tensor) -> torch.Tensor:
    return (4 * (cosines - 1)).exp()


def _whitened(vectors: torch.Tensor, unlabelled: torch.Tensor) -> torch.Tensor:
    """Unit vectors, centred and whitened by the mean and covariance of the `unlabelled` ones."""
    mean = unlabelled.mean(dim=0)
    covariance = (unlabelled - mean).T @ (unlabelled - mean) / len(unlabelled)
    root = torch.linalg.cholesky(covariance + 0.005 * torch.eye(len(mean)))
    return normalize(torch.linalg.solve_triangular(root, (vectors - mean).T, upper=False).T, dim=1)


class _Comparison:
    """Compares mentions with each label's name and examples. The last mentions are the examples."""

    def __init__(self, evidence: Evidence, mentions: Mentions) -> None:
        self._evidence, self._mentions, self._members = evidence, mentions, evidence.members
        self._first = len(mentions) - len(evidence.examples)
        self._names = pad(evidence.names, (0, 0, 0, 1))
        self._own = pad(self._members.clamp(max=1), (0, 0, self._first, 0))
        self._sizes = self._members.sum(dim=0) - self._own
        self.cosines = mentions.vectors @ evidence.examples.vectors.T

    def pairs(self, unlabelled: torch.Tensor) -> torch.Tensor:
        types, mentions, label_names = self._evidence.types, self._mentions, self._names
        # The narrow types say most, so they get more weight than their probability.
        profiles = normalize(mentions.types.sqrt() * (-types.log_shares / 4).exp(), dim=1)
        overlaps = profiles @ profiles[self._first :].T
        is_named, has_examples = label_names.any(dim=1), self._sizes > 0
        both = _whitened(torch.cat([mentions.vectors, label_names]), unlabelled)
        whitened, whitened_labels = both.split([len(mentions), len(label_names)])
        by_name = [
            (mentions.vectors @ label_names.T - mentions.baseline),
            (mentions.types @ types.nearest(label_names).T + 1e-5).log() / SCALE,
        ]
        by_examples = [
            self.to_centres(mentions.vectors),
            self.to_centres(whitened),
            self._closeness(self.cosines, 8.0),
            self._closeness(self.cosines, 40.0),
            self.to_centres(profiles),
            self._closeness(overlaps, 10.0),
            self._shared_types(),
            self.regression(_kernel(self.cosines), 0.3) @ self._own[self._first :],
            self.regression(self.cosines + 0.5, 0.5) @ self._own[self._first :],
        ]
        return torch.stack(
            [
                self.to_centres(mentions.vectors, 2 * label_names),
                self.to_centres(mentions.vectors, 8 * label_names),
                self.to_centres(whitened, 2 * whitened_labels * is_named[:, None]),
                *(feature * is_named for feature in by_name),
                *(feature * has_examples for feature in by_examples),
                has_examples.float(),
                self._sizes.clamp(max=_MANY).log1p(),
            ],
            dim=2,
        )

    def to_centres(self, vectors: torch.Tensor, added: torch.Tensor | float = 0.0) -> torch.Tensor:
        """Cosines with the sum of each label's examples and its row of `added`."""
        sums = self._members.T @ vectors[self._first :] + added
        self_products = self._own * vectors.square().sum(dim=1, keepdim=True)
        dots = vectors @ sums.T - self_products
        squares = sums.square().sum(dim=1) - 2 * dots * self._own - self_products
        return dots / squares.clamp(min=1e-2).sqrt()

    def _closeness(self, cosines: torch.Tensor, focus: float) -> torch.Tensor:
        """A mean over each label's examples, in which the nearest count more as `focus` rises."""
        weights = (focus * (cosines - 1)).exp()
        weights[self._first :].fill_diagonal_(0)
        means = weights @ self._members / self._sizes.clamp(min=1)
        return (1 + means.clamp(min=1e-30).log() / focus).clamp(min=-0.2)

    def _shared_types(self) -> torch.Tensor:
        """The log probability of the types that a label's examples have in common."""
        types, examples, members = self._evidence.types, self._evidence.examples, self._members
        sums, targets = members.T @ examples.vectors, self._evidence.targets
        sizes = members.sum(dim=0)[:, None]

        def shared(sums: torch.Tensor, sizes: torch.Tensor) -> torch.Tensor:
            logits = SCALE * sums / sizes.clamp(min=1) @ types.vectors.T
            return (logits * sizes.clamp(1, 2) + types.log_shares).softmax(dim=1)

        found = self._mentions.types @ shared(sums, sizes).T
        without = shared(sums[targets] - examples.vectors, sizes[targets] - 1)
        rows = self._first + torch.arange(len(examples))
        found[rows, targets] = (examples.types * without).sum(dim=1)
        return (found + 1e-5).log() / SCALE

    def regression(self, kernel: torch.Tensor, ridge: float) -> torch.Tensor:
        """Ridge regression as weights (n, examples), from a `kernel` of that shape."""
        penalty = torch.diag(ridge / self._evidence.examples.counts)
        inverse = torch.linalg.inv(kernel[self._first :] + penalty)
        left_out = torch.eye(len(inverse)) - inverse / inverse.diagonal()[:, None]
        return torch.cat([kernel[: self._first] @ inverse, left_out])


def _label_features(
    evidence: Evidence, examples: torch.Tensor, unlabelled: torch.Tensor, counts: torch.Tensor
) -> torch.Tensor:
    """`examples` and `unlabelled` are pair features. `counts` weights the `unlabelled` rows."""
    types, members, label_names = (
        evidence.types,
        evidence.members,
        pad(evidence.names, (0, 0, 0, 1)),
    )
    sizes, weights = members.sum(dim=0), normalize(members, p=1, dim=0)
    examples, unlabelled = examples[:, :, :-2], unlabelled[:, :, :-2]
    example_mean = torch.einsum("ec,ecf->cf", weights, examples)
    variance = torch.einsum("ec,ecf->cf", weights, (examples - example_mean).square())
    mean = torch.einsum("n,ncf->cf", counts / counts.sum(), unlabelled)
    best = unlabelled.topk(min(5, len(unlabelled)), dim=0).values.mean(dim=0)
    sums = members.T @ evidence.examples.vectors
    centres, blends = normalize(sums, dim=1), normalize(sums + 2 * label_names, dim=1)
    is_named, is_none = (
        label_names.any(dim=1),
        torch.arange(len(label_names)) == len(label_names) - 1,
    )
    is_bare = ~evidence.examples.neighbours.any(dim=1)
    sampled = evidence.sampled.float() @ members
    single = [
        is_none.float(),
        is_named.float(),
        sizes.clamp(max=_MANY).log1p(),
        1 / (1 + sizes),
        is_bare.float() @ weights,
        (sampled + 0.5).log() - (sampled + 0.5).mean().log(),
        sampled.sum().clamp(max=_MANY).log1p().expand(len(label_names)),
        torch.tensor(len(evidence.names)).log().expand(len(label_names)),
        torch.tensor(float(evidence.is_text_fair)).expand(len(label_names)),
        (label_names @ types.vectors.T).amax(dim=1),
        types.nearest(label_names) @ types.log_shares * is_named,
        types.nearest(centres) @ types.log_shares * (sizes > 0),
        label_names @ evidence.parent,
        label_names @ evidence.other,
        (label_names * centres).sum(dim=1),
        (blends @ blends[:-1].T).fill_diagonal_(0).amax(dim=1),
    ]
    return torch.cat([torch.stack(single, dim=1), example_mean, variance.sqrt(), mean, best], dim=1)


def _mention_features(evidence: Evidence, mentions: Mentions) -> torch.Tensor:
    types, baseline = evidence.types, mentions.baseline[:, 0]
    labelled = normalize(evidence.members[:, :-1], p=1, dim=0).T @ evidence.examples.types
    named = types.judge(evidence.names)[0] * evidence.names.any(dim=1, keepdim=True)
    unclaimed = (-SCALE * torch.cat([labelled, named]).amax(dim=0)).exp()
    features = [
        baseline,
        mentions.vectors @ evidence.parent - baseline,
        mentions.types @ types.log_shares,
        (mentions.types @ unclaimed + 1e-4).log(),
    ]
    return torch.stack(features, dim=1)


def _role_features(
    members: torch.Tensor, by_neighbours: torch.Tensor, by_type: torch.Tensor
) -> torch.Tensor:
    """`Features.role`. It is measured only on the labels that have more than one example."""
    usable = members.clamp(max=1) * (members.sum(dim=0) > 1)
    size, labels = usable.sum(), members.shape[1]
    skills = [
        ((sharpness * scores).log_softmax(dim=1) * usable).sum() / (size + 2)
        + size / (size + 2) * torch.tensor(labels).log()
        for scores in (by_neighbours, by_type)
        for sharpness in (3.0, 10.0)
    ]
    mean_similarity = (by_neighbours * usable).sum() / (size + _TINY)
    return torch.stack(
        [*skills, mean_similarity, size.clamp(max=_MANY).log1p(), torch.tensor(labels).log()]
    )
