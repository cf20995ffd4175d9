"""Batches, step count and learning rate for spaCy's training loop."""

import math
import random
from collections.abc import Callable, Iterable, Iterator

from spacy.language import Language
from spacy.training import Example
from spacy.util import minibatch, registry, resolve_dot_names
from thinc.schedules import warmup_linear
from transformers import AutoTokenizer

from ..model.folders import located
from ..model.hub import loading
from ..model.published import revision_of
from ..model.windows import fill_batches
from ..model.wordpieces import Wordpiecer
from .privacy import note_strings

SCHEDULE_NAME = "spacy_c2f.warmup_then_decay.v1"
# Each buffer is sorted by length. A larger one gives less padding.
_BUFFER = 4096


def batch_by_length(
    examples: Iterable[Example], words: int, tokenizer: str | None
) -> Iterator[list[Example]]:
    """Batches of about `words` tokens, each of texts of similar length, in random order.

    Length is in the wordpieces of `tokenizer`, else in characters, which leaves more padding.
    """
    length = _wordpiece_counter(tokenizer) if tokenizer else len
    for buffer in minibatch(examples, _BUFFER):
        by_length = sorted(buffer, key=lambda example: length(example.text))
        batches = list(fill_batches(by_length, len, words))
        random.shuffle(batches)
        yield from batches


def _wordpiece_counter(source: str) -> Callable[[str], int]:
    with loading(source := located(source)):
        wordpiecer = Wordpiecer.of(
            AutoTokenizer.from_pretrained(source, revision=revision_of(source))
        )
    return lambda text: len(wordpiecer.split_text(text)[0])


def warmup_then_decay(rate: float, steps: int) -> Iterable[float]:
    """Up from zero for a tenth of the steps, then down to zero."""
    return warmup_linear(rate, max(steps // 10, 1), steps + 1)


def plan_steps(nlp: Language, epochs: float, min_steps: int, evaluations: int) -> None:
    """Fill in `max_steps` and `eval_frequency` where the config leaves them at 0.

    `eval_frequency` must divide `max_steps`: spaCy does not evaluate the steps left over, so
    model-best would miss them.
    """
    note_strings(nlp)  # spaCy does not initialise a sourced component, which would have done it
    training = nlp.config["training"]
    if not training["max_steps"]:
        config = nlp.config.interpolate()
        (corpus,) = resolve_dot_names(config, [training["train_corpus"]])
        batcher = registry.resolve({"batcher": config["training"]["batcher"]})["batcher"]
        steps = max(epochs * sum(1 for _ in batcher(corpus(nlp))), min_steps)
        training["max_steps"] = math.ceil(steps / evaluations) * evaluations
    if not training["eval_frequency"]:
        steps = training["max_steps"]
        count = next(n for n in range(evaluations, 0, -1) if steps % n == 0)
        training["eval_frequency"] = steps // count
    # Not a variable in the config, which `nlp.resume_training` would fail to interpolate.
    schedule = training["optimizer"].get("learn_rate")
    if isinstance(schedule, dict) and schedule.get("@schedules") == SCHEDULE_NAME:
        schedule["steps"] = training["max_steps"]
