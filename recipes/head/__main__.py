"""Trains the label head. The mentions and their vectors are kept, so a second run takes minutes."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import safetensors.torch
import torch
import typer
from typer import Argument, Option

from spacy_c2f.model.label_head.network import WEIGHTS
from spacy_c2f.model.published import ENGLISH_SENTENCES
from spacy_c2f.model.type_model import ENGLISH, FIRST_ENGLISH

from ..wiki.corpus import read_corpus
from ..wiki.exclusion import Excluded
from .mentions import gather_mentions
from .pool import encode
from .shards import SHARD, draw_shard, read_mentions, vectors_file
from .training import train_head

# Users may choose a sentence model with no adapter, so some shards are read by such a model.
_PLAIN_EVERY = 9


def train(
    data: Annotated[Path, Argument(help="The folder with wiki/passages.json.gz and open/.")],
    output: Annotated[Path, Option(help="The file to write.")] = WEIGHTS,
    work: Annotated[Path, Option(help="Keeps the mentions and their vectors.")] = Path("runs/head"),
    model: Annotated[str, Option(help="The type model.")] = ENGLISH,
    earlier: Annotated[str, Option(help="The type model for a third of the episodes.")] = (
        FIRST_ENGLISH
    ),
    texts: int = 45_000,
    episodes: int = 13_500,
    epochs: int = 3,
    exclude: Annotated[
        list[Path] | None, Option(help="A corpus folder whose sentences stay out. Repeatable.")
    ] = None,
    processes: int = 2,
    seed: int = 0,
) -> None:
    """Train the label head on episodes from Wikipedia and MedMentions."""
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "mentions.json").exists():
        measured = Excluded(exclude or ())
        found = gather_mentions(data, read_corpus(data, measured), texts, measured)
        (work / "mentions.json").write_text(json.dumps(found), encoding="utf-8")
    for source in (model, earlier, ENGLISH_SENTENCES):
        if not vectors_file(work, source).exists():
            torch.save(encode(read_mentions(work, source), source), vectors_file(work, source))
    count = max(episodes // SHARD, 1)
    sources = [
        ENGLISH_SENTENCES if (n + 1) % _PLAIN_EVERY == 0 else model
        for n in range(count - count // 3)
    ]
    # The type model has met most of the mentions in training. The earlier one has not, so its
    # vectors show the head how much harder a user's text is.
    sources += [earlier] * (count // 3)
    shards = [(work, source, number, seed) for number, source in enumerate(sources)]
    with ProcessPoolExecutor(processes, get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        files = list(pool.map(draw_shard, *zip(*shards, strict=True)))
    drawn = [
        episode for file in files for episode in torch.load(file, weights_only=False, mmap=True)
    ]
    torch.set_num_threads(1)  # the tensors are too small to gain from more
    head = train_head(drawn, epochs, seed)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(safetensors.torch.save(head.state_dict()))
    print(f"Trained on {len(drawn):,} episodes, and wrote {output}.")


if __name__ == "__main__":
    typer.run(train)
