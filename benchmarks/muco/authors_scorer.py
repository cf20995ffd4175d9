"""The metric in the MUCO authors' code, which scores much higher than exact spans do."""

from collections.abc import Collection, Sequence

from sklearn.metrics import f1_score
from spacy.tokens import Doc

# Their model also tags [CLS], [SEP] and a word's later wordpieces, each as a class of its own.
_FREE_CLASSES = 3


def authors_f1(found: Sequence[Doc], marked: Sequence[Doc], labels: Collection[str]) -> float:
    """Macro F1 over O, the B and I tags of the few-shot `labels`, and three classes for free.

    A token that is marked with a base label is left out, and an answer with one counts as O.
    """
    pairs = [
        [
            f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type_ in labels else "O"
            for token in tokens
        ]
        for docs in zip(marked, found, strict=True)
        for tokens in zip(*docs, strict=True)
        if not tokens[0].ent_type_ or tokens[0].ent_type_ in labels
    ]
    scores = f1_score(*zip(*pairs, strict=True), average=None)
    return float(scores.sum() + _FREE_CLASSES) / (len(scores) + _FREE_CLASSES)
