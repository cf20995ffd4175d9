import re

import pytest
import transformers

from spacy_c2f import C2FError, load
from spacy_c2f.model.name_reader import NameReader
from spacy_c2f.model.published import ENGLISH_NER, PUBLISHED
from tests import toy

_MODEL = re.compile(r"\b(?:dslim|google-bert|sentence-transformers)/[\w-]+")


def test_every_model_that_the_package_names_has_a_revision():
    files = (file for file in (toy.ROOT / "spacy_c2f").rglob("*") if file.is_file())
    sources = [file.read_text("utf-8") for file in files if file.suffix in (".py", ".cfg", ".json")]
    assert {name for text in sources for name in _MODEL.findall(text)} == PUBLISHED.keys()
    assert all(re.fullmatch("[0-9a-f]{40}", own.revision) for own in PUBLISHED.values())


def test_a_checkpoint_is_loaded_at_its_revision(checkpoint, monkeypatch):
    asked = []
    for name in ("AutoConfig", "AutoModel", "AutoTokenizer", "AutoModelForTokenClassification"):
        original = getattr(transformers, name).from_pretrained

        def from_toy(source, *, original=original, revision=None, **options):
            if source == ENGLISH_NER:
                asked.append(revision)
            return original(checkpoint, **options)

        monkeypatch.setattr(getattr(transformers, name), "from_pretrained", from_toy)
    load(ENGLISH_NER)
    assert set(asked) == {PUBLISHED[ENGLISH_NER].revision}


@pytest.mark.parametrize("source", PUBLISHED)
def test_a_name_model_is_loaded_at_its_revision(source, monkeypatch):
    def refuse(source, revision):
        raise OSError(revision)

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", refuse)
    with pytest.raises(C2FError, match=PUBLISHED[source].revision):
        NameReader(source)
