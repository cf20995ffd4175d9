"""How well `together` finds a person's second label."""

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_c2f import refine

from .tables import markdown, publish

_WORDS = {
    "actor": "actor|actress",
    "singer": "singer",
    "politician": "politician",
    "writer": "writer|author|novelist|poet",
    "lawyer": "lawyer|attorney",
    "painter": "painter",
}
_DEFINITION = re.compile(r" (?:is|was) (an? [^.()]{5,70}?)(?:\.| who | best | from | known )")
_SHOTS, _PEOPLE = 5, 400


class Person(NamedTuple):
    name: str
    definition: str
    labels: frozenset[str]

    def sentence(self, says_it: bool) -> str:
        return f"{self.name} is {self.definition}." if says_it else f"{self.name} arrived today."


def together(data: Path, seed: int = 0, page: Path | None = None) -> None:
    """Fit six professions, and label people whose Wikipedia definition gives one or several."""
    people = list(_people(data / "open" / "leads.jsonl.gz"))
    random.Random(seed).shuffle(people)
    shown = {label: [p for p in people if p.labels == {label}][:_SHOTS] for label in _WORDS}
    examples = [
        (person.sentence(says_it=True), {"entities": [(0, len(person.name), label)]})
        for label, chosen in shown.items()
        for person in chosen
    ]
    others = [p for p in people if not any(p in chosen for chosen in shown.values())]
    several = [person for person in others if len(person.labels) > 1][:_PEOPLE]
    single = [person for person in others if len(person.labels) == 1][:_PEOPLE]
    nlp = spacy.blank("en")
    ruler: Any = nlp.add_pipe("entity_ruler")
    ruler.add_patterns([{"label": "PERSON", "pattern": "Nobody"}])
    refine(nlp, examples, parent="PERSON", together=list(_WORDS))
    rows = [
        [title, *(f"{_share_right(nlp, group, says_it):.0f}" for group in (several, single))]
        for title, says_it in (("The definition", True), ("Only the name", False))
    ]
    publish("together", markdown(["The sentence has", "Several labels", "One label"], rows), page)


def _people(leads: Path) -> Iterator[Person]:
    with gzip.open(leads, "rt", encoding="utf-8") as lines:
        for page in map(json.loads, lines):
            name, found = page["title"], _DEFINITION.search(page["text"][:200])
            if found and name.istitle() and name.count(" ") == 1 and "(" not in name:
                labels = {
                    label
                    for label, words in _WORDS.items()
                    if re.search(rf"\b({words})\b", found[1])
                }
                yield Person(name, found[1], frozenset(labels))


def _share_right(nlp: Language, people: list[Person], says_it: bool) -> float:
    """In percent, the people who get all their labels and no other."""

    def marked(person: Person) -> Doc:
        doc = nlp.make_doc(person.sentence(says_it))
        doc.set_ents([span] if (span := doc.char_span(0, len(person.name), "PERSON")) else [])
        return doc

    found = ({*doc.ents[0]._.c2f_labels} for doc in nlp.pipe(map(marked, people)))
    return 100 * sum(a == b.labels for a, b in zip(found, people, strict=True)) / len(people)
