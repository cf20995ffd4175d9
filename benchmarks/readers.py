"""How the time to read each annotation format grows with the number of records."""

import gc
import tempfile
import time
from pathlib import Path
from typing import Annotated

import spacy
import typer

from spacy_c2f.data.annotations import ReadOptions, read_annotations

from .sample_files import LABELS, NAME_WRITERS, TAG_NAMES, WRITERS, Document, write


def readers(
    records: Annotated[int, typer.Option(help="The size of the smaller file.")] = 200,
    rounds: Annotated[int, typer.Option(help="The round with the median ratio counts.")] = 5,
    only: Annotated[list[str] | None, typer.Option(help="A file name from the table.")] = None,
) -> None:
    """Print the CPU time to read a file of each format, and one with ten times the records."""
    nlp, options = spacy.blank("en"), ReadOptions(tag_names=TAG_NAMES)
    # Otherwise a garbage collection over torch's objects is timed with whichever file is read.
    gc.freeze()

    def seconds(path: Path, times: int) -> float:
        gc.collect()
        start = time.process_time()
        for _ in range(times):
            read_annotations(path, nlp, options)
        return (time.process_time() - start) / times

    typer.echo(
        f"| File | ms for {records:,} | ms for {10 * records:,} | Ratio |\n|---|---|---|---|"
    )
    for name in only or [*WRITERS, *NAME_WRITERS]:
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            small = write(Path(one), name, _documents(records, name))
            large = write(Path(other), name, _documents(10 * records, name))
            # Both halves of a round do the same work, so a busy machine slows them alike.
            times = [(seconds(small, 10), seconds(large, 1)) for _ in range(rounds)]
        short, long = sorted(times, key=lambda pair: pair[1] / pair[0])[rounds // 2]
        typer.echo(f"| {name} | {1000 * short:.0f} | {1000 * long:.0f} | {long / short:.1f} |")


def _documents(count: int, name: str) -> list[Document]:
    rest = [] if name in NAME_WRITERS else ["flew", "to", "the", "coast", "on", "Monday", "."]
    return [
        Document(["Aldan", f"Air{number:06}", *rest], [(0, 2, LABELS[number % len(LABELS)])])
        for number in range(count)
    ]
