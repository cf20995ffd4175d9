"""The demo set that `refine` falls back on. It is model-written and model-labelled."""

from dataclasses import dataclass, replace
from pathlib import Path

from spacy.language import Language

from ..data.annotations import read_annotations
from ..data.records import Record
from ..data.scheme import LabelScheme, read_scheme
from ..model.published import ENGLISH_NER

DEFAULT_MODEL = ENGLISH_NER
FOLDER = Path(__file__).parents[1] / "data" / "demo"
TEXTS = FOLDER / "texts.txt"
_SHOWN = slice(0, None, 14)


@dataclass(frozen=True)
class Demo:
    examples: list[Record]
    heldout: list[Record]
    labels: LabelScheme


def read_demo(nlp: Language) -> Demo:
    """The demo set. If `nlp` has another label scheme, the examples find the parents."""
    scheme = read_scheme(FOLDER / "labels.yml")
    known = {label for labels in nlp.pipe_labels.values() for label in labels}
    foreign = {parent for spec in scheme.labels.values() for parent in spec.parents or ()} - known

    def read(name: str) -> list[Record]:
        with nlp.memory_zone():
            records = read_annotations(FOLDER / name, nlp).records
        return [
            replace(record, entities=tuple(e for e in record.entities if e.label not in foreign))
            for record in records
        ]

    labels = {
        label: replace(spec, parents=None) if foreign else spec
        for label, spec in scheme.labels.items()
    }
    return Demo(read("train.md"), read("heldout.md"), LabelScheme(labels))


def tag_samples(nlp: Language, demo: Demo) -> list[str]:
    """A few held-out sentences, with the pipeline's answers in brackets."""
    lines = []
    with nlp.memory_zone():
        for doc in nlp.pipe(record.text for record in demo.heldout[_SHOWN]):
            text = doc.text
            for ent in reversed(doc.ents):
                score = "" if ent._.c2f_score is None else f" {ent._.c2f_score:.2f}"
                mark = f"[{ent.text}]({ent._.c2f_fine or ent.label_}{score})"
                text = text[: ent.start_char] + mark + text[ent.end_char :]
            lines.append(text)
    return lines
