"""One pre-training of the miner for all the support sets of a corpus."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from spacy_c2f.model.encoder import Encoder
from spacy_c2f.model.finder import Finder
from spacy_c2f.papers.c2fner.targets import Target, labels_of
from spacy_c2f.papers.muco import recipe
from spacy_c2f.papers.muco.recipe import Recipe, SoftLabels, pretrain
from spacy_c2f.saved import schema
from spacy_c2f.tools.output import staged_folder

from ..resuming import resuming


def sharing_pretraining(folder: Path, few_shot: Collection[str]) -> AbstractContextManager:
    """Within this block, miner.cfg takes its pre-trained weights from `folder`.

    The first run puts them there. They have seen no support set, so only base labels guide mining.
    """

    def shared(
        encoder: Encoder,
        base: Sequence[Target],
        support: Sequence[Target],
        labels: Sequence[str],
        settings: Recipe,
    ) -> tuple[Finder, SoftLabels]:
        if not folder.exists():
            unseeded = settings._replace(mining=replace(settings.mining, seed=0))
            with resuming(folder):
                every = sorted({*labels_of(base), *few_shot})
                finder, _ = pretrain(encoder, base, [], every, unseeded)
                files = schema.dump_encoder(encoder) | schema.dump_finders([finder])
                with staged_folder(folder) as staged:
                    for name, content in files.items():
                        (staged / name).write_bytes(content)
        files = {file.name: file.read_bytes() for file in folder.iterdir()}
        schema.restore_encoder(encoder, files)
        return schema.restore_finders(files)[0], {}

    return patch.object(recipe, "pretrain", shared)
