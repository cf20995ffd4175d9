"""spaCy's binary `.spacy` files."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ...errors import C2FError, option
from ..docs import doc_to_record
from ..files import files_below, unreadable
from ..reading import Reading
from ..spans import BadRecord
from ..wording import quote


def read_docbins(path: Path, reading: Reading) -> None:
    for place, doc in iter_docs(path):
        with reading.at(place):
            add_doc(doc, place, reading)


def add_doc(doc: Doc, place: str, reading: Reading) -> None:
    groups = [key for key, spans in doc.spans.items() if len(spans)]
    if groups and not doc.has_annotation("ENT_IOB"):
        raise BadRecord(
            f"the marks are in doc.spans[{quote(groups[0])}], and doc.ents is not set. "
            "Copy them to doc.ents."
        )
    reading.add(doc_to_record(doc, place), from_corpus=True)


def iter_docs(path: Path) -> Iterator[tuple[str, Doc]]:
    """Each Doc, with its place, of a file or of all the .spacy files below a folder."""
    files = files_below(path, ".spacy") if path.is_dir() else [path]
    if not files:
        raise C2FError(f"{path} is a folder with no .spacy files. Name the file to read.")
    for file in files:
        try:
            # A vocabulary of its own keeps the user's words out of the pipeline's.
            docs = DocBin().from_bytes(file.read_bytes()).get_docs(Vocab())
            for number, doc in enumerate(docs, 1):
                yield f"{file}, record {number}", doc
        except OSError as error:
            raise unreadable(file, error) from None
        except (ValueError, LookupError, TypeError, AssertionError, zlib.error):
            raise C2FError(
                f"{file} is damaged or is not a .spacy file. Save it again with DocBin.to_disk, "
                f"or name its format with {option('format')}."
            ) from None
