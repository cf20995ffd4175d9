"""What a fit of DWIE's 22 labels takes, and what its second encoder costs after a checkpoint."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from spacy_c2f import load, refine

from ..tables import markdown, publish
from ..typing.corpora import read_corpus
from . import taggers
from .setting import ratios
from .workers import Worker

_CHECKPOINT, _BATCH, _ARTICLES = "dslim/bert-base-NER", 32, 10
# It uses only the public API, and finds the package in the folder that it runs in.
_TIMED_FIT = """
import json, sys, time, spacy, spacy_c2f
examples, refine = json.load(sys.stdin), spacy_c2f.refine
nlp, start = spacy.load("en_core_web_sm"), time.process_time()
refine(nlp, [tuple(pair) for pair in examples])
print(time.process_time() - start)
"""


def fit_speed(
    data: Annotated[Path, Argument(help="The folder that holds dwie.")],
    against: Annotated[Path, Argument(help="A checkout of another commit.")],
    rounds: Annotated[int, Option(min=1)] = 5,
    page: Annotated[Path | None, Option(help="A Markdown file to write the table into.")] = None,
) -> None:
    """A fit's time against another commit's, and tagging with two encoders against one."""
    corpus = read_corpus(data, "dwie", "test")
    examples = corpus.examples(sorted(corpus.parents), 5, seed=0)
    pairs = json.dumps([(record.text, {"entities": record.entities}) for record in examples])

    def fit(checkout: Path) -> float:
        command = [sys.executable, "-c", _TIMED_FIT]
        return float(subprocess.check_output(command, input=pairs, text=True, cwd=checkout))

    now, then = zip(*((fit(Path()), fit(against)) for _ in range(rounds)), strict=True)
    rows = [["Time of a fit, against the other commit's", ratios(now, then)]]
    articles, workers = [record.text for record in corpus.test[:_ARTICLES]], []
    with tempfile.TemporaryDirectory() as folder:
        for encoder in ("c2f_coarse", None):
            nlp = load(_CHECKPOINT)
            refine(nlp, examples, encoder=encoder)
            nlp.to_disk(saved := Path(folder, str(encoder)))
            workers.append(Worker(taggers.ours, str(saved), None))
        times = [[worker.seconds(articles, _BATCH) for worker in workers] for _ in range(rounds)]
    shared, apart = zip(*times, strict=True)
    rows.append(["Speed kept with the type model", ratios(shared, apart)])
    publish("fit-speed", markdown(["", "Ratio"], rows), page)
