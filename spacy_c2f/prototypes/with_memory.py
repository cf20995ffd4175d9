"""The fit for a parent that has a memory: label its prototypes, then fit a mixture of them."""

from dataclasses import replace

import torch

from .bootstrapping import Task, assign_prototypes
from .evidence import Evidence
from .frequencies import correct_shares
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
        rows = torch.cat([torch.ones(len(counts), dtype=torch.bool), used])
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
        if evidence.drawn is not None and evidence.drawn.any():
            estimated = counts / counts.sum() @ assigned
            corrected = correct_shares(estimated, evidence.drawn, settings.drawn_prior)
            if evidence.exhaustive:
                corrected[-1] = torch.nan
            shares = torch.where(task.shares.isnan(), corrected, task.shares)
            assigned = assign_prototypes(replace(task, shares=shares), settings)
        mixture = fit_mixture(
            self._cosines[rows][:, rows],
            targets=torch.cat([assigned, members.clamp(max=1)]),
            importance=torch.cat([counts.sqrt() / counts.sqrt().mean(), members.sum(dim=1)]),
            ridge=settings.ridge,
            sharpness=settings.sharpness,
        )
        return self._points[rows], mixture
