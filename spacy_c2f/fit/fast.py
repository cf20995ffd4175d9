"""The fast method of `refine`: new labels go to c2f_miner, and splits to c2f_refine."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from spacy.language import Language

from ..data.labels import labels_of
from ..data.scheme import LabelSpec
from ..errors import C2FError, option
from ..model.encoder import Encoder
from ..papers.muco.fitting import fit_new_labels, surviving_finders
from ..papers.muco.new_labels import NewLabelSettings
from ..pipeline.component import find_last
from ..pipeline.miner import Miner
from ..pipeline.name_search import NameSearch
from ..pipeline.refine import Refiner
from ..training.model_choice import named_recognizer, sharing_name_readers
from ..training.parents import tree_of
from ..training.request import FitInput
from ..training.summary import Summary
from ..training.upstream import Upstream
from .components import changing, ensure_miner, ensure_refiner, find_miner, update_miner
from .name_changes import merge_new_label_names
from .settings import check_settings
from .splits.fitting import SplitsFit
from .terms.fitting import TermsFit
from .terms.placing import new_label_specs, refuse_without_term_head, term_encoder


def fit_fast(nlp: Language, data: FitInput, settings: NewLabelSettings) -> Summary:
    with changing(nlp), sharing_name_readers(nlp):
        # Only a split can be told to share a recogniser's encoder.
        asked = None if named_recognizer(nlp, data.request.encoder) else data.request.encoder
        for_miner = replace(data, request=replace(data.request, encoder=asked))
        # The memory zone keeps the words of the user's texts out of the vocabulary.
        with nlp.memory_zone():
            new = new_label_specs(nlp, find_miner(nlp), for_miner)
        miner = ensure_miner(nlp) if new else find_miner(nlp)
        encoder = miner.available_encoder if miner else None
        splitting: FitInput | None = data
        if miner:
            labels = {*new, *miner.new_labels}
            miner.search = NameSearch(merge_new_label_names(miner.search.names, data.names, labels))
            splitting = _left_for_splits(data, new, miner)
        summary = Summary({}, [])
        if splitting:
            refiner = ensure_refiner(nlp)
            # Unlike the other settings, this one decides what the fit sees.
            if data.request.spans_key is not None:
                refiner.configure("spans_key", data.request.spans_key or None)
        with nlp.memory_zone():
            if miner and new:
                # Find the parents first, so that a bad one is reported before the miner's fit.
                tree = tree_of(SplitsFit(refiner, splitting).lineages() if splitting else {})
                # An example of a label below a new one is an example of that one too.
                roots = {label: root for root in new for label in (*tree.descendants(root), root)}
                encoder, summary, tagged = _fit_miner(miner, for_miner, new, roots, settings)
                if splitting:
                    splitting = _after_miner(splitting, set(tree.children), miner, tagged)
            if splitting:
                learned, split_summary = SplitsFit(refiner, splitting).run()
                summary = Summary(
                    summary.labels | split_summary.labels,
                    split_summary.notes + summary.notes,
                    split_summary.dropped,
                )
        if splitting:
            refiner.adopt(*learned)
        if miner and encoder:
            update_miner(miner, miner.finders, encoder)
        check_settings(nlp, data.request)
    return summary


def _fit_miner(
    miner: Miner,
    data: FitInput,
    new: dict[str, LabelSpec],
    roots: Mapping[str, str],
    settings: NewLabelSettings,
) -> tuple[Encoder, Summary, Mapping]:
    """Also returns the texts that the upstream components have tagged."""
    if encoder := term_encoder(miner, data.request, new):
        if data.request.add and (
            old := sorted(new.keys() & set(miner.labels) - miner.term_labels.keys())
        ):
            raise C2FError(
                f"{', '.join(old)} was saved without its examples' vectors, so {option('add')} "
                f"cannot extend it. Pass all its examples once more, without {option('add')}."
            )
        # Drop the classes that were mined only to help fit the labels now replaced.
        finders = [f for f in surviving_finders(miner, encoder, new) if f.gives or f.listed]
        terms, head, summary = TermsFit(miner, encoder, data, new, roots).run(miner.search)
        miner.adopt_terms(terms, head)
        update_miner(miner, finders, encoder)
        return encoder, summary, {}
    refuse_without_term_head(new, data, miner)
    fit = fit_new_labels(miner, data, roots, settings)
    miner.adopt_terms([], None)
    update_miner(miner, fit.finders, fit.encoder)
    return fit.encoder, fit.summary, fit.tagged


def _left_for_splits(data: FitInput, new: Collection[str], miner: Miner) -> FitInput | None:
    """The input without the `new` labels and the miner's names, or None if nothing is left."""
    ours = {*new, *miner.new_labels}
    names = replace(
        data.names, names=[entry for entry in data.names.names if entry.label not in ours]
    )
    if not new and names.names == data.names.names:
        return data
    upstream, refiner = Upstream(miner.nlp, miner), find_last(miner.nlp, Refiner)
    coarse = upstream.declared_labels() - (upstream.ruler_labels() & data.scheme.labels.keys())
    known, marked = {*coarse, *(refiner.labels if refiner else ())}, labels_of(data.examples)
    data.scheme.check_spellings(marked, {*known, *miner.labels})
    if taken := sorted(set(new) & known):
        raise C2FError(
            f"The pipeline already has the label {', '.join(taken)}, so it cannot be a new label. "
            "Give it another name."
        )
    specs = {label: spec for label, spec in data.scheme.labels.items() if label not in new}
    named = {*specs, *marked, *(entry.label for entry in names.names)}
    is_answer = data.request.add and refiner and not set(marked).isdisjoint(refiner.tree.children)
    if named <= {*coarse, *new, *miner.labels} and not is_answer:
        return None
    scheme = replace(data.scheme, labels=specs)
    return replace(data, scheme=scheme, new_labels=tuple(new), names=names)


def _after_miner(data: FitInput, parents: set[str], miner: Miner, tagged: Mapping) -> FitInput:
    """The input for the splits, once the miner is fitted.

    It reuses the `tagged` texts, unless one of the miner's labels is among the `parents`.
    """
    done = set(data.new_labels) - parents
    examples = [
        replace(record, entities=tuple(e for e in record.entities if e.label not in done))
        for record in data.examples
    ]
    return replace(data, examples=examples, tagged={} if parents & set(miner.labels) else tagged)
