"""Which labels of a fit are new ones, which the miner finds, and which model it finds them with."""

from collections.abc import Collection

from spacy.language import Language

from ...data.hierarchy import LabelTree
from ...data.labels import labels_of
from ...data.scheme import LabelSpec
from ...errors import C2FError, option
from ...model.encoder import Encoder
from ...model.terms.model import has_term_head
from ...pipeline.component import Component, find_all, find_last
from ...pipeline.miner import Miner
from ...pipeline.refine import Refiner
from ...training.model_choice import choose_encoder, default_type_model, encoder_to_fit
from ...training.request import FitInput, Request
from ...training.support import Support
from ...training.upstream import Upstream
from .homeless import homeless_labels, term_labels


def term_source(nlp: Language, miner: Miner | None, request: Request) -> str | None:
    """The type model whose term head this fit can use, or None if it must score tokens."""
    if asked := request.encoder or request.name_model:
        return str(asked) if has_term_head(str(asked)) else None
    pipes: list[Component | None] = [miner, find_last(nlp, Refiner)]
    sources = [pipe.own_encoder.source for pipe in pipes if pipe]
    memories = (pipe.memory for pipe in find_all(nlp, Component)[::-1] if pipe.memory)
    sources += [memory.reader.source for memory in memories if memory.reader]
    # A user who has chosen other models may have no way to download ours.
    source = next(filter(None, sources), default_type_model(nlp.meta["lang"]))
    return source if has_term_head(source) else None


def term_encoder(miner: Miner, request: Request, learned: Collection[str]) -> Encoder | None:
    """The encoder for the term head, or None if the fit must score tokens.

    A miner has one encoder, so it cannot change if other labels or listed classes need it.
    """
    if set(miner.labels) - set(learned) or any(finder.listed for finder in miner.finders):
        encoder = encoder_to_fit(miner, request.encoder)
        return encoder if has_term_head(encoder.source) else None
    source = term_source(miner.nlp, miner, request)
    return (
        choose_encoder(miner.nlp, [miner, *find_all(miner.nlp, Refiner)], source)
        if source
        else None
    )


def new_label_specs(nlp: Language, miner: Miner | None, data: FitInput) -> dict[str, LabelSpec]:
    """The labels for the miner: by the label file, by an earlier fit, or by their examples."""
    scheme, marked = data.scheme, labels_of(data.examples)
    specs = {label: spec for label, spec in scheme.labels.items() if spec.is_new}
    earlier, refiner = miner.term_labels if miner else {}, find_last(nlp, Refiner)
    splits = refiner.tree if refiner else LabelTree()
    named = {*marked, *scheme.labels, *(entry.label for entry in data.names.names)}
    if not nlp.pipe_names or not (named - specs.keys() or earlier):
        return specs
    upstream = Upstream(nlp, miner or refiner)
    parents = {p for spec in scheme.labels.values() for p in spec.parents or ()} | {
        *splits.children
    }
    coarse = upstream.declared_labels() | set(miner.labels if miner else ())
    unsaid = {
        label: spec
        for label in sorted(set(named) - specs.keys() - parents)
        if (spec := scheme.labels.get(label, LabelSpec())).parents is None and spec.outside is None
    }
    unknown = [
        label
        for label in unsaid
        if label not in {*coarse, *splits.parents}
        and not any(label.startswith(f"{prefix}-") for prefix in coarse)
    ]
    is_split = data.request.parent or data.request.exhaustive or data.request.spans_key
    is_split = is_split or (refiner and refiner.cfg["spans_key"])
    if unknown and not is_split and (source := term_source(nlp, miner, data.request)):
        support, taught = Support(upstream, data.drawn_examples()), refiner and refiner.taught
        # An earlier --parent holds for added names, also those that the pipeline misses.
        has_parent = data.request.add and taught and taught.options.parent
        shown = (
            term_labels(support, unknown)
            if has_parent
            else homeless_labels(support, unknown, source)
        )
        specs |= {label: unsaid[label] for label in shown}
    # Beside an unknown label, a mark of an earlier one may mean "none of these" in its split.
    again = [label for label in earlier if label in unsaid]
    is_answered = again or any(record.sampled for record in data.examples)
    # Any new label may correct an earlier one's mark. With nothing given and no split, `add` can
    # only mean the new labels.
    if data.request.add and (is_answered or specs or not (named or splits.parents)):
        specs = {label: scheme.labels.get(label, LabelSpec()) for label in earlier} | specs
    elif not data.request.parent and set(unknown) <= specs.keys():
        specs |= {label: unsaid[label] for label in again if label in marked}
    return dict(sorted(specs.items()))


def refuse_without_term_head(specs: dict[str, LabelSpec], data: FitInput, miner: Miner) -> None:
    """Refuse what scoring tokens cannot do: label inside entities, or add to an earlier fit."""
    remedy = "That needs the term head of the default English model"
    if inside := [label for label, spec in specs.items() if spec.parents != ()]:
        raise C2FError(
            f"{', '.join(inside)} would lie both inside and outside the pipeline's entities. "
            f"{remedy}. With this encoder, give it either `parents: []` or only its parents."
        )
    if data.request.overwrite_ents:
        raise C2FError(f"{option('overwrite_ents')} is not possible with this encoder. {remedy}.")
    if data.request.add and (again := sorted(specs.keys() & set(miner.labels))):
        raise C2FError(
            f"{option('add')} cannot extend {', '.join(again)}, which has `parents: []`. Pass all "
            f"of its examples without {option('add')}. The pipeline's other labels stay."
        )
