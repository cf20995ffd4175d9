"""Finds the labels whose examples lie under no label of the pipeline, and so are no split."""

from collections import Counter
from collections.abc import Collection

from ...model.memory import IN_CONTEXT
from ...training.model_choice import load_name_reader
from ...training.support import Support
from ..splits.parent_types import parent_fits, typical_mentions

# A label is one of terms if this share of its examples have no capital and are no entity.
_MISSED_TERMS = 0.2
# A coarse label can hold a label if it has most of its examples, or this many of any.
_USUAL_VOTES = 3


def term_labels(support: Support, labels: Collection[str]) -> set[str]:
    """Those of the `labels` whose examples are often words in lower case, and no entity."""
    sizes, terms = Counter(support.labels), Counter[str]()
    for (index, (start, end, label)), found in zip(support.marks, support.found, strict=True):
        text = support.records[index].text[start:end]
        terms[label] += not found and text == text.lower()
    return {k for k in labels if k in sizes and terms[k] >= _MISSED_TERMS * sizes[k]}


def homeless_labels(support: Support, labels: Collection[str], type_model: str) -> set[str]:
    """Those of the `labels` that are terms, or names of a kind that no coarse label stands for.

    A recogniser misses or mislabels some names of any kind, so that alone makes no label new.
    """
    sizes, homeless = Counter(support.labels), term_labels(support, labels)
    votes = {label: support.votes(label) for label in sorted(sizes)}
    has_terms, pooled, spans = bool(homeless), sum(votes.values(), Counter[str]()), support.spans()
    for label in sorted(sizes.keys() & set(labels) - homeless):
        if not has_terms and max(votes[label].values(), default=0) == sizes[label]:
            continue
        usual = {k for k, n in votes[label].items() if 2 * n > sizes[label]}
        common = usual | {name for name in pooled if pooled[name] >= _USUAL_VOTES}
        coarse = sorted({*common, *votes[label]})
        reader = load_name_reader(type_model)
        own = [span for span, name in zip(spans, support.labels, strict=True) if name == label]
        fits = parent_fits(reader.read_mentions(own)[:, IN_CONTEXT], coarse, reader)
        named = parent_fits(typical_mentions(label, reader), coarse, reader)
        # A parent such as MISC has no fit, good or bad. It is kept unless the miner runs anyway.
        is_held = bool(usual - fits.keys()) or (votes[label].total() == sizes[label] and not fits)
        # A few stray votes make a parent only if the label's name fits it.
        best = max([-1, *named.values(), *(fits[name] for name in common & fits.keys())])
        if best < 0 and (has_terms or not is_held):
            homeless.add(label)
    return homeless
