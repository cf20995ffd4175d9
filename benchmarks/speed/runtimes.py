"""What the oneDNN path gains over Hugging Face's own forward pass."""

import time
from collections.abc import Sequence

from spacy.language import Language

from spacy_c2f import load

from ..tables import markdown
from .setting import Setting, precisions, ratios


def runtimes(setting: Setting) -> str:
    """Compare the runtimes in processor time, which other work disturbs least. Use one thread."""
    rows, work = [], [(setting.sentences(100), 512), (setting.sentences(20), 1)]
    for precision in (option for option in precisions() if option != "int8"):
        plain = load(setting.pipeline, precision=precision, runtime="transformers")
        ours = load(setting.pipeline, precision=precision, runtime="auto")
        cells = []
        for texts, batch in work:
            _, *rounds = (
                [_seconds(nlp, texts, batch) for nlp in (plain, ours)]
                for _ in range(1 + setting.rounds)  # the first builds the kernels
            )
            cells.append(ratios([pair[0] for pair in rounds], [pair[1] for pair in rounds]))
        rows.append([precision, *cells])
    return markdown(["", "Sentences", "Single calls"], rows)


def _seconds(nlp: Language, texts: Sequence[str], batch: int) -> float:
    start = time.process_time()
    list(nlp.pipe(texts, batch_size=batch))
    return time.process_time() - start
