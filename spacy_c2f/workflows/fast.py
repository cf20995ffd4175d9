"""The fast method of `refine`: new labels go to c2f_miner, and splits to c2f_refine."""

from collections.abc import Mapping
from dataclasses import replace

from spacy.language import Language

from ..data.labels import labels_of
from ..errors import C2FError
from ..pipeline.component import find_last
from ..pipeline.miner import Miner
from ..pipeline.refine import Refiner
from ..training.muco.fitting import fit_new_labels
from ..training.muco.new_labels import NewLabelSettings
from ..training.parents import tree_of
from ..training.request import FitInput
from ..training.splits.fitting import SplitsFit
from ..training.summary import Summary
from ..training.upstream import Upstream
from .components import changing, ensure_miner, ensure_refiner, find_miner, update_miner


def fit_fast(nlp: Language, data: FitInput, settings: NewLabelSettings) -> Summary:
    new = tuple(label for label, spec in data.scheme.labels.items() if spec.parents == ())
    with changing(nlp):
        miner = ensure_miner(nlp) if new else find_miner(nlp)
        encoder = miner.available_encoder if miner else None
        splitting = _left_for_splits(data, new, miner) if miner and new else data
        summary = Summary({}, [])
        if data.names.names and not splitting:
            raise C2FError(
                f"{data.names.names[0].place}: known names are for labels under a coarse one, and "
                "this fit has none. Put the names in an entity ruler."
            )
        if splitting:
            refiner = ensure_refiner(nlp)
            # Unlike the other settings, this one decides what the fit sees.
            if data.request.spans_key is not None:
                refiner.configure("spans_key", data.request.spans_key or None)
        # The zone takes the words of the user's texts out of the vocabulary again.
        with nlp.memory_zone():
            if miner and new:
                # Parents are found first, so that a fault in them does not wait for the miner.
                tree = tree_of(SplitsFit(refiner, splitting).lineages() if splitting else {})
                # An example of a label below a new one is an example of that one too.
                roots = {label: root for root in new for label in tree.descendants(root)}
                fit = fit_new_labels(miner, data, roots | {root: root for root in new}, settings)
                encoder, summary = fit.encoder, fit.summary
                update_miner(miner, fit.finders, encoder)
                if splitting:
                    splitting = _after_miner(splitting, set(tree.children), miner, fit.tagged)
            if splitting:
                learned, own = SplitsFit(refiner, splitting).run()
                summary = Summary(
                    summary.labels | own.labels, own.notes + summary.notes, own.dropped
                )
        if splitting:
            refiner.adopt(*learned)
        if miner and encoder:
            update_miner(miner, miner.finders, encoder)
    return summary


def _left_for_splits(data: FitInput, new: tuple[str, ...], miner: Miner) -> FitInput | None:
    """The input without the `new` labels, or None if it has no other label to learn."""
    upstream, refiner = Upstream(miner.nlp, miner), find_last(miner.nlp, Refiner)
    coarse = upstream.declared_labels() - (upstream.ruler_labels() & data.scheme.labels.keys())
    known, marked = {*coarse, *(refiner.labels if refiner else ())}, labels_of(data.examples)
    data.scheme.check_spellings(marked, {*known, *miner.labels})
    if taken := sorted(set(new) & known):
        raise C2FError(
            f"The pipeline already has the label {', '.join(taken)}, so it cannot be a new label. "
            "Give it another name."
        )
    if data.request.add and (again := sorted(set(new) & set(miner.labels))):
        raise C2FError(
            f"--add cannot extend {', '.join(again)}, which has `parents: []`. Pass all of its "
            "examples without --add. The pipeline's other labels stay."
        )
    specs = {label: spec for label, spec in data.scheme.labels.items() if label not in new}
    named = {*specs, *marked, *(own.label for own in data.names.names)}
    if named <= {*coarse, *new, *miner.labels}:
        return None
    return replace(data, scheme=replace(data.scheme, labels=specs), new_labels=new)


def _after_miner(data: FitInput, parents: set[str], miner: Miner, tagged: Mapping) -> FitInput:
    """The miner's texts need no second pass, unless one of its labels is among the `parents`."""
    done = set(data.new_labels) - parents
    examples = [
        replace(record, entities=tuple(e for e in record.entities if e.label not in done))
        for record in data.examples
    ]
    return replace(data, examples=examples, tagged={} if parents & set(miner.labels) else tagged)
