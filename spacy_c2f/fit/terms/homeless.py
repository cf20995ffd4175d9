"""Finds the labels whose examples fit no label of the pipeline, which makes them new labels."""

from collections import Counter
from collections.abc import Collection

from ...model.memory import IN_CONTEXT
from ...training.model_choice import load_name_reader
from ...training.support import Support
from ..splits.parent_types import parent_fits, typical_mentions

# A label is for terms, not names, if this share of its examples are lower case and no entity.
_MISSED_TERMS = 0.2
# A possible parent has most of the label's examples, or this many examples of all labels together.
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
        common = usual | {other for other in pooled if pooled[other] >= _USUAL_VOTES}
        coarse = sorted({*common, *votes[label]})
        reader = load_name_reader(type_model)
        mentions = [
            span for span, other in zip(spans, support.labels, strict=True) if other == label
        ]
        fits = parent_fits(reader.read_mentions(mentions)[:, IN_CONTEXT], coarse, reader)
        named = parent_fits(typical_mentions(label, reader), coarse, reader)
        # The type model cannot judge a parent such as MISC. Keep it unless the miner runs anyway.
        is_held = bool(usual - fits.keys()) or (votes[label].total() == sizes[label] and not fits)
        # A few stray votes make a parent only if the label's name fits it.
        best = max([-1, *named.values(), *(fits[other] for other in common & fits.keys())])
        if best < 0 and (has_terms or not is_held):
            homeless.add(label)
    return homeless
