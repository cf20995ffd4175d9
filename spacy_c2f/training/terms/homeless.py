"""Finds the labels whose examples lie under no label of the pipeline, and so are no split."""

from collections import Counter
from collections.abc import Collection

from ...prototypes.memory import IN_CONTEXT
from ..model_choice import load_name_reader
from ..splits.parent_types import parent_fits, typical_mentions
from ..support import Support

# The share of a label's examples that the pipeline must miss: of those with no capital, or of all.
# A recogniser misses some names of any label, and that is no reason to read every sentence.
_MISSED_TERMS, _MISSED_ANY = 0.2, 0.5


def homeless_labels(support: Support, labels: Collection[str], type_model: str) -> set[str]:
    """Those of the `labels` that the pipeline often misses, or calls what they are not.

    Beside one that it misses, a label under a parent such as MISC, which says nothing, counts too.
    """
    sizes, missed = Counter(support.labels), _often_missed(support, labels)
    doubtful = [
        label
        for label in sorted(sizes.keys() & set(labels) - missed)
        if missed or max(support.votes(label).values(), default=0) < sizes[label]
    ]
    if not doubtful:
        return missed
    reader, spans, misplaced = load_name_reader(type_model), support.spans(), set()
    for label in doubtful:
        own = [span for span, name in zip(spans, support.labels, strict=True) if name == label]
        parents, mentions = sorted(support.votes(label)), reader.read_mentions(own)[:, IN_CONTEXT]
        fits = parent_fits(mentions, parents, reader)
        named = parent_fits(typical_mentions(label, reader), parents, reader)
        if max([-1, *fits.values(), *named.values()]) < 0 and (missed or len(fits) == len(parents)):
            misplaced.add(label)
    return missed | misplaced


def _often_missed(support: Support, labels: Collection[str]) -> set[str]:
    sizes, terms, missed = Counter(support.labels), Counter[str](), Counter[str]()
    for (index, (start, end, label)), found in zip(support.marks, support.found, strict=True):
        text = support.records[index].text
        if not found and label in labels:
            is_term = text[start:end] == text[start:end].lower()
            terms[label] += is_term
            # With no sentence around it, any name is often missed.
            missed[label] += text.strip() != text[start:end] or not support.votes(label)
    return {
        label
        for label in missed
        if terms[label] >= _MISSED_TERMS * sizes[label]
        or missed[label] > _MISSED_ANY * sizes[label]
    }
