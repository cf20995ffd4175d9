"""The fast method of `refine`: new labels go to c2f_miner, and splits to c2f_refine."""

from collections.abc import Mapping
from dataclasses import replace

from spacy.language import Language

from ..data.hierarchy import Lineage, descendants
from ..errors import C2FError
from ..pipeline.miner import Miner
from ..training.muco.fitting import fit_new_labels
from ..training.muco.new_labels import NewLabelSettings
from ..training.splits.fitting import FitRequest
from ..training.summary import Summary
from ..training.upstream import Upstream
from .components import changing, ensure_miner, ensure_refiner, find_miner, find_refiner, settle


def fit_fast(nlp: Language, request: FitRequest, settings: NewLabelSettings) -> Summary:
    new = tuple(label for label, spec in request.scheme.labels.items() if spec.parents == ())
    with changing(nlp):
        miner = ensure_miner(nlp) if new else find_miner(nlp)
        encoder = miner.encoder if miner else None
        splitting = _splitting(nlp, request, new, miner) if miner and new else request
        summary, lineages = Summary({}, []), {}
        if splitting:
            refiner = ensure_refiner(nlp)
        # The zone takes the words of the user's texts out of the vocabulary again.
        with nlp.memory_zone():
            if miner and new:
                # A fault in the splits must not wait for the miner's minutes.
                lineages = refiner.plan(nlp, splitting) if splitting else {}
                roots = _roots(new, lineages)
                fit = fit_new_labels(miner, request, roots, settings)
                encoder, summary = fit.encoder, fit.summary
                miner.adopt(fit.finders)
                settle(miner, encoder)
                if splitting:
                    splitting = _after_miner(splitting, new, lineages, miner, fit.tagged)
            if splitting:
                learned, own = refiner.learn(nlp, splitting)
                summary = Summary(summary.labels | own.labels, summary.notes + own.notes)
        if splitting:
            refiner.adopt(learned)
        if miner and encoder:
            miner.adopt(miner.finders)
            settle(miner, encoder)
    return summary


def _splitting(
    nlp: Language, request: FitRequest, new: tuple[str, ...], miner: Miner
) -> FitRequest | None:
    """What is left of the request for c2f_refine, if anything."""
    coarse = Upstream(nlp, miner.name).declared_labels()
    refiner = find_refiner(nlp)
    if taken := sorted(set(new) & {*coarse, *(refiner.labels if refiner else ())}):
        raise C2FError(
            f"The pipeline already has the label {', '.join(taken)}, so it cannot be a new label. "
            "Give it another name."
        )
    specs = {label: spec for label, spec in request.scheme.labels.items() if label not in new}
    named = {*specs, *(entity.label for record in request.examples for entity in record.entities)}
    if named <= {*coarse, *new, *miner.labels}:
        return None
    return replace(request, scheme=replace(request.scheme, labels=specs), new_labels=new)


def _roots(new: tuple[str, ...], lineages: Mapping[str, Lineage]) -> dict[str, str]:
    """An example of a label below a new one is an example of that one too."""
    parents = {parent for lineage in lineages.values() for parent in lineage.parents}
    children = {p: [c for c in lineages if p in lineages[c].parents] for p in parents}
    below = {label: root for root in new for label in descendants(root, children)}
    return below | {root: root for root in new}


def _after_miner(
    request: FitRequest,
    new: tuple[str, ...],
    lineages: Mapping[str, Lineage],
    miner: Miner,
    tagged: Mapping,
) -> FitRequest:
    """The miner's texts need no second reading, unless the splits need its entities in them."""
    parents = {parent for lineage in lineages.values() for parent in lineage.parents}
    done = set(new) - parents
    examples = [
        replace(record, entities=tuple(e for e in record.entities if e.label not in done))
        for record in request.examples
    ]
    return replace(request, examples=examples, tagged={} if parents & set(miner.labels) else tagged)
