"""Fits the new labels of c2f_miner: from examples, names and text to a finder and its summary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch.nn.functional import normalize

from ...data.names import label_phrases
from ...data.records import Entity, Record, seeded_rank
from ...data.scheme import LabelSpec
from ...data.wording import count, suggest
from ...errors import C2FError
from ...model.encoder import Encoder
from ...model.name_reader import NameReader
from ...model.terms.finder import NewLabel, TermFinder
from ...model.terms.fitting import Lessons, fit_scorer
from ...model.terms.model import TermModel, load_term_model
from ...model.terms.reader import TermReader
from ...model.terms.spans import WIDEST, term_key
from ...pipeline.miner import Miner
from ...pipeline.name_search import NameSearch
from ...training.mention_reader import name_texts
from ...training.model_choice import load_name_reader
from ...training.request import FitInput
from ...training.summary import LabelSummary, Summary
from ...training.support import Support
from ...training.upstream import Upstream
from .marks import read_marks
from .unlabelled import UnlabelledText

# A label with no example takes this many of its known names as examples.
_NAMES_AS_EXAMPLES = 20


class LearnedTerms(NamedTuple):
    finders: list[TermFinder]
    """The earlier ones that are still needed, then the new one."""
    head: TermModel
    summary: Summary


def read_label_names(
    specs: Mapping[str, LabelSpec], reader: NameReader
) -> tuple[torch.Tensor, torch.Tensor]:
    """The `names` and `own_keys` of Lessons."""
    texts, mixing = name_texts("", specs, reader, framed=False)
    phrases = (label_phrases(label, "", reader.is_word)[0] for label in specs)
    keys = [
        [term_key(form + end) for form in (phrase, phrase.rpartition(" ")[2]) for end in ("", "s")]
        for phrase in phrases
    ]
    return normalize(mixing @ reader.read_names(texts), dim=1), torch.tensor(keys)


class TermsFit:
    """Leaves the `miner` unchanged. `roots` leads from each label below a new one to that one."""

    def __init__(
        self,
        miner: Miner,
        encoder: Encoder,
        data: FitInput,
        specs: Mapping[str, LabelSpec],
        roots: Mapping[str, str],
    ) -> None:
        self._miner, self._data, self._specs, self._labels = miner, data, specs, list(specs)
        self._columns = {label: self._labels.index(root) for label, root in roots.items()}
        self._upstream, source = Upstream(miner.nlp, miner), str(encoder.source)
        self._support = Support(self._upstream, data.drawn_examples())
        is_same = miner.terms and miner.terms[0].fingerprint == encoder.fingerprint
        head = miner.head if miner.head and is_same else load_term_model(source)
        self._reader, self._prior = TermReader(encoder, head), head.lexicon.prior
        self._names = load_name_reader(source)
        self._earlier = miner.term_labels if data.request.add else {}
        self._check_parents()

    def run(self, search: NameSearch) -> LearnedTerms:
        data, labels, request = self._data, self._labels, self._data.request
        named = self._names_as_examples(search)
        lessons = self._lessons([*self._support.records, *named])
        self._check_evidence(lessons)
        text = UnlabelledText(self._upstream, self._reader, labels)
        if data.texts:
            ranking = [self._phrases(label, named) for label in labels], self._names
            lessons = text.read(data.texts, lessons, ranking, search, request.max_tokens)
        scorer, is_right = fit_scorer(lessons, self._prior)
        listed = {*data.scheme.labels, *(k for k, about in self._earlier.items() if about.listed)}
        placed = {k: self._place(k, text)._replace(listed=k in listed) for k in labels}
        finder = TermFinder(labels, placed, scorer, lessons, self._reader.encoder.fingerprint)
        earlier = (
            replace(other, labels={k: v for k, v in other.labels.items() if k not in labels})
            for other in self._miner.terms
        )
        summary = self._summary(finder, is_right, named, search)
        return LearnedTerms(
            [*(f for f in earlier if f.labels), finder], self._reader.model, summary
        )

    def _lessons(self, records: Sequence[Record]) -> Lessons:
        labels, use_names = self._labels, self._data.request.use_names
        names, own_keys = read_label_names(self._specs, self._names)
        # Keep an earlier label's saved vector, since the text of its description is gone.
        is_read = [
            use_names and (k not in self._earlier or bool(v.description))
            for k, v in self._specs.items()
        ]
        names = names * torch.tensor(is_read)[:, None]
        own_keys = own_keys if use_names else torch.full_like(own_keys, -1)
        marks = read_marks(self._miner.nlp, self._reader, records, self._columns)
        lessons = Lessons(names, own_keys, marks, self._prior.centre)
        for finder in reversed(self._miner.terms if self._data.request.add else ()):
            if finder.labels.keys() <= set(labels):
                columns = [labels.index(k) if k in finder.labels else None for k in finder.columns]
                before = finder.lessons.for_labels(columns, len(labels))
                lessons = replace(before.then(lessons), centre=before.centre)
        return lessons

    def _phrases(self, label: str, named: Sequence[Record]) -> list[str]:
        marks = ((r.text, e) for r in (*self._support.records, *named) for e in r.entities)
        column = self._labels.index(label)
        texts = [text[e.start : e.end] for text, e in marks if self._columns.get(e.label) == column]
        return [*label_phrases(label, "", self._names.is_word), *texts]

    def _names_as_examples(self, search: NameSearch) -> list[Record]:
        shown = {self._labels[self._columns[k]] for k in self._support.labels if k in self._columns}
        records = []
        for label in (k for k in self._labels if k not in {*shown, *self._earlier}):
            names = (name for name, name_label in search.names if name_label == label)
            drawn = sorted(names, key=lambda name: seeded_rank(self._data.request.seed, name))
            records += [Record(n, (Entity(0, len(n), label),)) for n in drawn[:_NAMES_AS_EXAMPLES]]
        return records

    def _votes(self, label: str) -> Counter[str]:
        column = self._labels.index(label)
        ballots = (self._support.votes(k) for k in self._columns if self._columns[k] == column)
        return Counter(
            {k: n for k, n in sum(ballots, Counter[str]()).items() if k not in self._columns}
        )

    def _place(self, label: str, text: UnlabelledText) -> NewLabel:
        spec, before = self._specs[label], self._miner.term_labels.get(label)
        if spec.parents is not None:
            return NewLabel(spec.parents, "label file")
        if before and before.found_by == "label file" and spec.outside is None:
            return before
        votes = self._votes(label)
        kept = self._earlier[label].parents if label in self._earlier else ()
        # Take parents from the text only if examples or settings put the label inside entities.
        if votes or kept or spec.outside:
            votes += text.parents(label)
        found = sorted(
            votes.keys() - self._columns.keys(), key=lambda parent: (-votes[parent], parent)
        )
        return NewLabel(tuple(dict.fromkeys([*kept, *found])), "examples")

    def _check_parents(self) -> None:
        known = self._upstream.declared_labels()
        for label, spec in self._specs.items():
            for parent in spec.parents or ():
                if parent not in known and self._upstream.lists_its_labels():
                    raise C2FError(
                        f"{label} has `outside: true`, so its parent {parent} must be a label that "
                        f"the pipeline finds by itself.{suggest(parent, known)} Use one of: "
                        f"{', '.join(sorted(known))}."
                    )

    def _check_evidence(self, lessons: Lessons) -> None:
        # An earlier label that has lost its examples is dealt with after the fit.
        shown = {
            *lessons.marks.targets.tolist(),
            *(i for i, k in enumerate(self._labels) if k in self._earlier),
        }
        if bare := [
            k for i, k in enumerate(self._labels) if i not in shown and not lessons.names[i].any()
        ]:
            raise C2FError(
                f"There is no example of {', '.join(bare)}, and label names are not in use. "
                "Add examples, or take the label out of the label file."
            )

    def _summary(
        self,
        finder: TermFinder,
        is_right: torch.Tensor,
        named: Sequence[Record],
        search: NameSearch,
    ) -> Summary:
        marks, about, notes = finder.lessons.marks, {}, []
        given = Counter(self._columns.get(label) for label in self._support.labels)
        known, from_names = (
            Counter(k for _, k in search.names),
            {r.entities[0].label for r in named},
        )
        for column, (label, (parents, found_by, _)) in enumerate(finder.labels.items()):
            is_example = (marks.targets == column) & (label not in from_names)
            used, right = int(is_example.sum()), int(is_right[is_example].sum())
            lost = max(given[column] - used, 0)
            about[label] = LabelSummary(parents, found_by, used, lost, {}, right, known[label])
            notes += self._notes(
                label, about[label], int((marks.terms.sizes[is_example] >= WIDEST).sum())
            )
        return Summary(about, notes)

    def _notes(self, label: str, about: LabelSummary, long: int) -> list[str]:
        notes, votes, used = [], self._votes(label), about.examples_used
        if not self._specs[label].is_new and label not in self._miner.labels:
            notes.append(
                f"No label of the pipeline holds the examples of {label}, so it is a new label, "
                "which is looked for in all of the text. To give it to entities only, write "
                "`outside: false` under it in the label file."
            )
        blocked = sum(number for parent, number in votes.items() if parent not in about.parents)
        is_overwriting = self._data.request.overwrite_ents or self._miner.cfg["overwrite_ents"]
        if 5 * blocked >= max(used, 1) and not is_overwriting:
            notes.append(
                f"{blocked} of the {count(used, 'example')} of {label} overlap an entity that the "
                "pipeline finds, and it is never given there. To change that, write `outside: "
                f"true` in place of its `parents` in the label file."
            )
        if about.name_only and not about.known_names:
            notes.append(f"No example of {label}: learned from the name alone.")
        if long:
            notes.append(
                f"{count(long, 'example')} of {label} may be too long: a new label is given to at "
                f"most {WIDEST} tokens, unless they are a known name."
            )
        return notes
