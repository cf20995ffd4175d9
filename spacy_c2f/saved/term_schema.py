"""Every file, JSON key and tensor name that c2f_miner saves for the labels of its term head."""

from collections.abc import Sequence

import torch

from ..model.terms.finder import NewLabel, TermFinder
from ..model.terms.fitting import Lessons, Marks
from ..model.terms.model import NOTICE, TermModel
from ..model.terms.scorer import Likeness, TermScorer
from ..model.terms.spans import Terms
from .schema import Files, Tensors, named, pack, unpack

# Each list is in the order of its class's constructor.
_TERMS = ("vectors", "baselines", "words", "traits", "sizes", "capitals", "keys")
_LIKENESS = ("directions", "words", "centre", "levels", "habits", "own_keys")
_SCORER = ("corrections", "keys", "evidence")
_MARKS = ("targets", "sampled", "places")
_RIVALS = ("owners", "shifts")
_LESSONS = ("names", "own_keys", "centre")


def dump_terms(finders: Sequence[TermFinder], head: TermModel | None) -> Files:
    if head is None:
        return {}
    about = [
        {
            "columns": finder.columns,
            "labels": {
                label: {"parents": placed.parents, "found_by": placed.found_by}
                | ({"listed": True} if placed.listed else {})
                for label, placed in finder.labels.items()
            },
            "weights": {key: weights.tolist() for key, weights in finder.scorer.weights.items()},
            "fingerprint": finder.fingerprint,
        }
        for finder in finders
    ]
    files = pack("terms", about, [_scorer(f.scorer) | _lessons(f.lessons) for f in finders])
    return files | {"term_head.safetensors": head.to_bytes(), "term_head.txt": NOTICE.read_bytes()}


def _scorer(scorer: TermScorer) -> Tensors:
    like = scorer.likeness
    likeness = like.directions, like.words, like.centre, like.levels, like.habits, like.own_keys
    rest = scorer.corrections, scorer.keys, scorer.evidence
    return _under("likeness", _LIKENESS, likeness) | _under("scorer", _SCORER, rest)


def _lessons(lessons: Lessons) -> Tensors:
    marks, rest = lessons.marks, (lessons.names, lessons.own_keys, lessons.centre)
    return (
        _under("lessons", _LESSONS, rest)
        | _under("marks", _TERMS, marks.terms.columns())
        | _under("marks", _MARKS, (marks.targets, marks.sampled, marks.places))
        | _under("rivals", _TERMS, marks.rivals.columns())
        | _under("rivals", _RIVALS, (marks.owners, marks.shifts))
    )


def _under(prefix: str, names: Sequence[str], tensors: Sequence[torch.Tensor]) -> Tensors:
    return named([f"{prefix}.{name}" for name in names], *tensors)


def restore_terms(files: Files) -> tuple[list[TermFinder], TermModel | None]:
    if "terms.json" not in files:
        return [], None
    about, tensors = unpack("terms", files)
    finders = [_restore(f"{index}.", entry, tensors) for index, entry in enumerate(about)]
    return finders, TermModel.from_bytes(files["term_head.safetensors"])


def _restore(entry: str, about: dict, tensors: Tensors) -> TermFinder:
    def take(prefix: str, names: Sequence[str]) -> list[torch.Tensor]:
        return [tensors[f"{entry}{prefix}.{name}"] for name in names]

    weights = {key: torch.tensor(values) for key, values in about["weights"].items()}
    scorer = TermScorer(Likeness(*take("likeness", _LIKENESS)), weights, *take("scorer", _SCORER))
    (targets, sampled, places), (owners, shifts) = take("marks", _MARKS), take("rivals", _RIVALS)
    terms, rivals = Terms(*take("marks", _TERMS)), Terms(*take("rivals", _TERMS))
    marks = Marks(terms, targets, sampled, places, rivals, owners, shifts)
    names, own_keys, centre = take("lessons", _LESSONS)
    labels = {
        k: NewLabel(tuple(v["parents"]), v["found_by"], v.get("listed", False))
        for k, v in about["labels"].items()
    }
    lessons = Lessons(names, own_keys, marks, centre)
    return TermFinder(about["columns"], labels, scorer, lessons, about["fingerprint"])
