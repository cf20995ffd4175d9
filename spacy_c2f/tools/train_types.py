"""Training a type model on typed mentions."""

from pathlib import Path

import torch

from ..data.formats.detection import read_file
from ..data.reading import Reading, ReadOptions
from ..errors import C2FError
from ..model.name_reader import NameReader
from ..model.type_model import TypeModel, find_type_model
from ..pipeline.loading import blank
from ..training.model_choice import default_sentence_model
from ..training.types.training import TypeSettings, TypeTraining
from .output import check_output_folder, staged_folder


def train_types(
    mentions: Path,
    output: Path,
    *,
    encoder: str | None = None,
    lang: str = "en",
    rank: int = 32,
    epochs: int = 1,
    max_texts: int | None = None,
    seed: int = 0,
    encoding: str = "utf-8",
) -> TypeModel:
    """Train a type model, and save it in a new folder.

    Args:
        mentions: An annotation file. A label may list several types, with "/" between them.
        output: The folder to write.
        encoder: The sentence model to adapt, or a type model to go on from.
        lang: Chooses the default encoder.
        rank: The size of the adapter. One that goes on from a type model is at least as large.
        epochs: Passes over the mentions.
        max_texts: Use only the file's first texts.
    """
    if min(rank, epochs, 1 if max_texts is None else max_texts) < 1:
        raise C2FError("--rank, --epochs and --max-texts must each be at least 1.")
    if output.is_dir() and any(output.iterdir()):
        raise C2FError(f"{output} has files in it. Name a new or empty folder.")
    check_output_folder(output)
    # Not `read_annotations`: a name may come many times here, and with different types.
    reading = Reading(blank(lang), ReadOptions(encoding=encoding))
    read_file(mentions, reading)
    source = encoder or default_sentence_model(lang)
    earlier = find_type_model(source)
    reader = NameReader(earlier.base.source if earlier else source)
    if earlier:
        earlier.check_base(reader.network)
        rank = max(rank, earlier.rank)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        settings = TypeSettings(rank, epochs, seed)
        training = TypeTraining(reading.records[:max_texts], reader, settings)
        if earlier:
            training.network.start_from(earlier)
        training.run()
    model = training.result()
    with staged_folder(output) as staged:
        model.save(staged)
    return model
