"""How much a long list of known names slows tagging."""

import time
from pathlib import Path
from statistics import median

import spacy
import typer
from spacy.language import Language

from spacy_c2f import refine

from .typing.corpora import read_corpus


def known_names(data: Path, names: int = 100_000, articles: int = 20, rounds: int = 7) -> None:
    """Print the CPU time to tag DWIE articles with that many made-up names, over that without."""
    corpus = read_corpus(data, "dwie", "dev")
    labels, texts = sorted(corpus.parents), [record.text for record in corpus.test[:articles]]
    listed = {
        label: [f"Aldan {number} Group" for number in range(first, names, len(labels))]
        for first, label in enumerate(labels)
    }
    plain, named = (spacy.load("en_core_web_sm") for _ in range(2))
    scheme = {"labels": {label: {"parents": [corpus.parents[label]]} for label in labels}}
    refine(plain, corpus.examples(labels, 5, seed=0), labels=scheme)
    refine(named, corpus.examples(labels, 5, seed=0), labels=scheme, names=listed)

    def seconds(nlp: Language) -> float:
        start = time.process_time()
        list(nlp.pipe(texts))
        return time.process_time() - start

    ratios = [seconds(named) / seconds(plain) for _ in range(rounds)]
    typer.echo(f"Median ratio {median(ratios):.3f}, from {min(ratios):.3f} to {max(ratios):.3f}")
