"""The labels that are reported on, and the other labels on which the settings were chosen."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spacy_c2f.data.records import Record
from spacy_c2f.data.shots import draw_shots

from ..fewnerd import support_file
from ..harness import only_labels, read_records

BERT, SMALL = "dslim/bert-base-NER", "en_core_web_sm"
SHOTS = 5
# By corpus: each label as a user would type it, with the corpus's own name where that differs.
_LABELS = {
    "test": {
        "fewnerd": "disease=other-disease, award=other-award, currency=other-currency",
        "crossner/ai": "algorithm",
        "crossner/music": "music genre=musicgenre, musical instrument=musicalinstrument",
        "crossner/science": "chemical compound=chemicalcompound",
    },
    "dev": {
        "fewnerd": "language=other-language, law=other-law, god=other-god, food=product-food, "
        "living thing=other-livingthing, educational degree=other-educationaldegree, "
        "astronomical object=other-astronomything, weapon=product-weapon",
        "crossner/ai": "field, task, metric=metrics, programming language=programlang, conference",
        "crossner/science": "protein, enzyme, chemical element=chemicalelement, discipline, "
        "academic journal=academicjournal",
        "crossner/literature": "literary genre=literarygenre, magazine",
        "multiconer2": "food=Food, drink=Drink, clothing=Clothing, vehicle=Vehicle, "
        "medication=Medication/Vaccine, medical procedure=MedicalProcedure, symptom=Symptom, "
        "anatomical structure=AnatomicalStructure",
        "anem": "cell=Cell, organ=Organ, tissue=Tissue, cellular component=Cellular_component, "
        "body fluid=Organism_substance, tumor=Pathological_formation",
        "snips": "cuisine, restaurant type=restaurant_type, dish=served_dish, "
        "weather=condition_description",
    },
}
_DEV_SENTENCES = 2500


@dataclass(frozen=True)
class Task:
    """Only the `labels` are marked. `empty` sentences have no entity of any kind."""

    corpus: str
    model: str
    labels: list[str]
    examples: list[Record]
    texts: list[Record]
    test: list[Record]
    empty: list[Record]


def read_tasks(data: Path, split: str, number: int) -> Iterator[Task]:
    """A task for each corpus, with the example set of this `number`, from 1 to 3."""
    fewnerd = read_records(data / "fewnerd" / f"{split}.txt")
    empty = [record for record in fewnerd if not record.entities]
    for corpus, listed in _LABELS[split].items():
        renaming = {entry.split("=")[-1]: entry.split("=")[0] for entry in listed.split(", ")}
        pool, texts, test = (
            _renamed(part, renaming) for part in _parts(data, corpus, split, number)
        )
        examples = draw_shots(only_labels(pool, renaming.values()), SHOTS, number)
        texts = [replace(record, entities=()) for record in texts]
        model = BERT if corpus == "fewnerd" else SMALL
        yield Task(corpus, model, list(renaming.values()), examples, texts, test, empty)


def _parts(data: Path, corpus: str, split: str, number: int) -> Sequence[list[Record]]:
    """The sentences to draw examples from, the unlabelled ones, and those to score on."""
    folder = data / corpus
    if corpus == "fewnerd":
        files = support_file(folder, SHOTS, number), folder / "train.txt", folder / f"{split}.txt"
        return [read_records(file) for file in files]
    train = read_records(next(folder.glob("train.*")))
    if corpus.startswith("crossner"):
        train += read_records(folder / "dev.jsonl")
        if split == "test":
            return train, train, read_records(folder / "test.jsonl")
    random.Random(0).shuffle(train)
    size = min(len(train) // 2, _DEV_SENTENCES)
    return train[size:], train[size : 2 * size], train[:size]


def _renamed(records: Sequence[Record], renaming: Mapping[str, str]) -> list[Record]:
    marks = (
        [e._replace(label=renaming[e.label]) for e in r.entities if e.label in renaming]
        for r in records
    )
    return [
        replace(r, entities=tuple(entities)) for r, entities in zip(records, marks, strict=True)
    ]
