"""What `refine` is asked to do, and the data that it reads for that."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from ..data.annotations import ReadOptions, Source, read_annotations
from ..data.labels import check_spellings
from ..data.name_lists import NameList, NameSource
from ..data.records import Record
from ..data.scheme import LabelScheme, read_scheme
from ..data.shots import draw_shots
from ..data.texts import TextSource, sample_texts
from ..errors import C2FError, option
from ..model.memory import PROTOTYPES_PER_LABEL
from ..pipeline.component import check_method, check_threshold, refuse_fast_settings

ModelName = str | os.PathLike[str]
_FAST_ONLY = ("one_label_per_name", "spans_key", "overwrite_ents", "together")


def _option(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Request:
    """Each field is an argument of `spacy_c2f.refine` and an option of the command."""

    examples: Source = _option(
        (), 'A path, or an iterable of paths, Examples, Docs or (text, {"entities": ...}) pairs.'
    )
    _: KW_ONLY
    add: bool = _option(False, "Add to the examples, labels and options of the earlier fits.")
    labels: str | os.PathLike[str] | Mapping[str, Any] | LabelScheme | None = _option(
        None, "The label file, or its content as a dict."
    )
    names: NameSource | None = _option(
        None, 'Names that always get their label: a path, {"airline": ["KLM"]} or ruler patterns.'
    )
    parent: str | None = _option(None, "The parent of every label that has none in the label file.")
    texts: TextSource | None = _option(
        None, "Unlabelled text: a path, or an iterable of strings, Docs and Paths."
    )
    max_mentions: int = _option(10_000, "Stop tagging the texts after this many entities.")
    max_tokens: int = _option(60_000, "For new labels, read this many tokens of the texts.")
    mined_classes: int = _option(25, "For new labels with no term head, the classes to mine.")
    shots: int | None = _option(None, "Use only this many examples of each label.")
    exhaustive: bool = _option(False, "Give every entity of a parent one of its fine labels.")
    keep_labels: bool | None = _option(
        None, "Leave ent.label_ coarse, and set only ent._.c2f_fine. Unchanged by default."
    )
    overwrite_ents: bool | None = _option(
        None, "Let a new label replace or resize any entity that it overlaps. Unchanged by default."
    )
    threshold: float | None = _option(
        None, "An entity that scores less keeps its parent's label. Unchanged by default."
    )
    one_label_per_name: bool | None = _option(
        None, "Give an entity one label throughout a document. By default the examples decide."
    )
    together: list[str] | None = _option(
        None, "The labels that can hold together, such as actor and singer. Unchanged by default."
    )
    spans_key: str | None = _option(
        None, "Also refine doc.spans[key], as spancat and span_ruler set it. Unchanged by default."
    )
    keep_examples: bool = _option(False, "Save the examples' sentences, for explain to quote.")
    use_names: bool = _option(True, "Learn from label names and descriptions too.")
    encoder: ModelName | None = _option(
        None, "By default the type model. Give c2f_coarse to share that component's encoder."
    )
    name_model: ModelName | None = _option(None, "The sentence model that reads label names.")
    method: str = _option("fast", "fast, or finetune, which needs every entity marked.")
    epochs: int | None = _option(None, "For finetune. By default 20, or 30 at one example a label.")
    pipeline_name: str | None = _option(
        None, "Its name in meta.json. By default the one that it has, or its base's with _c2f."
    )
    seed: int = _option(0, "Decides which examples and texts are drawn.")
    format: str | None = _option(None, "The format of the example files, if it is not recognised.")
    encoding: str = _option("utf-8", "The encoding of text files.")
    tag_names: Sequence[str] | None = _option(None, "The names of integer tags, in order from 0.")
    skip_bad: bool = _option(False, "Skip faulty records and list them, instead of stopping.")
    whole_words: bool = _option(False, "Move spans that cut a word or take in a comma.")

    def __post_init__(self) -> None:
        check_method(self.method)
        check_threshold(self.threshold or 0)
        if self.method == "finetune":
            refuse_fast_settings({key: getattr(self, key) for key in _FAST_ONLY})
        if isinstance(self.together, str):
            raise C2FError(f"{option('together')} is one string. Give a list of labels.")
        if self.method == "finetune" and self.add:
            raise C2FError(
                f"Only the fast method can {option('add')}. Pass all the examples without it."
            )
        if self.epochs is not None and self.method == "fast":
            raise C2FError(
                f"The fast method has no epochs. Drop {option('epochs')}, or use "
                f"{option('method', 'finetune')}."
            )
        if self.epochs is not None and self.epochs < 1:
            raise C2FError(f"{option('epochs')} is {self.epochs}. Give at least 1.")
        if self.texts is not None and self.max_mentions < 1:
            raise C2FError(f"{option('max_mentions')} is {self.max_mentions}. Give at least 1.")

    @property
    def teaches(self) -> bool:
        """Whether it was given examples, labels or names, or asks for the earlier ones."""
        return self.examples != () or bool(self.labels or self.names or self.add)

    @property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            self.format, self.encoding, self.tag_names, self.skip_bad, self.whole_words
        )

    def read(self, nlp: Language) -> "FitInput":
        """Read every source once, since any of them may be a generator."""
        scheme = read_scheme(self.labels, self.encoding)
        read, texts = read_annotations(self.examples, nlp, self.reading), []
        if self.texts is not None:
            texts = sample_texts(self.texts, self.max_mentions, self.seed, self.encoding)
        names = self._read_names(scheme, read.records)
        return FitInput(self, read.records, scheme, texts, read.notes + names.notes, names=names)

    def _read_names(self, scheme: LabelScheme, examples: Sequence[Record]) -> NameList:
        places = {mark.label: record.source for record in examples for mark in record.entities}
        places |= dict.fromkeys(scheme.labels, "the label file")
        names = NameList(places.keys(), self.encoding, self.skip_bad)
        is_file = isinstance(self.labels, str | os.PathLike)
        names.read_scheme(scheme, Path(str(self.labels)).parent if is_file else Path())
        names.read(() if self.names is None else self.names)
        if names.names:
            check_spellings([*places.items(), *{n.label: n.place for n in names.names}.items()])
        if self.method == "finetune":
            refuse_fast_settings({"names": names.names})
        return names


@dataclass(frozen=True)
class FitInput:
    """A request with its sources read. Fits take their data from here, not from the request."""

    request: Request
    examples: Sequence[Record]
    scheme: LabelScheme
    texts: Sequence[Record]
    """A seeded sample of the unlabelled text, in random order."""
    notes: list[str]
    memory_prototypes: int = PROTOTYPES_PER_LABEL
    new_labels: tuple[str, ...] = ()
    """The new labels that the miner is about to learn."""
    tagged: Mapping[Record, Doc] = field(default_factory=dict)
    """The texts that the upstream components have tagged already."""
    names: NameList = field(default_factory=NameList)

    def drawn_examples(self) -> Sequence[Record]:
        shots, seed = self.request.shots, self.request.seed
        return self.examples if shots is None else draw_shots(self.examples, shots, seed)
