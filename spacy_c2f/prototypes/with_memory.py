"""The fit for a parent that has a memory: label its prototypes, then fit a mixture of them."""

import torch

from .bootstrapping import Task, assign_prototypes
from .correction import correct_assignment
from .evidence import Evidence
from .frequencies import match_shares
from .mixture import Mixture, fit_mixture
from .naming import score_names, trust_names
from .settings import FastSettings
from .whitening import fit_whitening


class MemoryFitter:
    """Holds what does not change when some examples are left out."""

    def __init__(self, evidence: Evidence, settings: FastSettings) -> None:
        self._evidence, self._settings = evidence, settings
        memory, examples = evidence.memory, evidence.examples
        self.whitening = fit_whitening(memory.vectors, memory.counts, settings.encoder_parts)
        self._points = self.whitening(torch.cat([memory.vectors, examples.vectors]))
        self._similarity = self._cosines = self._points @ self._points.T
        readings = torch.cat([memory.readings, examples.readings])
        if readings.shape[2]:
            read = fit_whitening(memory.readings, memory.counts, settings.reader_parts)(readings)
            self._similarity = self._cosines.lerp(read @ read.T, settings.reader_share)
        self._names = torch.zeros(len(readings), len(evidence.shares))
        if evidence.names:
            names = evidence.names.readings
            if evidence.exhaustive:
                # Where one of them must be chosen, only what sets the names apart matters.
                names = names - names.mean(dim=0)
            counts = torch.cat([memory.counts, torch.zeros(len(examples))])
            self._names = score_names(readings, counts, names, settings.name_parts)

    def fit(self, used: torch.Tensor) -> tuple[torch.Tensor, Mixture]:
        """The points and their mixture, from the examples that are `used` (examples,)."""
        evidence, settings = self._evidence, self._settings
        counts, members = evidence.memory.counts, evidence.members[used]
        rows = self._rows(used)
        names = self._names[rows]
        trust = trust_names(names[len(counts) :], members[:, :-1], settings.name_agreement)
        task = Task(
            similarity=self._similarity[rows][:, rows],
            counts=counts,
            members=members,
            name_logits=torch.nn.functional.pad(settings.name_weight * trust * names, (0, 1)),
            name_trust=float(trust.mean()) if evidence.names else 0.0,
            shares=torch.tensor([share or torch.nan for share in [*evidence.shares, None]]),
            exhaustive=evidence.exhaustive,
        )
        assigned = assign_prototypes(task, settings)
        if evidence.sampled is not None and (sampled := used & evidence.sampled).any():
            corrected = self._corrected(assigned, used & ~sampled, sampled)
            # The user's own shares still hold.
            assigned = match_shares(corrected.log(), counts, task.shares).softmax(dim=1)
        return self._points[rows], self._mixture(assigned, used)

    def _corrected(
        self, assigned: torch.Tensor, others: torch.Tensor, sampled: torch.Tensor
    ) -> torch.Tensor:
        evidence = self._evidence
        own = len(assigned) + sampled.nonzero().flatten()
        guessed = self._mixture(assigned, others)(self._cosines[own][:, self._rows(others)])
        errors = evidence.members[sampled].clamp(max=1) - guessed
        similarity = self._similarity[self._rows(sampled)][:, own]
        counts = evidence.examples.counts[sampled]
        return correct_assignment(assigned, errors, counts, similarity, self._settings)

    def _mixture(self, assigned: torch.Tensor, used: torch.Tensor) -> Mixture:
        counts, members = self._evidence.memory.counts, self._evidence.members[used]
        rows = self._rows(used)
        return fit_mixture(
            self._cosines[rows][:, rows],
            targets=torch.cat([assigned, members.clamp(max=1)]),
            importance=torch.cat([counts.sqrt() / counts.sqrt().mean(), members.sum(dim=1)]),
            ridge=self._settings.ridge,
            sharpness=self._settings.sharpness,
        )

    def _rows(self, used: torch.Tensor) -> torch.Tensor:
        """All the prototypes, and the examples that are `used`."""
        return torch.cat([torch.ones(len(self._evidence.memory), dtype=torch.bool), used])
