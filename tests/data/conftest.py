import json
from pathlib import Path

import pytest
import spacy

from spacy_c2f.data.annotations import ReadOptions, read_annotations
from spacy_c2f.errors import C2FError


@pytest.fixture(scope="session")
def english():
    return spacy.blank("en")


@pytest.fixture
def save(tmp_path):
    """Write text or bytes as they are, and a list as JSON Lines."""

    def save(name, content) -> Path:
        if isinstance(content, list):
            content = "".join(json.dumps(value) + "\n" for value in content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def marks(english):
    """Read a source as a list of (text, [(mention, label), ...])."""

    def marks(source, **options):
        records = read_annotations(source, english, ReadOptions(**options)).records
        return [(r.text, [(r.text[s:e], label) for s, e, label in r.entities]) for r in records]

    return marks


@pytest.fixture
def notes(english):
    """The notes on a source, one a line."""

    def notes(source, **options):
        return "\n".join(read_annotations(source, english, ReadOptions(**options)).notes)

    return notes


@pytest.fixture
def refusal(english):
    """The message with which a source is refused."""

    def refusal(source, **options):
        with pytest.raises(C2FError) as caught:
            read_annotations(source, english, ReadOptions(**options))
        return str(caught.value)

    return refusal
