"""Tagging a file in three passes: check the records, tag them, and write the output."""

import json
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.util import logger

from ...data.documents import Documents
from ...data.wording import locate, quote
from ...errors import C2FError, option
from ...progress import progress_bar
from ..output import check_output_file, staged_file, writing
from .fingerprints import fingerprint_file, fingerprint_pipeline
from .journal import GOES_ON, Journal, journal_for
from .tagging import Answer, Chunk, PipelineSource, tag_chunks
from .writing import iter_rejections, writer_for

# Enough texts to batch by length, and few enough that a kill loses seconds.
CHUNK_TEXTS, CHUNK_CHARACTERS = 1024, 200_000


@dataclass(frozen=True)
class Annotated:
    """What `annotate` did, as counts of records."""

    records: int
    """All that the input has, bad ones included."""
    resumed: int
    """Those that an earlier, stopped run had done."""
    rejected: int
    rejected_file: Path | None
    """Lists each bad record's place and fault, if there is any."""


def annotate(
    pipeline: str | os.PathLike[str],
    input: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    text_field: str = "text",
    entities_field: str = "entities",
    processes: int = 1,
    ray: str | None = None,
    encoding: str = "utf-8",
    lang: str = "en",
    precision: str | None = None,
    gpu_id: int = -1,
) -> Annotated:
    """Add each record's entities to a file of text, JSON Lines or Parquet, and keep the rest.

    After a kill, the same call goes on where it was. `output` changes only once it is whole.
    """
    if isinstance(pipeline, Language):
        raise C2FError("The pipeline is a loaded one. Save it with `to_disk`, and give its folder.")
    documents, output = Documents(Path(input), text_field, encoding), Path(output)
    rejected_file = output.with_name(f"{output.name}.rejected.jsonl")
    _check_options(Path(pipeline), documents.path, output, rejected_file, processes)
    total = _survey(documents, entities_field)
    write = writer_for(documents, output, entities_field)
    name = os.fspath(pipeline)
    source = PipelineSource(name, lang, precision, gpu_id, fingerprint_pipeline(name))
    identity = _identity(source, documents)
    with journal_for(output, identity) as journal:
        if journal.was_stale:
            logger.warning("The input, pipeline or options have changed, so the run starts afresh.")
        resumed = journal.count
        rest = partial(_chunks, replace(documents, path=documents.path.absolute()), resumed)
        with (
            progress_bar("Tagging", total, "text", done=resumed) as bar,
            closing(_tagged(source, rest, processes, ray)) as tagged,
        ):
            for answers in tagged:
                journal.add(answers)
                bar.update(len(answers))
        source.check_unchanged()
        if _identity(source, documents) != identity:
            raise C2FError(f"{input} changed during the run. Run it again.")
        with staged_file(output) as staged, writing(output, GOES_ON):
            write(staged, journal)
            rejected = _list_rejections(documents, journal, rejected_file)
    return Annotated(total, resumed, rejected, rejected_file if rejected else None)


def _check_options(
    pipeline: Path, input: Path, output: Path, rejected_file: Path, processes: int
) -> None:
    if processes < 1:
        raise C2FError(f"{option('processes')} is {processes}. Give at least 1.")
    if output.suffix.lower() not in (".jsonl", ".ndjson", ".parquet"):
        raise C2FError(
            f"Cannot tell what to write to {output}. End its name in .jsonl or .parquet."
        )
    if input.resolve() in (output.resolve(), rejected_file.resolve()):
        raise C2FError(f"The output would replace the input, {input}. Name another file.")
    if output.resolve().is_relative_to(pipeline.resolve()):
        raise C2FError(f"{output} lies in the pipeline's folder. Name a file outside it.")
    check_output_file(output)


def _survey(documents: Documents, entities_field: str) -> int:
    """Count the records, and refuse a file that cannot be written before any time goes on it."""
    total, has_text, first_fault = 0, False, None
    columns: Iterable[str] = ()
    if documents.is_parquet and documents.path.is_file():
        from ...data.parquet.reading import ParquetRows

        columns = ParquetRows(documents.path).schema().names
    for document in documents.read():
        total, has_text = total + 1, has_text or document.text is not None
        place = f"{documents.path}, {document.place}"
        first_fault = first_fault or (document.fault and locate(place, document.fault))
        if entities_field in (columns or document.fields or ()):
            raise C2FError(
                f"{place} already has a field {quote(entities_field)}. Name another for the "
                f"result with {option('entities_field')}."
            )
    if not has_text:
        raise C2FError(first_fault or f"{documents.path} is empty. Give at least one text.")
    return total


def _identity(source: PipelineSource, documents: Documents) -> Any:
    """What the answers depend on. The device and the number of processes may change."""
    return [
        fingerprint_file(documents.path),
        documents.path.suffix,
        source.fingerprint,
        source.lang,
        source.precision,
        documents.text_field,
        documents.encoding,
    ]


def _tagged(
    source: PipelineSource, read: Callable[[], Iterable[Chunk]], processes: int, ray: str | None
) -> Generator[list[Answer], None, None]:
    if ray is None:
        return tag_chunks(source, read(), processes)
    from .on_ray import tag_chunks_on_ray

    return tag_chunks_on_ray(source, read, processes, ray)


def _chunks(documents: Documents, skipped: int) -> Iterator[Chunk]:
    chunk: Chunk = []
    size = 0
    for document in islice(documents.read(), skipped, None):
        chunk.append(document.text)
        size += len(document.text or "")
        if len(chunk) >= CHUNK_TEXTS or size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _list_rejections(documents: Documents, journal: Journal, path: Path) -> int:
    count = sum(not isinstance(answer, list) for answer in journal)
    if not count:
        path.unlink(missing_ok=True)
        return 0
    with staged_file(path) as staged, staged.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(entry) + "\n" for entry in iter_rejections(documents, journal))
    return count
