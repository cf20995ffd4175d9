"""The finetune method of `refine`: trains a copy of the coarse model, and puts it in its place."""

import copy
from statistics import median_low
from typing import Any

import torch
from spacy.language import Language

from ..papers.c2fner.fine_stage import EPOCHS, MIN_STEPS, ONE_SHOT_EPOCHS, FineSettings
from ..papers.c2fner.finetuning import Finetuning, find_coarse, prepare_finetuning
from ..pipeline.component import attach
from ..training.request import FitInput
from ..training.summary import Summary


def finetune(nlp: Language, data: FitInput) -> tuple[Any, Summary]:
    """Return the new component. `nlp` changes only if the training succeeds."""
    attach(nlp)
    epochs, seed = data.request.epochs, data.request.seed
    with nlp.memory_zone(), torch.random.fork_rng():
        torch.manual_seed(seed)
        prepared = prepare_finetuning(nlp, data, FineSettings())
        marks = [about.examples_used for about in prepared.summary.labels.values()]
        usual = ONE_SHOT_EPOCHS if median_low(marks) == 1 else EPOCHS
        prepared.training.run(epochs or usual, 0 if epochs else MIN_STEPS, seed)
    return _replace_coarse(nlp, prepared), prepared.summary


def _replace_coarse(nlp: Language, trained: Finetuning) -> Any:
    """Put the trained c2f_refine where c2f_coarse was. An unfitted one passes on its settings."""
    coarse = find_coarse(nlp).name
    encoder = copy.deepcopy(nlp.get_pipe_config(coarse)["model"]["encoder"])
    name, config = "c2f_refine", {"method": "finetune", "model": encoder}
    for old, pipe in nlp.components:
        if nlp.get_pipe_meta(old).factory == "c2f_refine":
            name = old
            config |= {key: pipe.cfg[key] for key in ("keep_labels", "threshold")}  # type: ignore
            nlp.remove_pipe(old)
    fine: Any = nlp.add_pipe("c2f_refine", name, before=coarse, config=config)
    nlp.remove_pipe(coarse)
    trained.training.model.encoder.stop_training()
    fine.adopt(trained.training.model, trained.parents)
    return fine
