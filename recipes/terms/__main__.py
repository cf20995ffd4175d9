"""Trains a term head for a type model, on Wikipedia's lead passages and WordNet's nouns."""

from pathlib import Path
from typing import Annotated

import spacy
import typer

from spacy_c2f.model.encoder import Encoder, EncoderSettings
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.terms.model import FILE, TermModel, load_term_model
from spacy_c2f.model.type_model import find_type_model

from ..wiki.exclusion import Excluded
from ..wiki.passages import read_pages
from .corpus import draw_sentences
from .lexicon import build_lexicon
from .training import count_types, read_lessons, train_head, usual_words
from .wordnet import WordNet


def train(
    passages: Annotated[Path, typer.Argument(help="OTT-QA's passages: a folder, or one .json.gz.")],
    wordnet: Annotated[Path, typer.Argument(help="WordNet 3.0's folder, which has data.noun.")],
    types: Annotated[Path, typer.Argument(help="The type model's folder. The head goes there.")],
    count: Annotated[int, typer.Option(help="How many sentences to draw.")] = 100_000,
    epochs: int = 3,
    start: Annotated[
        str | None, typer.Option(help="A type model whose term head the training goes on from.")
    ] = None,
    tagger: Annotated[
        str, typer.Option(help="A pipeline that sets token.tag_.")
    ] = "en_core_web_sm",
    exclude: Annotated[
        list[Path] | None,
        typer.Option(help="A corpus folder whose sentences stay out. Repeatable."),
    ] = None,
) -> None:
    if not find_type_model(str(types)):
        raise typer.BadParameter(f"{types} holds no type model. Name a folder from train-types.")
    if not (wordnet / "data.noun").is_file():
        raise typer.BadParameter(f"{wordnet} has no data.noun. Name WordNet's dict folder.")
    nlp = spacy.load(tagger, exclude=["parser", "ner", "lemmatizer", "attribute_ruler"])
    nouns = WordNet(wordnet)
    sentences = draw_sentences(read_pages(passages), nouns, nlp, Excluded(exclude or ()), count)
    counts, reader = count_types(sentences), NameReader(str(types))
    encoder = Encoder(None, EncoderSettings()).pretrained(str(types))
    lessons = read_lessons(sentences, list(counts), encoder)
    head = train_head(
        lessons, counts, reader, epochs, load_term_model(start).head if start else None
    )
    lexicon = build_lexicon(nouns, counts, reader, usual_words(lessons))
    (types / FILE).write_bytes(TermModel(head, lexicon).to_bytes())
    print(f"Trained on {len(lessons):,} sentences and {len(counts):,} types. Wrote {types / FILE}.")


if __name__ == "__main__":
    typer.run(train)
