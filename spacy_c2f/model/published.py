"""The published models that the package names: the revision that it loads, and their terms."""

from typing import NamedTuple

ENGLISH_SENTENCES = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_SENTENCES = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_BERT = "google-bert/bert-base-cased"
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
ENGLISH_NER = "dslim/bert-base-NER"


class Published(NamedTuple):
    revision: str
    author: str
    license: str
    base: str | None = None
    """The model that it was trained from."""


PUBLISHED = {
    ENGLISH_SENTENCES: Published(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "Sentence Transformers", "Apache-2.0"
    ),
    MULTILINGUAL_SENTENCES: Published(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", "Sentence Transformers", "Apache-2.0"
    ),
    ENGLISH_BERT: Published("cd5ef92a9fb2f889e972770a36d4ed042daf221e", "Google", "Apache-2.0"),
    MULTILINGUAL_BERT: Published(
        "3f076fdb1ab68d5b2880cb87a0886f315b8146f8", "Google", "Apache-2.0"
    ),
    ENGLISH_NER: Published(
        "d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
        "dslim, who trained it on the Reuters news of CoNLL-2003",
        "MIT",
        ENGLISH_BERT,
    ),
}


def revision_of(source: str) -> str:
    """The pinned revision of a model in PUBLISHED. Any other is loaded at its latest revision."""
    return PUBLISHED[source].revision if source in PUBLISHED else "main"
