"""What the wording of a label says, where it has no example to go by."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import torch
from torch.nn.functional import pad

from ...data.names import label_phrases
from ...model.label_head.evidence import Evidence, Mentions
from ...model.label_head.network import Verdict, consult
from ...model.name_reader import NameReader

_CATCH_ALLS = ("other", "others", "misc", "miscellaneous")
# Taken from the logit of a label such as `other_place`, which otherwise gets mentions that a
# narrower label fits.
_CATCH_ALL_COST = 1.0


class Wording(NamedTuple):
    phrases: torch.Tensor
    """(k, width): the vectors of the name's alternatives. `artist/author` has two."""
    is_catch_all: bool


def read_wording(label: str, parent: str, reader: NameReader) -> Wording:
    phrases = label_phrases(label, parent, reader.is_word)
    vectors = reader.types_for_head.place(reader.read_label(tuple(phrases)))
    return Wording(vectors, phrases[0].split()[0] in _CATCH_ALLS)


def consult_by_wording(
    evidence: Evidence, asked: Mentions, wordings: Mapping[int, Wording]
) -> Verdict:
    """The head's answers, where each alternative of a label with no example is asked about alone.

    The mean of "country", "city" and "state" would fit Paris worse than "place" does. `wordings`
    are by the label's column.
    """
    count, shown = len(evidence.names), set(evidence.targets.tolist())
    bare = {column: wording for column, wording in wordings.items() if column not in shown}
    phrases = [
        bare[column].phrases if column in bare else evidence.names[column, None]
        for column in range(count)
    ]
    sizes = torch.tensor([*map(len, phrases), 1])
    first_rows = pad(sizes.cumsum(0), (1, 0))
    spread = replace(evidence, names=torch.cat(phrases), targets=first_rows[evidence.targets])
    verdict = consult(spread, asked)
    costs = [_CATCH_ALL_COST * (c in bare and bare[c].is_catch_all) for c in range(count + 1)]

    def merged(logits: torch.Tensor) -> torch.Tensor:
        parts = logits.split(sizes.tolist(), dim=1)
        return torch.stack([part.logsumexp(dim=1) for part in parts], dim=1) - torch.tensor(costs)

    return verdict._replace(logits=merged(verdict.logits), first=merged(verdict.first))
