"""What a fit takes over from the earlier ones, and what it leaves for the next."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

from ...data.hierarchy import LabelTree
from ...data.scheme import LabelScheme, LabelSpec
from ...errors import C2FError, option
from ...model.memory import ModelIdentity, Prototypes, join
from ...model.split import Split
from ...pipeline.refine import Refiner
from ...saved.taught import Options, Taught, TaughtLabel
from ...training.mention_reader import MentionReader
from ...training.parents import Lineage
from ...training.request import FitInput
from .examples import Rows, apart_from, merge_rows, take_rows


class Growth:
    """Without `add`, nothing is taken over but the splits of other parents."""

    def __init__(self, refiner: Refiner, data: FitInput) -> None:
        self._refiner, self._request = refiner, data.request
        self.earlier = refiner.taught if data.request.add and refiner.splits else None
        self._labels = self.earlier.labels if self.earlier else {}
        self._splits = {s.parent: s for s in refiner.splits if self._is_known(s)}
        self.options = Options(data.request.parent, data.request.exhaustive, data.request.use_names)
        if self.earlier:
            parent, exhaustive, use_names = self.earlier.options
            self.options = Options(
                self.options.parent or parent,
                self.options.exhaustive or exhaustive,
                self.options.use_names and use_names,
            )
        self._listed = {
            *data.scheme.labels,
            *(label for label, taught in self._labels.items() if taught.listed),
        }
        self.scheme = self._with_shares(data.scheme)

    def _is_known(self, split: Split) -> bool:
        return all(child in self._labels for child in split.children)

    def _with_shares(self, scheme: LabelScheme) -> LabelScheme:
        specs = dict(scheme.labels)
        for label, taught in self._labels.items():
            spec = specs.get(label, LabelSpec())
            specs[label] = replace(spec, share=spec.share or taught.share)
        return replace(scheme, labels=specs)

    @property
    def name_model(self) -> ModelIdentity | None:
        return self.earlier.reader if self.earlier else None

    def settled(
        self, marks: Counter[str], votes: Callable[[str], Counter[str]], coarse: Collection[str]
    ) -> dict[str, Lineage | None]:
        """The lineages that earlier fits decide. None lets a label's examples decide again."""
        lineages = {
            label: None if taught.found_by == "examples" and marks[label] else Lineage(*taught[:2])
            for label, taught in self._labels.items()
        }
        if (parent := self.options.parent) and not self._request.parent:
            # The earlier --parent holds, unless most of a label's examples clearly lie elsewhere.
            for label in {*marks, *self.scheme.labels} - {*lineages, *coarse, parent}:
                elsewhere = (n for found, n in votes(label).items() if found != parent)
                if parent not in coarse or 2 * max(elsewhere, default=0) <= marks[label]:
                    lineages[label] = Lineage((parent,), "--parent")
        return lineages

    def was_exhaustive(self, parent: str) -> bool:
        return parent in self._splits and self._splits[parent].settings["exhaustive"]

    def asks_exhaustive(self, parent: str) -> bool:
        return self._request.exhaustive if parent in self._splits else self.options.exhaustive

    def read_names(
        self, parent: str, children: Collection[str], reader: MentionReader
    ) -> Prototypes | None:
        """A row for each child's name. For an earlier description, its saved row is used."""
        earlier = self._splits.get(parent)
        is_wanted = earlier.settings["names"] if earlier else self.options.use_names
        if not (is_wanted and self._request.use_names):
            return None
        specs = {child: self.scheme.labels.get(child, LabelSpec()) for child in children}
        names = reader.read_names(parent, specs)
        rows = [self._described(child) or names.take([row]) for row, child in enumerate(children)]
        return join(rows)

    def is_described(self, label: str) -> bool:
        spec = self.scheme.labels.get(label, LabelSpec())
        return bool(spec.description or self._described(label))

    def _described(self, label: str) -> Prototypes | None:
        is_old = label in self._labels and not self.scheme.labels[label].description
        return self._labels[label].described if is_old else None

    def check_models(self, reader: MentionReader) -> None:
        if not self.earlier:
            return
        ours = reader.name_reader.identity.fingerprint if reader.name_reader else None
        theirs = self.earlier.reader.fingerprint if self.earlier.reader else None
        if ours != theirs or self._refiner.fingerprints != {reader.encoder.fingerprint}:
            raise C2FError(
                "The earlier examples were read with other models than this fit has, so "
                f"{option('add')} cannot use them. Leave out {option('encoder')} and "
                f"{option('name_model')}, or pass all the examples without {option('add')}."
            )

    def surviving_splits(self, new: LabelTree, fingerprint: str) -> dict[str, Split]:
        """The earlier splits, less those of the parents split now and those below them."""
        earlier, children = self._refiner.tree, new.children
        replaced = {*children, *earlier.descendants(*children), *self._splits}
        lost = sorted(replaced & earlier.children.keys() - self._splits.keys())
        if lost and self._request.add:
            raise C2FError(
                f"The split of {', '.join(lost)} was saved without its examples' vectors, so "
                f"{option('add')} cannot extend it. Pass all its examples once more, without "
                f"{option('add')}. Later fits can then add to it."
            )
        kept = {s.parent: s for s in self._refiner.splits if s.parent not in replaced}
        if stale := [p for p, split in kept.items() if split.fingerprint != fingerprint]:
            raise C2FError(
                f"The earlier splits of {', '.join(stale)} were made with another encoder. Pass "
                "their examples too, or refine the pipeline that they were added to."
            )
        alive = {*new.parents, *(child for split in kept.values() for child in split.children)}
        if orphans := sorted(children.keys() & earlier.parents.keys() - alive):
            raise C2FError(
                f"{', '.join(orphans)} cannot be split, because this fit replaces the split that "
                "gives it. List it in the label file with its own `parents`."
            )
        return kept

    def dropped(self, tree: LabelTree) -> dict[str, list[str]]:
        """By parent, the earlier labels that the new `tree` does not have there."""
        gone = {
            parent: [child for child in children if child not in tree.children.get(parent, ())]
            for parent, children in sorted(self._refiner.tree.children.items())
        }
        return {} if self._request.add else {parent: lost for parent, lost in gone.items() if lost}

    def record(
        self,
        rows: Rows,
        lineages: Mapping[str, Lineage],
        names: Mapping[str, Prototypes],
        surviving: Collection[Split],
        reader: ModelIdentity | None,
    ) -> Taught:
        """This fit's `rows` and labels, beside those of the splits that it leaves alone."""
        labels = {}
        for label, lineage in lineages.items():
            spec = self.scheme.labels.get(label, LabelSpec())
            described = names.get(label) if spec.description else self._described(label)
            labels[label] = TaughtLabel(
                lineage.parents, lineage.found_by, spec.share, described, label in self._listed
            )
        before = None if self.earlier else self._refiner.taught
        if before and surviving and _fingerprint(before.reader) == _fingerprint(reader):
            tree = LabelTree.from_children({split.parent: split.children for split in surviving})
            free = {before.marks[row] for row in apart_from(before.marks, rows[0])}
            alive = {*tree.parents, *tree.children, ""} - labels.keys()
            old = take_rows(
                (list(before.marks), before.vectors), lambda m: m in free and m.label in alive
            )
            rows = merge_rows([rows, old])
            for label in before.labels.keys() & tree.parents.keys():
                labels[label] = _under(tree.parents[label], labels.get(label), before.labels[label])
        return Taught(*rows, dict(sorted(labels.items())), reader, self.options)


def _under(parents: Collection[str], now: TaughtLabel | None, before: TaughtLabel) -> TaughtLabel:
    """The label's entry, keeping those of its earlier parents that are among `parents`."""
    entry = now or before
    kept = [parent for parent in before.parents if parent in parents]
    joined = tuple(dict.fromkeys([*(now.parents if now else ()), *kept]))
    return (
        entry if joined == entry.parents else entry._replace(parents=joined, found_by="label file")
    )


def _fingerprint(reader: ModelIdentity | None) -> str | None:
    return reader.fingerprint if reader else None
